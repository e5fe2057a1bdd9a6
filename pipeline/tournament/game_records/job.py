"""Declares the job that replays games, and joins its steps.

It is a grouped job, keyed by game. `read_moves` parses each row alone, `audit_rows` replays whole
games, and `_finish` gives each batch its results and errors. `gcg/reader.py` makes the same job
with another parser.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import (
    Values,
    labels_for_codes,
    mask_from_indices,
    null_unless,
    to_arrow,
)
from pipeline.columns.checks import Checks, Whole
from pipeline.columns.frames import as_column, to_table
from pipeline.columns.partitions import ROW_ORDER
from pipeline.engine.grouped import Combined, GroupedJob
from pipeline.engine.job import ExtraOutput, Result
from pipeline.games.scrabble import headers as columns
from pipeline.games.scrabble.board.mistakes import MISTAKE_CODES
from pipeline.games.scrabble.board.moves import EVENTS, MALFORMED, NOBODY, PLAY
from pipeline.games.scrabble.rules import Variant
from pipeline.games.scrabble.settings import Unsupported
from pipeline.tables.batch import Scored
from pipeline.tournament import headers
from pipeline.tournament.game_records.audit import audit_games
from pipeline.tournament.game_records.report import AUDIT_FIGURES, audit_aggregates
from pipeline.tournament.game_records.table_reader import read_moves
from pipeline.tournament.player_games import names_of_games
from pipeline.tournament.settings import TournamentSettings

BOARD_CODES = {
    "board_unknown": "The play comes after one that could not be placed.",
    "unknown_tile": "A letter is not in the tile set; `--tile-set` picks another.",
    "illegal_placement": (
        "Off the board, over another letter, through an empty square, or not joined to the rest."
    ),
    **MISTAKE_CODES,
}


AUDIT_RESULTS = (
    Result("event", ", ".join(f"`{event}`" for event in EVENTS)),
    Result("word", "The whole word, blanks in lower case; or the tiles exchanged or left"),
    Result("words_formed", "The main word and its cross-words, separated by spaces"),
    Result("score", "The move's score"),
    Result("score_delta", "`score` minus `recorded_score`; empty for a withdrawal written as +0"),
    Result("total", "The player's total so far; empty once one of their rows is refused"),
    Result("tiles_played", "How many tiles the move laid"),
    Result("bingo", "True if that was seven"),
)
PHONIES = Result("phonies", "With `--word-list`: the play's words that the list lacks")


ENDINGS = (
    Result("finished", "In the API: whether the move's game was played to its end"),
    Result("end_points", "In the API: the points of an ending that has no row of its own"),
    Result("blanks_played", "In the API: how many of the tiles laid are blanks"),
    Result("play_score", "In the API: the score on the board of a play that stands"),
    Result("total_delta", "In the API: the player's final total minus the one on the sheet"),
)

# Rows that agree in all of these are duplicates.
_SAME_MOVE = [
    "game",
    "turn",
    "player",
    "event",
    "rack",
    "position",
    "tiles",
    "recorded_score",
    "recorded_total",
]


def words_table(scored: Scored) -> pa.Table:
    """Give the table that `--words` writes."""
    return to_table(scored.groups["words"].drop(columns=ROW_ORDER))


def as_games(
    rows: pd.DataFrame, settings: TournamentSettings
) -> tuple[pd.DataFrame, list[Variant]]:
    """Sort a reader's rows into games, and complete the frame of moves that `moves.py` describes.

    Returns the frame, in which each row keeps its index label, and the variants to which its column
    `variant` refers.
    """
    rows = rows.astype({"recorded_score": "Int64", "recorded_total": "Int64"})
    places = rows.filter(["division", "stated_round"])
    rows["game_name"] = names_of_games(rows["game_name"], places, rows["player"])
    rows["game"] = pd.factorize(rows["game_name"])[0]
    if "turn" in rows:
        moves = _in_turn_order(rows)
    else:
        moves = rows.sort_values("game", kind="stable").assign(duplicate=False)
    player_games = moves.groupby(["game", "player"], sort=False).ngroup()
    moves["player_game"] = np.where(moves["player"] == "", NOBODY, player_games)

    variants, declared = _declared_variants(moves, settings)
    for name, column in declared.items():
        moves[name] = column
    moves["refused"] |= moves["unsupported"].notna()
    # Rows of no game are refused already, and must not meet on one board.
    moves["event"] = moves["event"].mask((moves["game_name"] == "").astype(bool), MALFORMED)
    return moves, variants


def _in_turn_order(rows: pd.DataFrame) -> pd.DataFrame:
    """Sort the rows by `game` and `turn`, and add `duplicate`. It also reads `_SAME_MOVE`."""
    # A row without a turn follows the one above it.
    turns = rows["turn"].groupby(rows["game"]).ffill().to_numpy("int64", na_value=0)
    order = np.lexsort((turns, rows["game"]))
    moves = rows.take(order)
    turns = pd.Series(turns.take(order), moves.index)
    # Comparing whole rows is slow, so only those that share a turn with a neighbour are compared.
    same_as_previous = (moves["game"].diff() == 0) & (turns.diff() == 0)
    same_as_next = same_as_previous.shift(-1, fill_value=False)
    suspects = moves[(same_as_previous | same_as_next) & moves["turn"].notna()]
    moves["duplicate"] = moves.index.isin(suspects.index[suspects.duplicated(_SAME_MOVE)])
    return moves


def _declared_variants(
    moves: pd.DataFrame, settings: TournamentSettings
) -> tuple[list[Variant], dict[str, Values]]:
    """Look up the `board_layout` and the `tile_set` that each `game` declares on its first row.

    Returns a variant for each distinct pair, and the columns `variant`, `may_guess` and
    `unsupported` for the moves.
    """
    by_game = moves.drop_duplicates("game")[["board_layout", "tile_set"]]
    pair_of_game = by_game.groupby(["board_layout", "tile_set"], sort=False).ngroup().to_numpy()
    pair_of_move = pair_of_game.take(moves["game"])
    # Even an empty frame needs one variant to be replayed with.
    pairs = list(by_game.drop_duplicates().itertuples(index=False)) or [("", "")]

    # One item for each pair.
    variants, may_guess = [], []
    reasons: list[str | None] = []
    for board, tiles in pairs:
        may_guess.append(not tiles and not settings.tile_set)
        try:
            variants.append(settings.variant_declared(board, tiles))
            reasons.append(None)
        except Unsupported as reason:
            variants.append(Variant())
            reasons.append(str(reason))
    return variants, {
        "variant": pair_of_move,
        "may_guess": np.array(may_guess).take(pair_of_move),
        "unsupported": as_column(pa.array(reasons, pa.string()).take(pair_of_move)),
    }


def audit_rows(rows: pd.DataFrame, settings: TournamentSettings) -> Combined:
    """Audit the games in a reader's rows, and give the results in the order of those rows.

    The results are those of `audit_games`, with `unsupported` and `duplicate`. A duplicate is left
    out of its game.
    """
    moves, variants = as_games(rows, settings)
    duplicates = moves.index[moves["duplicate"]]
    played = moves.drop(duplicates) if len(duplicates) else moves
    audit = audit_games(played, variants, settings)
    # For each input row, the place of its results.
    places = np.zeros(len(rows), np.intp)
    places[audit.rows.index] = np.arange(len(audit.rows))
    # A duplicate keeps place 0, and so borrows another row's results, which are never shown.
    results = audit.rows.assign(unsupported=moves["unsupported"]).take(places)
    results["duplicate"] = mask_from_indices(duplicates, len(rows))
    return Combined(results, audit.groups)


def _finish(
    frame: pd.DataFrame, rows: pd.DataFrame, checks: Checks, settings: TournamentSettings
) -> pd.DataFrame:
    """Record the errors of a batch's `rows`, from `audit_rows`, and name each `event`.

    The event's code is kept as `event_code`.
    """
    why = "the row repeats an earlier one of its game, turn and all; the first one counts"
    checks.refuse(rows["duplicate"].to_numpy(), "duplicate_move", None, why)
    reasons = to_arrow(rows["unsupported"])
    checks.refuse(
        rows["unsupported"].notna().to_numpy(), "unsupported_game", None, Whole(reasons.take)
    )
    checks.adopt(rows)
    events = rows["event"].to_numpy()
    readable = events != MALFORMED
    # MALFORMED has no name, so any valid code stands in for it under the null.
    named_codes = np.where(readable, events, PLAY)
    names = null_unless(labels_for_codes(named_codes, EVENTS), readable)
    return rows.assign(event_code=events, event=as_column(names))


MOVES = GroupedJob[TournamentSettings](
    name="moves",
    title="Scrabble games",
    noun="move",
    reads=headers.MOVES,
    adds=AUDIT_RESULTS,
    main="score",
    codes={
        "malformed_event": "The move or its position cannot be read.",
        "duplicate_move": (
            "The row repeats an earlier one of its game, turn and all. The game still counts."
        ),
        "unsupported_game": "The game names a board or a tile set that is not built in.",
        "invalid_blanks": "The blanks cannot be read, repeat, or lie outside the word.",
        **BOARD_CODES,
    },
    parse=read_moves,
    key="game_name",
    sent=(
        *("game_name", "division", "player", "turn", "line", "board_layout", "tile_set"),
        *("event", "rack", "position", "tiles", "blanks", "may_be_play"),
        *("recorded_score", "recorded_total", "lone_dashes_pass"),
        *("id", "in_mail", "idle_players", "stated_round"),
    ),
    memory_share=1 / 16,
    combine=audit_rows,
    finish=_finish,
    unsplittable="A game's moves may be in any file",
    aggregates=audit_aggregates,
    extra_outputs=lambda settings: {"words": ExtraOutput(words_table)},
    words_of_lists=columns.WORDS_OF_LISTS,
    finds_mistakes=True,
    reads_places=True,
    totals_by_player=False,
    key_figures=AUDIT_FIGURES,
)


def moves_job(settings: TournamentSettings) -> GroupedJob[TournamentSettings]:
    """Give the job, with the further results that these settings ask for."""
    adds = MOVES.adds
    if settings.word_list:
        adds += (PHONIES,)
    if settings.keeps_endings:
        adds += ENDINGS
    return replace(MOVES, adds=adds)
