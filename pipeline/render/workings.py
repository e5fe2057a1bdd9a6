"""The working for one value or one move, on a terminal."""

from collections.abc import Callable
from typing import Any

from rich.console import Console
from rich.text import Text

from pipeline.games.catan import token_section
from pipeline.gcg.squares import SIZE, premium_at
from pipeline.render.cells import cell
from pipeline.render.terminal import print_rows
from pipeline.summary.model import Section

Working = dict[str, Any]

_PREMIUMS = {"TW": ("=", "red"), "DW": ("-", "magenta"), "TL": ('"', "blue"), "DL": ("'", "cyan"), "": (".", "dim")}


def _print_list(console: Console, rows: list[dict[str, Any]]) -> None:
    if rows:
        print_rows(console, Section("", "", tuple(rows[0]), rows), rows)
        console.print()


def _scrabble(console: Console, working: Working) -> None:
    _print_list(console, working["tiles"])
    steps = {
        "Base score": working["base_score"],
        "Letter bonus": working["letter_bonus"],
        "Subtotal": working["subtotal"],
        f"Word bonus (x{working['word_multiplier']})": working["word_bonus"],
    }
    if "bingo_bonus" in working:
        steps["Bingo bonus"] = working["bingo_bonus"]
        steps["Adjustment"] = working["score"] - working["subtotal"] - working["word_bonus"] - working["bingo_bonus"]
    for name, value in (steps | {"Score": working["score"]}).items():
        console.print(f"{name:<18}{value:>7,}", style="bold" if name == "Score" else None)


def _wordz(console: Console, working: Working) -> None:
    _print_list(console, working["letters"])
    console.print(
        f"Letter sum {working['letter_sum']:,} x length {working['length']:,} = {working['points']:,} points",
        style="bold",
    )


def _level(console: Console, working: Working) -> None:
    level = working["level"]
    console.print(f"{working['total_points']:,} points is level {level:,}.", style="bold")
    console.print(f"Level {level:,} starts at 100 x {level:,}^2 = {working['level_from']:,}.")
    console.print(
        f"Level {level + 1:,} starts at 100 x {level + 1:,}^2 = {working['next_level_at']:,}, "
        f"which is {working['points_to_next']:,} away."
    )


def _catan(console: Console, working: Working) -> None:
    odds = f"{working['ways']} of 36 rolls ({working['percent']}%)"
    console.print(f"Token {working['number']} comes up on {odds}, as does {working['complement']}.\n", style="bold")
    print_rows(console, token_section(), working["table"])


def _print_board(console: Console, board: dict[str, Any]) -> None:
    console.print("   " + "".join(f" {chr(ord('A') + column)} " for column in range(SIZE)), style="dim", no_wrap=True)
    for row, letters in enumerate(board["rows"]):
        line = Text.assemble((f"{row + 1:>2} ", "dim"))
        for column, letter in enumerate(letters):
            if [row, column] in board["new"]:
                line.append(f"[{letter}]", "bold black on yellow")
            else:
                mark, style = _PREMIUMS[premium_at(row, column)] if letter == "." else (letter, "bold")
                line.append(f" {mark} ", style)
        console.print(line, no_wrap=True)
    console.print("[X] new tile   = triple word   - double word   \" triple letter   ' double letter\n", style="dim")


def _word_sum(word: Working) -> str:
    tiles = " + ".join(
        f"{tile['letter']}{tile['value']}" + f"x{tile['multiplier']}" * (tile["multiplier"] > 1)
        for tile in word["tiles"]
    )
    total = f"({tiles}) x{word['word_multiplier']}" if word["word_multiplier"] > 1 else tiles
    return f"{word['word']}: {total}{' + bingo 50' if word['bingo_bonus'] else ''} = {word['score']}"


def _gcg(console: Console, working: Working) -> None:
    move = " ".join(filter(None, (working[name] for name in ("event", "position", "word"))))
    console.print(f"Line {working['line']}: {cell(working['player'])}, {cell(move)}\n", style="bold")
    _print_board(console, working["board"])
    for word in working["words"]:
        console.print(_word_sum(word))
    if working["working"]:
        console.print(f"Score: {working['working']}, recorded {working['recorded_score']}", style="bold")
    if working["error_code"] and not working["refused"]:
        console.print(f"Slip ({working['error_code']}): {working['error_message']}", style="yellow")


_PRINTERS: dict[str, Callable[[Console, Working], None]] = {
    "scrabble": _scrabble,
    "wordz": _wordz,
    "level": _level,
    "catan": _catan,
    "gcg": _gcg,
}


def print_working(console: Console, name: str, working: Working) -> None:
    # A refused move still has a board to show.
    if not working["refused"] or name == "gcg":
        _PRINTERS[name](console, working)
