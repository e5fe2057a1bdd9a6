"""Wordz from the raw words: word points, then rounds with their bonus, then each player's level."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import (
    Ints,
    Values,
    factorize,
    labels_for_codes,
    mask_from_indices,
    null_unless,
    smallest_integers,
)
from pipeline.columns.checks import Checks
from pipeline.columns.frames import as_column, frame_of, to_table
from pipeline.columns.groups import Groups, summable
from pipeline.columns.hashes import fingerprints
from pipeline.columns.keys import counting_keys, read_keys, without_leading_zeros
from pipeline.columns.numbers import LARGEST, whole_numbers
from pipeline.columns.orders import NO_ORDER
from pipeline.columns.partitions import ROW_ORDER
from pipeline.columns.text import UNKNOWN, matches, read_choices, text_or_empty
from pipeline.engine.grouped import Combined, GroupedJob, rows_in_batch
from pipeline.engine.job import ROUND_HEADERS, Column, ExtraOutput
from pipeline.games.wordz.report import REPLAYED_ROUNDS
from pipeline.games.wordz.rules import (
    COUNTS,
    LARGEST_COUNT,
    MODES,
    impossible_counts,
    mastery_bonuses,
)
from pipeline.games.wordz.score_rounds import ROUNDS, read_modes
from pipeline.games.wordz.score_words import WORDS, score_words
from pipeline.levels import history as shared
from pipeline.levels.headers import OF_HISTORIES, OWNER
from pipeline.levels.history import History, within_reach
from pipeline.levels.ids import holds_nothing
from pipeline.levels.level_ups import level_up_extra_outputs
from pipeline.levels.replay_doubts import doubt_words
from pipeline.levels.report import PlayerTables
from pipeline.levels.rows import NARROW_COLUMNS, NarrowRows, Status, partition_of
from pipeline.levels.settings import LevelsSettings
from pipeline.report.aggregate import Aggregate
from pipeline.report.spread import Best
from pipeline.tables.batch import Scored

_SENT = ("round", "normalized_word", "mode", "required_total", "is_required", "written_day")
_WORD_COUNTS = ("letter_sum", "length", "points")
# What can be wrong with a whole round: the column at fault, and the message.
_CONFLICTS = {
    "two_modes": (
        "mode",
        "the rows of this round disagree about its mode; they must all give the same",
    ),
    "two_totals": (
        "required_total",
        "the rows of this round disagree about required_total; they must all give the same",
    ),
    "impossible": (
        "required_total",
        "this round has more required words than its required_total, "
        "or is a circle or grid round that requires none",
    ),
}
# The rows that are words of a round. The others do not even make it incomplete.
_IN_ROUNDS = [Status.COUNTS, Status.NO_SESSION, Status.REFUSED, Status.UNPLACED]


def read_log(frame: pd.DataFrame, checks: Checks, settings: LevelsSettings) -> pd.DataFrame:
    """Each word's points, and what its row says of its round."""
    rows = NarrowRows(frame, checks, settings)
    rows.pass_blank_rows("round", "word")
    words = score_words(frame, checks, settings)
    words["mode"] = read_modes(frame["mode"], checks)
    required = whole_numbers(
        frame["required_total"], "required_total", checks, settings.number_format, 0, LARGEST_COUNT
    )
    words["required_total"] = required.values
    kinds = read_choices(frame["kind"], {"extra": 0, "required": 1})
    why = ('kind "', frame["kind"], '" is unknown; it must be required or extra')
    checks.refuse(kinds == UNKNOWN, "unknown_kind", "kind", *why)
    words["is_required"] = kinds == 1
    rounds = null_unless(counting_keys(frame["round"]), ~holds_nothing(frame["round"]))
    words["round"] = as_column(read_keys(rounds, "round", checks))
    # Small whole numbers take an eighth of the room while they wait.
    for name in (*_WORD_COUNTS, "required_total"):
        words[name] = smallest_integers(words[name].to_numpy())
    words = words.assign(**rows.finished())
    if "order" in words and (words["order_kind"] == NO_ORDER).any():
        words["written_day"] = _written_days(frame["time"], words["order_kind"] == NO_ORDER)
    return words


