"""One move of a game, with its board and each word's working."""

import numpy as np
import pandas as pd
from rich.console import Console
from rich.text import Text

from pipeline.columns.frames import to_records
from pipeline.columns.text import value_text
from pipeline.commands.explaining import Working
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble.board.audit import replays_of
from pipeline.games.scrabble.board.moves import PLAY
from pipeline.games.scrabble.board.settings import AuditOptions
from pipeline.games.scrabble.explain import explain_play
from pipeline.games.scrabble.layout import MARKS, column_name
from pipeline.games.scrabble.plays import PlayOptions
from pipeline.games.scrabble.variant import Variant
from pipeline.render.cells import cell

# Each premium's colour and name on a terminal.
_PREMIUMS = {
    "QW": ("bright_red", "quadruple word"),
    "TW": ("red", "triple word"),
    "DW": ("magenta", "double word"),
    "QL": ("green", "quadruple letter"),
    "TL": ("blue", "triple letter"),
    "DL": ("cyan", "double letter"),
}


def move_on_line(moves: pd.DataFrame, line: int | None, file: str) -> int:
    """The row of the move on that line; without a line, of the last play."""
    lines = moves["line"].to_numpy()
    if line is None:
        return int(np.flatnonzero(moves["event"] == PLAY).max(initial=0))
    nearest = int(np.abs(lines - min(line, lines.max())).argmin())
    if lines[nearest] != line:
        raise ScorepipeError(
            f"{file} has no event on line {line}. The nearest is line {lines[nearest]}."
        )
    return nearest


def explain_move(moves: pd.DataFrame, variant: Variant, options: AuditOptions, row: int) -> Working:
    """The working, the words and the board of one row of one game."""
    ((replay, _),) = replays_of(moves, variant, options)
    good = bool(replay.good[row])
    words = replay.words.as_lone_plays()
    words = words[(words.pop("move") == row) & good]
    scoring = PlayOptions(variant=replay.variant)
    texts = [
        {name: value_text(value) or "" for name, value in word.items()}
        for word in to_records(words)
    ]
    return {
        "refused": not good,
        "working": replay.workings(np.array([row]))[0].as_py() if good else None,
        "words": [explain_play(word, "tournament", scoring) for word in texts],
        "board": replay.boards.picture(row, with_play=good),
    }


def print_board(console: Console, board: Working) -> None:
    """Draw a board's picture, with a key to the marks of its premiums."""
    width = max(len(tile) for row in board["squares"] for tile in row)
    columns = "".join(
        f" {column_name(column):^{width}} " for column in range(len(board["squares"][0]))
    )
    console.print("   " + columns, style="dim", soft_wrap=True)
    for row, tiles in enumerate(board["squares"]):
        line = Text.assemble((f"{row + 1:>2} ", "dim"))
        for column, tile in enumerate(tiles):
            if [row, column] in board["new"]:
                line.append(f"[{tile:^{width}}]", "bold black on yellow")
            elif tile != ".":
                line.append(f" {tile:^{width}} ", "bold")
            else:
                premium = board["premiums"][row][column]
                style, _ = _PREMIUMS.get(premium, ("dim", ""))
                line.append(f" {MARKS[premium]:^{width}} ", style)
        console.print(line, soft_wrap=True)
    present = {premium for row in board["premiums"] for premium in row}
    key = [
        f"{MARKS[premium]} {name}" for premium, (_, name) in _PREMIUMS.items() if premium in present
    ]
    console.print("   ".join(["[X] new tile", *key]) + "\n", style="dim")


def _word_sum(word: Working) -> str:
    terms = []
    for tile in word["tiles"]:
        factor = f"x{tile['multiplier']}" if tile["multiplier"] > 1 else ""
        terms.append(f"{tile['letter']}{tile['value']}{factor}")
    total = " + ".join(terms)
    if word["word_multiplier"] > 1:
        total = f"({total}) x{word['word_multiplier']}"
    if word["bingo_bonus"]:
        total += f" + bingo {word['bingo_bonus']}"
    return f"{word['word']}: {total} = {word['score']}"


def print_move(console: Console, working: Working) -> None:
    """Print a move's board, the sum for each of its words, and any slip."""
    move = " ".join(filter(None, (working[name] for name in ("event", "position", "word"))))
    console.print(
        f"Line {working['line']}: {cell(working['player'])}, {cell(move)}\n", style="bold"
    )
    print_board(console, working["board"])
    for word in working["words"]:
        console.print(_word_sum(word))
    if working["working"]:
        recorded = working["recorded_score"]
        record = "" if recorded is None else f", recorded {recorded}"
        console.print(f"Score: {working['working']}{record}", style="bold")
    if working["error_code"] and not working["refused"]:
        console.print(f"Slip ({working['error_code']}): {working['error_message']}", style="yellow")
