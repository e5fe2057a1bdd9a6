"""The working for one lone play."""

from collections.abc import Mapping

from rich.console import Console

from pipeline.cli.explain.working import Working, score_one
from pipeline.games.scrabble.plays.job import job_for, scored_tiles
from pipeline.games.scrabble.settings import ScrabbleSettings
from pipeline.report.render.terminal import print_records


def explain_play(values: Mapping[str, str], rules: str, settings: ScrabbleSettings) -> Working:
    """A play's results, with the points of each tile."""
    scored, working = score_one(job_for(rules), values, settings)
    if scored.good[0]:
        working["word_multiplier"] = int(scored.values("word_factor")[0])
    return {**working, "tiles": scored_tiles(settings, scored).drop_columns("row").to_pylist()}


def print_play(console: Console, working: Working) -> None:
    """Print a play's tiles, and the steps to its score."""
    print_records(console, working["tiles"])
    console.print()
    steps = {
        "Base score": working["base_score"],
        "Letter bonus": working["letter_bonus"],
        "Subtotal": working["subtotal"],
        f"Word bonus (x{working['word_multiplier']})": working["word_bonus"],
    }
    if "bingo_bonus" in working:
        steps["Bingo bonus"] = working["bingo_bonus"]
        steps["Adjustment"] = (
            working["score"] - working["subtotal"] - working["word_bonus"] - working["bingo_bonus"]
        )
    for name, value in (steps | {"Score": working["score"]}).items():
        console.print(f"{name:<18}{value:>7,}", style="bold" if name == "Score" else None)
