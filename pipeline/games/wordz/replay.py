"""Wordz from the raw words: word points, then rounds with their bonus, then each player's level."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.batch import Scored
from pipeline.columns.aggregates import Groups, summable
from pipeline.columns.arrays import (
    Mask,
    labels_for_codes,
    mask_from_indices,
    null_unless,
    smallest_integers,
)
from pipeline.columns.checks import Checks
from pipeline.columns.frames import as_column, frame_of, is_among, to_table
from pipeline.columns.keys import counting_keys, read_keys, unpadded, without_leading_zeros
from pipeline.columns.numbers import LARGEST, whole_numbers
from pipeline.columns.partitions import ROW_ORDER
from pipeline.columns.text import UNKNOWN, as_text, read_choices
from pipeline.engine.grouped import REFUSALS, Combined, GroupedJob, Prior
from pipeline.engine.job import PLAYER, ROUND_HEADERS, Column, Job, View
from pipeline.games.wordz.history.changes import (
    CHANGE_FIGURES,
    change_tallies,
    player_counts,
    player_views,
)
from pipeline.games.wordz.history.moves import conclude, survey
from pipeline.games.wordz.history.ordering import CUTOFF, Histories, RowStatus
from pipeline.games.wordz.history.ranges import OPEN
from pipeline.games.wordz.history.refusals import HISTORY_CODES, refusals
from pipeline.games.wordz.history.rows import (
    HISTORY_COLUMNS,
    history_columns,
    read_history,
    read_players,
)
from pipeline.games.wordz.history.totals import running_totals
from pipeline.games.wordz.levels import RECORDED_LEVEL
from pipeline.games.wordz.report import REPLAYED_ROUNDS
from pipeline.games.wordz.rounds import ROUNDS, read_modes
from pipeline.games.wordz.rules import (
    COUNTS,
    FULL_BONUS,
    LARGEST_COUNT,
    MODES,
    impossible_counts,
    mastery_bonuses,
)
from pipeline.games.wordz.settings import WordzSettings
from pipeline.games.wordz.words import WORDS, score_words
from pipeline.summary.spread import Best
from pipeline.summary.tally import Counts, Tally

_SENT = ("player", "round", "normalized_word", "mode", "required_total", "is_required", "points")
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


def read_log(frame: pd.DataFrame, checks: Checks, settings: WordzSettings) -> pd.DataFrame:
    """Each word's points, and what its row says of its round."""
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
    words["player"] = as_column(as_text(read_players(frame["player"], checks, settings)))
    words["round"] = as_column(read_keys(counting_keys(frame["round"]), "round", checks))
    # Small whole numbers take an eighth of the room while they wait.
    for name in (*_WORD_COUNTS, "required_total"):
        words[name] = smallest_integers(words[name].to_numpy())
    return words.assign(**read_history(frame, checks, settings))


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
    rounds["uncounted"] = by_round.where(~counted).size()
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


