"""The working for one word, or one total."""

from rich.console import Console

from pipeline.cli.explain.working import Working, score_one
from pipeline.columns.frames import frame_of
from pipeline.games.wordz.rules import POINTS_AT_LEVEL_ONE
from pipeline.games.wordz.score_totals import LEVELS
from pipeline.games.wordz.score_words import WORDS, tile_choices
from pipeline.games.wordz.settings import WordzSettings
from pipeline.report.render.terminal import print_records


def explain_word(word: str, settings: WordzSettings) -> Working:
    """A word's results, with the value of each letter."""
    scored, working = score_one(WORDS, {"word": word}, settings)
    tile_sets, (choice,) = tile_choices(frame_of(scored.batch.columns), settings)
    tile_set = tile_sets[choice]
    values = dict(tile_set.tiles)
    (symbols,) = tile_set.to_symbols(scored.results["normalized_word"]).to_pylist()
    letters = [{"letter": tile_set.spelling(tile), "value": values[tile]} for tile in symbols or ""]
    return {**working, "language": settings.language, "tile_set": tile_set.name, "letters": letters}


def explain_level(total: str, settings: WordzSettings) -> Working:
    """A total's results, with the total at which its level starts."""
    scored, working = score_one(LEVELS, {"total_points": total}, settings)
    if scored.good[0]:
        working["total_points"] = int(scored.values("total_points")[0])
        if curve := settings.curve:
            working["level_from"] = curve.totals[curve.levels.index(working["level"])]
            working["curve"] = True
        else:
            working["level_from"] = POINTS_AT_LEVEL_ONE * working["level"] ** 2
    return working


def print_word(console: Console, working: Working) -> None:
    """Print a word's letter values and its points."""
    print_records(console, working["letters"])
    console.print()
    console.print(
        (
            f"Letter sum {working['letter_sum']:,} x length {working['length']:,} = "
            f"{working['points']:,} points"
        ),
        style="bold",
    )


def print_level(console: Console, working: Working) -> None:
    """Print a total's level, and where that and the next one start."""
    level = working["level"]
    own, following = ("" if "curve" in working else f"100 x {n:,}^2 = " for n in (level, level + 1))
    console.print(f"{working['total_points']:,} points is level {level:,}.", style="bold")
    console.print(f"Level {level:,} starts at {own}{working['level_from']:,}.")
    if working["next_level_at"] is None:
        console.print("It is the top of the curve.")
    else:
        console.print(
            f"The next level starts at {following}{working['next_level_at']:,}, "
            f"which is {working['points_to_next']:,} away."
        )
