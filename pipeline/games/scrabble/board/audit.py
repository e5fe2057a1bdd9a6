"""The audit of a frame of moves: every score, every slip, and each seat's total."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import null_unless, to_arrow, without_dictionary
from pipeline.columns.frames import frame_of
from pipeline.columns.splits import POSITION
from pipeline.columns.sums import NO_MAXIMUM
from pipeline.games.scrabble.board.moves import PLAY, WITH_END_RACK
from pipeline.games.scrabble.board.racks import TileCounts, flag_tiles_not_held
from pipeline.games.scrabble.board.replay import Replay
from pipeline.games.scrabble.board.settings import AuditOptions
from pipeline.games.scrabble.board.slips import flag_wrong_scores, flag_wrong_totals, keep_totals
from pipeline.games.scrabble.drawings import tile_rows
from pipeline.games.scrabble.variant import Variant
from pipeline.summary.best import MOST_BEST
from pipeline.summary.model import MOST_EXAMPLES


@dataclass(frozen=True)
class Audit:
    # The results, the error columns and `refused`, under the index of the moves.
    rows: pd.DataFrame
    # The tournament's seats, each with the POSITION of its first move.
    seats: pd.DataFrame
    # If they were asked for, one row for each word or adjustment, with its move's POSITION.
    words: pd.DataFrame | None


def audit_games(moves: pd.DataFrame, variants: Sequence[Variant], options: AuditOptions) -> Audit:
    """Audit moves that also have `game_name`, `player`, POSITION, and a place among the
    `variant`s.
    """
    groups = list(moves.groupby("variant")) or [(0, moves)]
    audits = [_audit(own, variants[variant], options) for variant, own in groups]
    if len(audits) == 1:
        return audits[0]
    rows = pd.concat(audit.rows for audit in audits).loc[moves.index]
    seats = pd.concat(audit.seats for audit in audits).sort_values(POSITION)
    words = None
    if options.lists_words:
        words = pd.concat(audit.words for audit in audits).sort_values(POSITION, kind="stable")
    return Audit(rows, seats, words)


def checked_replay(moves: pd.DataFrame, variant: Variant, options: AuditOptions) -> Replay:
    """The moves replayed, with their totals kept and their slips flagged."""
    replay = Replay(moves, variant)
    keep_totals(replay)
    flag_wrong_scores(replay)
    flag_wrong_totals(replay)
    flag_tiles_not_held(replay, TileCounts(replay))
    replay.moves["stands"] = replay.has_event(PLAY) & replay.good & replay.moves["stays"]
    return replay


def _audit(moves: pd.DataFrame, variant: Variant, options: AuditOptions) -> Audit:
    replay = checked_replay(moves, variant, options)
    words = _words(replay) if options.lists_words else None
    return Audit(_results(replay).set_axis(moves.index), _seats(replay), words)


def _results(replay: Replay) -> pd.DataFrame:
    moves, words = replay.moves, replay.words
    has_words = replay.has_event(PLAY) & replay.good
    texts = words.plays.words.text
    main_words = texts.take(null_unless(words.offsets[:-1], has_words))
    errors = replay.checks.error_columns()
    return frame_of(
        {
            **moves[["event", "score", "score_delta", "wrong_score", "stands", "refused"]],
            "word": pc.coalesce(main_words, to_arrow(moves["tiles"])),
            "words_formed": null_unless(words.listed(texts, " "), has_words),
            "total": null_unless(moves["total"], moves["total_known"].to_numpy()),
            "drawing": _drawings(replay),
            **{name: without_dictionary(column) for name, column in errors.items()},
        }
    )


def _drawings(replay: Replay) -> pa.Array:
    """As JSON, for the few rows that a report could show: the first wrong plays, and the best."""
    moves = replay.moves
    drawings: dict[int, dict[str, object]] = {}
    wrong = moves.loc[moves["wrong_score"] & replay.has_event(PLAY), POSITION]
    for row in wrong.nsmallest(MOST_EXAMPLES).index:
        drawings[row] = {"board": replay.boards.picture(row, with_play=True)}
    standing = moves.loc[moves["stands"], ["score", POSITION]].nlargest(
        MOST_BEST, "score", keep="all"
    )
    best = standing.sort_values(["score", POSITION], ascending=[False, True]).index[:MOST_BEST]
    main_words = tile_rows(replay.words.plays, replay.words.offsets[best], replay.variant.tile_set)
    for row, main_word in zip(best, main_words, strict=True):
        drawings.setdefault(row, {})["play"] = main_word
    places = pd.Index(drawings, dtype="int64").get_indexer(moves.index)
    texts = pa.array(map(json.dumps, drawings.values()), pa.string())
    return texts.take(null_unless(places, places >= 0))


def _seats(replay: Replay) -> pd.DataFrame:
    moves = replay.moves.assign(
        best=replay.moves["score"].where(replay.moves["stands"], NO_MAXIMUM),
        ended=replay.has_event(*WITH_END_RACK),
    )
    by_seat = moves.groupby(["game", "seat"], sort=False)
    seats = by_seat.agg(
        total=("score", "sum"),
        written=("written", "sum"),
        recorded=("recorded_total", "last"),
        best=("best", "max"),
        refused=("refused", "any"),
        ended=("ended", "any"),
    )
    seats["recorded"] = seats["recorded"].fillna(seats.pop("written")).astype("int64")
    names = by_seat.head(1)[["game_name", "player", POSITION]].rename(columns={"game_name": "game"})
    return names.reset_index(drop=True).join(seats.reset_index(drop=True))


def _words(replay: Replay) -> pd.DataFrame:
    """What `scrabble --rules tournament` reads.

    A refused move has an empty word, and is refused there too.
    """
    moves = replay.moves
    words = replay.words.as_lone_plays().astype({"word_multiplier": "Int64", "bingo": "boolean"})
    words = words[replay.good[words["move"]]].set_index("move")
    rows = moves[[POSITION, "game_name", "player"]].rename(columns={"game_name": "game"})
    rows["turn"] = moves["line"].to_numpy()[moves["turn_of"]]
    adjustments = moves["score"].astype("Int64").where(replay.good & ~replay.has_event(PLAY))
    return rows.join(words).join(adjustments.rename("adjustment"))
