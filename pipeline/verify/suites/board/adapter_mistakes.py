"""The ways in which an adapter passes a board case on wrongly, and how to make up for each."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

from pipeline.games.scrabble.rules import Variant
from pipeline.verify.spec import Case, Misreading
from pipeline.verify.suites.board.random_games import (
    ACROSS,
    DOWN,
    Game,
    Square,
    as_json,
    moved,
    run_of,
    tiles_on,
)

_Move = Callable[[Square], Square]
_TURNED = {"across": "down", "down": "across"}
_AXES = {(1, 1): "rows and columns", (1, 0): "rows", (0, 1): "columns"}


def misreadings(variant: Variant) -> list[Misreading]:
    """Of two that fit equally, the earlier is named."""
    transposed = partial(_with_plays_moved, _transposed)
    turned = partial(_with_plays_moved, lambda square: square, turns=True)
    swaps = [
        ("rows and columns, in the board or in the play", partial(transposed, turns=True)),
        ("the row and the column where a play starts", partial(transposed, turns=False)),
        ("across and down", turned),
    ]
    found = [_misreading("turned_over", f"swaps {what}", how) for what, how in swaps]
    found.append(replace(found[0], compensate=_with_board_transposed))
    for (axes, names), (sign, how) in product(_AXES.items(), ((-1, "high"), (1, "low"))):
        shift = partial(moved, step=axes, times=sign)
        what = f"passes {names} that are one too {how}; ours count from 0"
        play_alone = partial(_with_plays_moved, shift, turns=False)
        found.append(_misreading("off_by_one", what, play_alone))
        found.append(_misreading("off_by_one", what, partial(_with_all_moved, shift)))
    what = "does not pass the board on, or your program ignores it"
    found.append(_misreading("board_ignored", what, partial(_on_a_used_board, variant)))
    return found


def _misreading(kind: str, what: str, compensate: Callable[[Case], Case | None]) -> Misreading:
    return Misreading(kind, f"It looks as if your adapter {what}", compensate)


def _transposed(square: Square) -> Square:
    return square[1], square[0]


def _moved_play(play: Mapping[str, Any], move: _Move, turns: bool) -> dict[str, Any]:
    """The `row`, `column`, `direction` and `tiles` of a play whose squares are moved."""
    row, column = move((int(play["row"]), int(play["column"])))
    direction = play["direction"].lower()
    return {
        "row": row,
        "column": column,
        "direction": _TURNED[direction] if turns else direction,
        "tiles": [[*move((row, column)), letter] for row, column, letter in play["tiles"]],
    }


def _with_plays_moved(move: _Move, case: Case, *, turns: bool) -> Case | None:
    """Move the play and any earlier ones, but not the board. None if the JSON is not ours."""
    try:
        changed = _moved_play({**case, "tiles": json.loads(case["tiles"])}, move, turns)
        changed["tiles"] = as_json(changed["tiles"])
        if case.get("moves"):
            plays = json.loads(case["moves"])
            changed["moves"] = as_json([play | _moved_play(play, move, turns) for play in plays])
    except (ValueError, TypeError, KeyError, AttributeError):
        return None
    return {**case, **{name: str(cell) for name, cell in changed.items()}}


def _moved_board(board: str, move: _Move) -> str | None:
    """None if a tile would leave the board."""
    lines = board.split("/")
    tiles = {move(square): letter for square, letter in tiles_on(board).items()}
    rows = [
        "".join(tiles.pop((row, column), ".") for column in range(len(line)))
        for row, line in enumerate(lines)
    ]
    return None if tiles else "/".join(rows)


def _with_board_transposed(case: Case) -> Case | None:
    board = _moved_board(case["board"], _transposed)
    return {**case, "board": board} if board else None


def _with_all_moved(move: _Move, case: Case) -> Case | None:
    board, changed = _moved_board(case["board"], move), _with_plays_moved(move, case, turns=False)
    return {**changed, "board": board} if board and changed else None


def _on_a_used_board(variant: Variant, case: Case) -> Case | None:
    """Put a first play on a board whose centre is taken. No program that looks could score it."""
    layout = variant.layout
    if case["board"].strip("./") or min(layout.start) < 1:
        return None
    game = Game(variant)
    for step in (ACROSS, DOWN):
        squares = run_of(moved(layout.start, step, -1), step, 3)
        free = [own for own in squares if own not in game.board and layout.holds([own])]
        game.play(game.drawn(dict.fromkeys(free, "")), step)
    used = {"board": game.board_text, "moves": game.moves_text}
    return {name: used.get(name, cell) for name, cell in case.items()}