def _written_days(times: Values, is_unread: pd.Series) -> pa.Array:
    """Give a fingerprint of each date that cannot be read. `3/4/2026` still is not `5/4/2026`."""
    texts, codes = factorize(text_or_empty(times))
    dates = pc.replace_substring_regex(texts, r"\d+:\d\d.*", "")
    is_date = is_unread.to_numpy() & matches(dates, r"\d\D+\d").take(codes)
    return null_unless(fingerprints(dates).view(np.int64).take(codes), is_date)


def play_rounds(words: pd.DataFrame) -> pd.DataFrame:
    """One row for each `round_id` of these words, with its counts, bonus and conflicts."""
    ids = words["round_id"].to_numpy()
    counted = ~words["refused"] & ~words["duplicate"]
    # Rounds are numbered as they first appear.
    is_first = np.diff(np.maximum.accumulate(ids), prepend=-1) > 0
    rounds = words.loc[is_first, ["player", "round", ROW_ORDER]].reset_index(drop=True)

    by_round = Groups(ids, len(rounds))
    rounds["required_found"] = by_round.where(counted & words["is_required"]).size()
    rounds["extra_found"] = by_round.where(counted & ~words["is_required"]).size()
    rounds["uncounted"] = by_round.where(~counted & ~words["is_retry"]).size()
    points = by_round.sum(summable(words["points"] * counted))
    is_too_large = points > LARGEST
    rounds["word_points"] = np.where(is_too_large, 0, points).astype(np.int64)

    stating = by_round.where(~words["refused"])
    for name, conflict in (("mode", "two_modes"), ("required_total", "two_totals")):
        highest = stating.max(words[name]).to_numpy("int64", na_value=0)
        rounds[name] = highest
        rounds[conflict] = stating.any(words[name] != highest.take(ids))
    # A round whose every row is refused is left as a circle that requires nothing.
    too_many, none_required = impossible_counts(rounds)
    rounds["impossible"] = too_many | none_required | is_too_large
    rounds["played"] = ~rounds[list(_CONFLICTS)].any(axis=1)
    rounds["complete"] = rounds["played"] & (rounds.pop("uncounted") == 0)
    rounds = mastery_bonuses(rounds)
    rounds["round_points"] = rounds["word_points"] + rounds["mastery_bonus"]
    return rounds


def _words_in_rounds(history: History) -> pd.DataFrame:
    """Select the words of rounds in the order of play, with `round_id`, `duplicate` and `is_retry`.

    A duplicate is a retry if the word was of the same kind before.
    """
    is_in_round = np.isin(history.status, _IN_ROUNDS)
    order = history.in_order()
    words = history.select(
        np.flatnonzero(is_in_round) if order is None else order[is_in_round[order]]
    )
    words["refused"] = words["status"] > Status.NO_SESSION.value
    keys = [words["player"], without_leading_zeros(words["round"])]
    if "session" in words:
        keys.append(words["session"])
    by_round = Groups.of(*keys)
    words["round_id"] = by_round.codes
    # Comparing text is slow, and only words with the same points can be the same.
    alike = words[by_round.shared(words["points"]) & ~words["refused"]]
    for name, same in {"duplicate": [], "is_retry": ["is_required"]}.items():
        is_later = alike.duplicated(["round_id", "normalized_word", *same])
        words[name] = mask_from_indices(alike.index[is_later], len(history.rows)).take(words.index)
    return words


def replay(rows: pd.DataFrame, settings: LevelsSettings) -> Combined:
    """The rounds and players of a log, and the rows that only the whole log shows to be wrong."""
    history = History(rows, settings)
    words = _words_in_rounds(history)
    rounds = play_rounds(words)
    doubt_words(history, words, rounds)
    errors = rounds[list(_CONFLICTS)].take(words["round_id"]).set_axis(words.index)
    errors["duplicate"] = words["duplicate"]
    history.status[errors.index[errors.any(axis=1)]] = Status.CONFLICT
    results = errors.reindex(rows.index, fill_value=False)

    earned = (rounds["round_points"] * rounds["played"]).to_numpy("int64")
    by_player = Groups(rounds["player"].to_numpy(), history.by_player.count)
    opening = history.of_known("opening_total")
    balances = within_reach(
        opening + by_player.sum(earned), opening + by_player.sum(earned.astype(float))
    )
    if settings.lists_level_ups:
        results = results.join(_totals_at_last_words(words, earned, opening))

    rounds = rounds[(rounds["player"] != history.nobody) & (rounds["round"] != "")]
    return Combined(results, history.tables(balances) | {"rounds": rounds})


