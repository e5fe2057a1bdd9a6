"""Rows of whole games, put in order and audited."""

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import mask_from_indices
from pipeline.columns.frames import as_column
from pipeline.engine.passes import Combined
from pipeline.games.scrabble.board.audit import audit_games
from pipeline.games.scrabble.board.moves import MALFORMED, NOBODY
from pipeline.games.scrabble.board.settings import AuditOptions
from pipeline.games.scrabble.variant import Unsupported, Variant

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


def as_games(rows: pd.DataFrame, options: AuditOptions) -> tuple[pd.DataFrame, list[Variant]]:
    """A frame of moves, under the rows' own index, and its variants. It marks each `duplicate`."""
    rows = rows.astype(dict.fromkeys(("turn", "recorded_score", "recorded_total"), "Int64"))
    rows["game"] = pd.factorize(rows["game_name"])[0]
    # A row without a turn follows the one above it.
    rows["order"] = rows["turn"].groupby(rows["game"]).ffill().to_numpy("int64", na_value=0)
    moves = rows.take(np.lexsort((rows["order"], rows["game"])))

    shares_turn = (moves["game"].diff() == 0) & (moves["order"].diff() == 0)
    suspects = moves[
        (shares_turn | shares_turn.shift(-1, fill_value=False)) & moves["turn"].notna()
    ]
    moves["duplicate"] = moves.index.isin(suspects.index[suspects.duplicated(_SAME_MOVE)])
    players, _ = pd.factorize(moves["player"])
    seats, _ = pd.factorize(moves["game"].to_numpy() * len(moves) + players)
    moves["seat"] = np.where(moves["player"] == "", NOBODY, seats)
    moves["lone_dashes_pass"] = True
    if (moves["blanks"] == "").all():
        del moves["blanks"]
    return moves, _declare_variants(moves, options)


def _declare_variants(moves: pd.DataFrame, options: AuditOptions) -> list[Variant]:
    """Add each game's `variant`, or why it is `unsupported`, from its first row."""
    declared = moves.drop_duplicates("game")[["board_layout", "tile_set"]]
    codes = declared.groupby(list(declared), sort=False).ngroup().to_numpy().take(moves["game"])
    variants, undeclared = [], []
    reasons: list[str | None] = []
    for board, tiles in list(declared.drop_duplicates().itertuples(index=False)) or [("", "")]:
        undeclared.append(not tiles and not options.choices.tile_set)
        try:
            variants.append(options.choices.variant(board, tiles))
            reasons.append(None)
        except Unsupported as reason:
            variants.append(Variant())
            reasons.append(str(reason))
    moves["variant"] = codes
    moves["may_guess"] = np.array(undeclared).take(codes)
    moves["unsupported"] = as_column(pa.array(reasons, pa.string()).take(codes))
    # Rows of no game are refused already, and must not meet on one board.
    is_unplayable = moves["unsupported"].notna() | (moves["game_name"] == "").astype(bool)
    moves["refused"] |= is_unplayable
    moves["event"] = moves["event"].mask(is_unplayable, MALFORMED)
    return variants


def audit_rows(rows: pd.DataFrame, opening: pd.DataFrame, options: AuditOptions) -> Combined:
    """The audit of these games. A row that repeats another is left out of its game."""
    moves, variants = as_games(rows, options)
    duplicates = moves.index[moves["duplicate"]]
    audit = audit_games(moves.drop(duplicates) if len(duplicates) else moves, variants, options)
    places = np.zeros(len(rows), np.intp)
    places[audit.rows.index] = np.arange(len(audit.rows))
    # A duplicate borrows another row's results, which are never shown.
    results = audit.rows.assign(unsupported=moves["unsupported"]).take(places)
    results["duplicate"] = mask_from_indices(duplicates, len(rows))
    return Combined(results, audit.groups)
