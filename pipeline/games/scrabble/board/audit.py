"""The audit of a frame of moves: every score, every slip, and each seat's total."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import (
    expand_runs,
    null_unless,
    offsets_of,
    to_arrow,
    without_dictionary,
)
from pipeline.columns.frames import TEXT, as_column, frame_of, to_records
from pipeline.columns.partitions import ROW_ORDER
from pipeline.engine.grouped import Combined
from pipeline.games.scrabble.board.endings import ENDING_NOTES, work_out_endings
from pipeline.games.scrabble.board.guessing import guess_tile_sets
from pipeline.games.scrabble.board.moves import PLAY
from pipeline.games.scrabble.board.racks import TileCounts, flag_surplus_tiles, flag_tiles_not_held
from pipeline.games.scrabble.board.replay import Replay
from pipeline.games.scrabble.board.seats import blanks_played, seats_of, turns_of_changed_games
from pipeline.games.scrabble.board.slips import flag_wrong_scores, flag_wrong_totals, keep_totals
from pipeline.games.scrabble.plays.report import tile_rows, with_cross_words
from pipeline.games.scrabble.rules import RACK_SIZE, Variant
from pipeline.games.scrabble.settings import ScrabbleSettings
from pipeline.games.tiles.built_in import TILE_SETS
from pipeline.summary.model import MOST_EXAMPLES
from pipeline.summary.spread import MOST_BEST

_IN_MAIL = "Quoted lines of mail above or below the game were passed over"
_ALL_LOWERCASE = "No move has a capital letter, so lower case was not taken for blanks"


def audit_games(
    moves: pd.DataFrame, variants: Sequence[Variant], settings: ScrabbleSettings
) -> Combined:
    """Each move's results, error columns and `refused`, under its index; and tables of groups.

    Those are the tournament's `seats`, `notes` on whole games, the `turns` of games whose result
    changed, and any `words`.

    The frame of moves also has `game_name`, `player`, ROW_ORDER, its place among the `variant`s,
    and whether we `may_guess` another tile set.
    """
    parts = list(moves.groupby("variant")) if len(variants) > 1 and len(moves) else [(0, moves)]
    audits = [
        _audit(replay, own)
        for n, part in parts
        for replay, own in replays_of(part, variants[n], settings)
    ]
    if len(audits) == 1:
        return audits[0]
    groups = {
        name: pd.concat(audit.groups[name] for audit in audits).sort_values(
            ROW_ORDER, kind="stable"
        )
        for name in audits[0].groups
    }
    return Combined(pd.concat(audit.rows for audit in audits).loc[moves.index], groups)


def replays_of(
    moves: pd.DataFrame, variant: Variant, settings: ScrabbleSettings
) -> Iterator[tuple[Replay, pd.Index]]:
    """The checked replay for each tile set that these games turn out to use, and its moves."""
    replay = Replay(moves, variant, settings)
    guesses = guess_tile_sets(moves, replay)
    if guesses.empty:
        yield _checked(replay), moves.index
        return
    for name, own in moves.groupby(moves["game"].map(guesses).fillna("")):
        if name:
            replay = Replay(
                own.assign(guessed=True), replace(variant, tile_set=TILE_SETS[name]), settings
            )
        else:
            replay = Replay(own, variant, settings)
        yield _checked(replay), own.index


def _checked(replay: Replay) -> Replay:
    moves = replay.moves
    moves["stands"] = replay.has_event(PLAY) & replay.good & moves["stays"]
    counts = TileCounts(replay)
    keep_totals(replay)
    work_out_endings(replay, counts)
    flag_wrong_scores(replay)
    flag_wrong_totals(replay)
    flag_tiles_not_held(replay, counts)
    flag_surplus_tiles(replay, counts)
    return replay


def _audit(replay: Replay, index: pd.Index) -> Combined:
    rows = _move_results(replay)
    seats = seats_of(replay)
    groups = {
        "seats": seats,
        "notes": _notes(replay),
        "turns": turns_of_changed_games(replay, seats),
    }
    if replay.settings.lists_words:
        groups["words"] = _words(replay)
    return Combined(rows.set_axis(index), groups)


def _move_results(replay: Replay) -> pd.DataFrame:
    """The results of a checked replay, and what the tallies need to know of each move."""
    moves, words = replay.moves, replay.words
    has_words = replay.has_event(PLAY) & replay.good
    texts = words.plays.words.text
    main_words = texts.take(null_unless(words.offsets[:-1], has_words))
    errors = replay.checks.error_columns()
    rows = frame_of(
        {
            **moves[["event", "score", "score_delta", "wrong_score", "stands", "refused"]],
            "word": pc.coalesce(main_words, to_arrow(moves["tiles"])),
            "words_formed": null_unless(words.listed(texts, " "), has_words),
            "total": null_unless(moves["total"], moves["total_known"].to_numpy()),
            "tiles_played": replay.boards.counts,
            "bingo": replay.boards.counts == RACK_SIZE,
            "drawing": _drawings(replay),
            **{name: without_dictionary(column) for name, column in errors.items()},
        }
    )
    if replay.settings.keeps_endings:
        rows["finished"] = moves["ended"]
        rows["end_points"] = moves["unwritten"]
        rows["blanks_played"] = blanks_played(replay)
        rows["play_score"] = (
            (moves["score"] - moves["bonus"]).astype("Int64").where(moves["stands"])
        )
    if replay.settings.word_list:
        is_phony = replay.settings.word_list.lacks(texts, replay.variant.tile_set)
        offsets = offsets_of(is_phony).take(words.offsets)
        phonies = pc.binary_join(pa.ListArray.from_arrays(offsets, texts.filter(is_phony)), " ")
        moves["is_phony"] = has_words & (np.diff(offsets) > 0)
        rows["phonies"] = as_column(null_unless(phonies, moves["is_phony"].to_numpy()))
    return rows


def _drawings(replay: Replay) -> pa.Array:
    """As JSON, for the few rows that a report could show: the first wrong plays, and the best."""
    moves = replay.moves
    drawings: dict[int, dict[str, object]] = {}
    wrong = moves.loc[moves["wrong_score"] & replay.has_event(PLAY), ROW_ORDER]
    for row in wrong.nsmallest(MOST_EXAMPLES).index:
        drawings[row] = {"board": replay.boards.picture(row, with_play=True)}
    standing = moves.loc[moves["stands"], ["score", ROW_ORDER]].nlargest(
        MOST_BEST, "score", keep="all"
    )
    best = standing.sort_values(["score", ROW_ORDER], ascending=[False, True]).index[:MOST_BEST]
    starts, counts = replay.words.offsets[best], np.diff(replay.words.offsets)[best]
    tiles = iter(tile_rows(replay.words.plays, expand_runs(starts, counts)[1], replay.variant))
    for row, start, count in zip(best, starts, counts, strict=True):
        drawings.setdefault(row, {})["play"] = with_cross_words(*islice(tiles, count))
        if replay.settings.tournament.page:
            drawings[row]["for_page"] = {
                **to_records(moves.loc[[row], ["game_name", "player", "score"]])[0],
                "word": replay.words.plays.words.text[start].as_py(),
                "board": replay.boards.picture(row, with_play=True),
            }
    places = pd.Index(drawings, dtype="int64").get_indexer(moves.index)
    texts = pa.array(map(json.dumps, drawings.values()), pa.string())
    return texts.take(null_unless(places, places >= 0))


def _notes(replay: Replay) -> pd.DataFrame:
    """A `note` for each `game` that was read in a way that the user should hear of."""
    moves = replay.moves
    guess = (
        f"No tile set is declared, and the scores fit the {replay.variant.tile_set.name} one, "
        "so that was used"
    )
    applying = {note: moves["ending"] == ending for ending, note in ENDING_NOTES.items()}
    applying |= {
        _ALL_LOWERCASE: moves["all_lowercase"],
        guess: np.full(len(moves), "guessed" in moves),
    }
    if "in_mail" in moves:
        applying[_IN_MAIL] = moves["in_mail"]
    games = moves[["game_name", ROW_ORDER]].rename(columns={"game_name": "game"})
    notes = [
        games[rows].drop_duplicates("game").assign(note=note) for note, rows in applying.items()
    ]
    return pd.concat(notes).astype({"note": TEXT})


def _words(replay: Replay) -> pd.DataFrame:
    """What `scrabble --rules tournament` reads.

    A refused move has no word, and is refused there too.
    """
    moves = replay.moves
    words = replay.words.as_lone_plays().astype({"word_multiplier": "Int64", "bingo": "boolean"})
    words = words[replay.good[words["move"]]].set_index("move")
    rows = moves[[ROW_ORDER, "game_name", "player"]].rename(columns={"game_name": "game"})
    rows["turn"] = moves["line"].to_numpy()[moves["turn_of"]]
    adjustments = moves["score"].astype("Int64").where(replay.good & ~replay.has_event(PLAY))
    extra = moves["bonus"] + moves["unwritten"]
    # These points belong to no play, so they have no turn.
    extras = rows.assign(turn=pd.NA, adjustment=extra)[extra != 0].astype({"turn": "Int64"})
    table = pd.concat([rows.join(words).assign(adjustment=adjustments), extras])
    return table.sort_index(kind="stable")