def _totals_at_last_words(words: pd.DataFrame, earned: Ints, opening: Ints) -> pd.DataFrame:
    """Give each round's last word the `total_before` the round, and the `total_points` after it."""
    last_words = words.drop_duplicates("round_id", keep="last")
    points = pd.Series(earned.take(last_words["round_id"]), last_words.index, "Int64")
    totals = points.groupby(last_words["player"]).cumsum() + opening.take(last_words["player"])
    totals = totals.mask((totals > LARGEST).groupby(last_words["player"]).cummax())
    return pd.DataFrame({"total_points": totals, "total_before": totals - points})


def refuse_conflicts(
    frame: pd.DataFrame, words: pd.DataFrame, checks: Checks, settings: LevelsSettings
) -> pd.DataFrame:
    """Refuse the rows that repeat a word or belong to an impossible round."""
    repeat = ('word "', frame["word"], '" was already found in this round; a word counts once')
    checks.refuse(words["duplicate"].to_numpy(), "duplicate_word", "word", *repeat)
    for conflict, (column, why) in _CONFLICTS.items():
        checks.refuse(words[conflict].to_numpy(), "inconsistent_round", column, why)
    return words.astype(dict.fromkeys(_WORD_COUNTS, "int64"))


def _rounds_table(settings: LevelsSettings, scored: Scored) -> pa.Table:
    rounds = scored.groups["rounds"]
    results = {"mode": labels_for_codes(rounds["mode"].to_numpy(), MODES)}
    results |= {
        name: rounds[name] for name in (*COUNTS, "word_points", "mastery_bonus", "round_points")
    }
    results = {
        name: null_unless(column, rounds["played"].to_numpy()) for name, column in results.items()
    }
    players = text_or_empty(scored.batch.columns["player"].take(rows_in_batch(rounds[ROW_ORDER])))
    columns = {"player": settings.known.as_stored(players), "round": rounds["round"].array}
    return to_table(frame_of(columns | results | {"complete": rounds["complete"].array}))


def _aggregates(settings: LevelsSettings) -> Sequence[Aggregate[Any]]:
    best = Best("points", "Best words", ("player", "word", "points"))
    return PlayerTables(settings), best, REPLAYED_ROUNDS


def _extra_outputs(settings: LevelsSettings) -> dict[str, ExtraOutput]:
    return level_up_extra_outputs(settings) | {
        "rounds": ExtraOutput(partial(_rounds_table, settings))
    }


REPLAY = GroupedJob[LevelsSettings](
    name="wordz-replay",
    title="Wordz replay",
    noun="word",
    reads=(
        replace(OWNER, meaning="Who found the word"),
        Column(
            "round",
            "The round; with `player`, it names one round",
            aliases=("round_id", "manche", "الجولة"),
            fallbacks=ROUND_HEADERS,
            is_key=True,
        ),
        ROUNDS.column("mode"),
        WORDS.column("word"),
        WORDS.column("language"),
        Column("kind", "`required` or `extra`", is_notation=True),
        replace(ROUNDS.column("required_total"), is_summed=False),
        *OF_HISTORIES,
    ),
    adds=WORDS.adds,
    main="points",
    codes={
        **WORDS.codes,
        "unknown_mode": ROUNDS.codes["unknown_mode"],
        "unknown_kind": "The kind is neither required nor extra.",
        "duplicate_word": "The player already found this word in this round. The first one counts.",
        "inconsistent_round": (
            "The round's rows disagree about mode or required_total, or its counts cannot be."
        ),
        **shared.CODES,
    },
    skipped={"duplicate_word": "repeat", **shared.SKIPPED},
    parse=read_log,
    key="player",
    partition=partition_of,
    sent=(*_SENT, *NARROW_COLUMNS),
    kept=("normalized_word", *_WORD_COUNTS),
    combine=replay,
    finish=refuse_conflicts,
    unsplittable="A round's words may be in any file",
    aggregates=_aggregates,
    extra_outputs=_extra_outputs,
    totals_by_player=False,
    key_figures=("rows", "refused", "player_count", "round_count", "incomplete_players"),
)
