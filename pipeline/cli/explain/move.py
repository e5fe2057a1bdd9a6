"""Explains one move, for `scorepipe explain moves` and `scorepipe explain gcg`.

`explain_row` replays the move's game, and gives a dict of its results, its board and each word's
working. The command prints that as JSON, or draws it with `print_move`.
"""

import numpy as np
import pandas as pd
from rich.console import Console
from rich.text import Text

from pipeline.cli.explain.play import explain_play
from pipeline.cli.explain.working import Working
from pipeline.columns.frames import to_frame, to_records, to_table
from pipeline.columns.text import value_text
from pipeline.engine.grouped import GroupedJob, in_batch
from pipeline.engine.inputs import Input
from pipeline.engine.plan import Plan
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble.board.moves import PLAY
from pipeline.games.scrabble.equipment.layout import MARKS, column_name
from pipeline.games.scrabble.rules import Variant
from pipeline.report.render.cells import cell
from pipeline.tables.batch import joined
from pipeline.tournament.game_records.audit import replays_of
from pipeline.tournament.game_records.job import as_games
from pipeline.tournament.settings import TournamentSettings

_PLACE = ["game", "line", "player", "position", "recorded_score"]
# Each premium's colour and name on a terminal.
_PREMIUMS = {
    "QW": ("bright_red", "quadruple word"),
    "TW": ("red", "triple word"),
    "DW": ("magenta", "double word"),
    "QL": ("green", "quadruple letter"),
    "TL": ("blue", "triple letter"),
    "DL": ("cyan", "double letter"),
}


def explain_row(plan: Plan, source: Input, line: int | None) -> Working:
    """Give the results, the working and the board of the move on one line of one file.

    Without a line, it explains the last play.
    """
    job, settings = plan.job, plan.settings
    assert isinstance(job, GroupedJob) and isinstance(settings, TournamentSettings)
    path = source.locations[0].name
    batch = joined([load() for load in source.loads])
    if not len(batch):
        raise ScorepipeError(f"{path} has no moves.")
    if len(batch.files()) > 1:
        raise ScorepipeError(f"{path} holds several files. Unpack any archive, and name one.")
    rows = to_frame(to_table(in_batch(job.parsed(batch, settings).sent, 0)))
    row = _row_on_line(rows, line, path)
    if "unreadable" in batch.columns:
        reason = batch.columns["unreadable"][row].as_py()
        if reason:
            raise ScorepipeError(f"{path}: {reason}.")

    scored = job.run(batch, settings)
    if job.key:
        # A table of moves: its output has the user's own headers, so take the parsed columns.
        place = rows.rename(columns={"game_name": "game"}).loc[[row], _PLACE]
        (results,) = to_records(place)
        results |= {name: column[row].as_py() for name, column in scored.results.items()}
    else:
        (results,) = plan.extra_outputs()["output"].table(scored).slice(row, 1).to_pylist()

    same_game = rows["game_name"] == rows["game_name"][row]
    moves, (variant,) = as_games(rows[same_game], settings)
    # A duplicate is shown on the board of the row that it repeats.
    is_played = ~moves["duplicate"]
    row_in_game = int(is_played.cumsum()[row]) - 1
    explained = _explain_move(moves[is_played], variant, settings, row_in_game)
    return results | {"refused": not scored.good[row]} | explained


def _row_on_line(moves: pd.DataFrame, line: int | None, file: str) -> int:
    """Find the row with this `line`; or, without one, the last row whose `event` is a play."""
    lines = moves["line"].to_numpy()
    if line is None:
        return int(np.flatnonzero(moves["event"] == PLAY).max(initial=0))
    nearest = int(np.abs(lines - min(line, lines.max())).argmin())
    if lines[nearest] != line:
        raise ScorepipeError(
            f"{file} has no event on line {line}. The nearest is line {lines[nearest]}."
        )
    return nearest


def _explain_move(
    moves: pd.DataFrame, variant: Variant, settings: TournamentSettings, row: int
) -> Working:
    """Give the working, the words and the board of one row in one game's frame of moves."""
    ((replay, _),) = replays_of(moves, variant, settings)
    good = bool(replay.good[row])
    words = replay.words.as_lone_plays()
    words = words[(words.pop("move") == row) & good]
    scoring = TournamentSettings(**vars(replay.variant))
    explained_words = []
    for word in to_records(words):
        cells = {name: value_text(value) or "" for name, value in word.items()}
        explained_words.append(explain_play(cells, "tournament", scoring))
    return {
        "working": replay.workings(np.array([row]))[0].as_py() if good else None,
        "words": explained_words,
        "board": replay.boards.picture(row, with_play=good),
    }


def print_board(console: Console, board: Working) -> None:
    """Draw what `Boards.picture` gives, with a key to the marks of its premiums."""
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
    """Write out a word's score, as in `UT: U1 + T1x2 = 3`."""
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
    """Print a move's board, the sum for each of its words, and any mistake."""
    parts = (working["event"], working["position"], working["word"])
    move = " ".join(part for part in parts if part)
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
        console.print(
            f"Mistake ({working['error_code']}): {working['error_message']}", style="yellow"
        )
