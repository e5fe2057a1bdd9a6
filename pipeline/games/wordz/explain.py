"""The working for one word, or one total."""

from rich.console import Console

from pipeline.columns.frames import frame_of
from pipeline.commands.explaining import Working, score_one
from pipeline.engine.job import Settings
from pipeline.games.wordz.levels import LEVELS
from pipeline.games.wordz.rules import POINTS_AT_LEVEL_ONE
from pipeline.games.wordz.settings import WordzSettings
from pipeline.games.wordz.words import WORDS, tile_choices
from pipeline.render.terminal import print_records


def explain_word(word: str, settings: WordzSettings) -> Working:
    """A word's results, with the value of each letter."""
    scored, working = score_one(WORDS, {"word": word}, settings)
    tile_sets, (choice,) = tile_choices(frame_of(scored.batch.columns), settings)
    tile_set = tile_sets[choice]
    values = dict(tile_set.tiles)
    (symbols,) = tile_set.to_symbols(scored.results["normalized_word"]).to_pylist()
    letters = [{"letter": tile_set.spelling(tile), "value": values[tile]} for tile in symbols or ""]
    return {**working, "language": settings.language, "tile_set": tile_set.name, "letters": letters}


def explain_level(total: str) -> Working:
    """A total's results, with the total at which its level starts."""
    scored, working = score_one(LEVELS, {"total_points": total}, Settings())
    if scored.good[0]:
        working["total_points"] = int(scored.values("total_points")[0])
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
    console.print(f"{working['total_points']:,} points is level {level:,}.", style="bold")
    console.print(f"Level {level:,} starts at 100 x {level:,}^2 = {working['level_from']:,}.")
    console.print(
        f"Level {level + 1:,} starts at 100 x {level + 1:,}^2 = {working['next_level_at']:,}, "
        f"which is {working['points_to_next']:,} away."
    )
