"""Each job's test cases and known faults."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pipeline.errors import ScorepipeError

if TYPE_CHECKING:
    from pipeline.engine.job import Settings
    from pipeline.engine.side_files import SideFiles
    from pipeline.verify.spec import VerifySpec

JOBS = (
    *("scrabble", "board"),
    *("wordz-words", "wordz-rounds", "wordz-levels"),
    *("catan-tokens", "catan-corners"),
)


def verify_spec(
    job: str, settings: "Settings", files: "SideFiles", choices: Mapping[str, Any]
) -> "VerifySpec":
    """The job of that name, set up with those of the user's `choices` that apply to it."""
    if job not in JOBS:
        raise ScorepipeError(f'There is no job "{job}". The jobs are {", ".join(JOBS)}.')
    if job != "scrabble" and choices.get("rules") not in (None, "plain"):
        raise ScorepipeError("Only scrabble has tournament rules.")

    def chosen(*names: str) -> dict[str, Any]:
        return {name: choices[name] for name in names if name in choices}

    # Imported here, so that --help loads no pandas, and a short run only its own job.
    from pipeline.games.scrabble.settings import RuleChoices, load_settings

    variant = chosen("tile_set", "board", "bingo_bonus")
    if job == "scrabble":
        from pipeline.verify.suites.scrabble import plays_spec

        rules = RuleChoices(**variant, **chosen("position_base"))
        return plays_spec(choices.get("rules"), load_settings(settings, files, rules))
    if job == "board":
        from pipeline.verify.suites.board import board_spec

        return board_spec(load_settings(settings, files, RuleChoices(**variant)))

    from pipeline.games.wordz.settings import load_settings as wordz_settings
    from pipeline.verify.suites import catan, wordz

    if job == "wordz-words":
        return wordz.words_spec(wordz_settings(settings, files, **chosen("tile_set", "language")))
    if job == "wordz-levels":
        return wordz.levels_spec(wordz_settings(settings, files, **chosen("curve")))
    if job == "wordz-rounds":
        return wordz.rounds_spec(settings)
    return catan.tokens_spec(settings) if job == "catan-tokens" else catan.corners_spec(settings)