def find_rounds(words: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The errors that only a word's whole round shows, and the rounds. Adds each `round_id`."""
    words["round_id"] = words.groupby(
        ["player", without_leading_zeros(words["round"])], sort=False
    ).ngroup()
    # Comparing text is slow, and only words with the same points can be the same.
    alike = words[Groups(words["round_id"].to_numpy(), len(words)).shared(words["points"])]
    repeats = alike.duplicated(["round_id", "refused", "normalized_word"])
    words["duplicate"] = mask_from_indices(alike.index[repeats], len(words))
    rounds = play_rounds(words)
    errors = rounds[list(_CONFLICTS)].take(words["round_id"]).set_axis(words.index)
    return errors.assign(duplicate=words["duplicate"]), rounds


def replay(rows: pd.DataFrame, prior: Prior, settings: WordzSettings) -> Combined:
    """The rounds and players of a log, and the rows that only the whole log shows to be wrong."""
    histories = Histories(rows, prior)
    words = histories.rows.assign(refused=histories.unread)
    if settings.order_by is not None:
        words = words.take(histories.in_order())
    if CUTOFF[0] in histories.players:
        words = words[words["status"] != RowStatus.ALREADY_COUNTED]
    places, words = words.index, words.reset_index(drop=True)
    errors, rounds = find_rounds(words)
    results = errors.set_axis(places).reindex(histories.rows.index, fill_value=False)

    # A round's points are earned at its last word.
    last_words = Groups(words["round_id"].to_numpy(), len(rounds)).last(words.index.to_series())
    earnings = rounds[["player"]].assign(points=rounds["round_points"] * rounds["played"])
    earnings = earnings.set_axis(last_words.to_numpy("int64"))
    if settings.tracks_changes:
        earnings = earnings.sort_index()
    earnings = earnings.set_axis(places.take(earnings.index))
    players = histories.players
    by_player = Groups(earnings["player"].to_numpy(), len(players))
    totals, closing = running_totals(earnings["points"], by_player, players["opening_total"])
    if settings.lists_level_ups:
        results["total_points"] = totals.astype("Int64")
        results["total_before"] = results["total_points"] - earnings["points"].astype("Int64")

    spoilt = histories.unread | results[["duplicate", *_CONFLICTS]].any(axis=1)
    histories.rows["may_subtract"] = _may_lower_bonus(histories.rows, results, spoilt, rounds)
    # What a word would add depends on the rest of its round.
    histories.rows["points"] = pd.Series(pd.NA, histories.rows.index, "Int64")
    groups = conclude(histories, closing.to_frame("total_points"), spoilt, settings)
    rounds["player"] = players["player"].array.take(rounds["player"])
    groups["rounds"] = rounds[(rounds["player"] != "") & (rounds["round"] != "")]
    groups[REFUSALS] = refusals(histories, settings)
    return Combined(results, groups)


def _may_lower_bonus(
    words: pd.DataFrame, errors: pd.DataFrame, spoilt: pd.Series, rounds: pd.DataFrame
) -> Mask:
    """The words that did not count, and might have been one more extra word of a mastered round."""
    left_out = words[(spoilt | (words["status"] != RowStatus.COUNTS)) & ~errors["duplicate"]]
    mastered = rounds[
        rounds["mastered"] & rounds["played"] & rounds["player"].isin(left_out["player"])
    ]
    own, others = (
        rows[["player"]].assign(round=unpadded(rows["round"])) for rows in (left_out, mastered)
    )
    is_unplaced = (left_out["round"] == "").to_numpy(bool)
    return mask_from_indices(left_out.index[is_among(own, others) | is_unplaced], len(words))


def _survey(words: pd.DataFrame) -> Counts:
    """A word of no player may complete any round, or dilute its bonus."""
    nobodys = words.index[words["refused"] & (words["player"] == "")]
    unclaimed = pd.DataFrame({"may_gain": OPEN, "may_lose": FULL_BONUS}, nobodys)
    return survey(words, ~words["refused"], unclaimed)


def refuse_conflicts(
    frame: pd.DataFrame, words: pd.DataFrame, checks: Checks, settings: WordzSettings
) -> pd.DataFrame:
    """Refuse the rows that repeat a word or belong to an impossible round."""
    repeat = ('word "', frame["word"], '" was already found in this round; a word counts once')
    checks.refuse(words["duplicate"].to_numpy(), "duplicate_word", "word", *repeat)
    for conflict, (column, why) in _CONFLICTS.items():
        checks.refuse(words[conflict].to_numpy(), "inconsistent_round", column, why)
    return words.astype(dict.fromkeys(_WORD_COUNTS, "int64"))


def _rounds_view(scored: Scored) -> pa.Table:
    rounds = scored.groups["rounds"]
    results = {"mode": labels_for_codes(rounds["mode"].to_numpy(), MODES)}
    results |= {
        name: rounds[name] for name in (*COUNTS, "word_points", "mastery_bonus", "round_points")
    }
    results = {
        name: null_unless(column, rounds["played"].to_numpy()) for name, column in results.items()
    }
    return to_table(rounds[["player", "round"]].join(frame_of(results)).join(rounds["complete"]))


def _tallies(settings: WordzSettings) -> Sequence[Tally[Any]]:
    best = Best("points", "Best words", ("player", "word", "points"))
    return *change_tallies(settings), best, player_counts(settings), REPLAYED_ROUNDS


REPLAY = GroupedJob[WordzSettings](
    name="wordz-replay",
    title="Wordz replay",
    noun="word",
    reads=(
        Column("player", "Who found the word", aliases=PLAYER.aliases, is_key=True),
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
    },
    parse=read_log,
    key="player",
    sent=(*_SENT, *HISTORY_COLUMNS),
    kept=("normalized_word", *_WORD_COUNTS),
    survey=_survey,
    combine=replay,
    finish=refuse_conflicts,
    unsplittable="A round's words may be in any file",
    tallies=_tallies,
    views=lambda settings: player_views(settings) | {"rounds": View(_rounds_view)},
    totals_by_player=False,
    key_figures=("rows", "refused", "player_count", "round_count", "incomplete_players"),
)


def replay_job(settings: WordzSettings) -> Job[WordzSettings]:
    """The job, with the columns that it reads to work out who moves."""
    if not settings.tracks_changes:
        return REPLAY
    reads = (*REPLAY.reads, RECORDED_LEVEL, *history_columns(settings))
    return replace(
        REPLAY, reads=reads, codes={**REPLAY.codes, **HISTORY_CODES}, key_figures=CHANGE_FIGURES
    )
