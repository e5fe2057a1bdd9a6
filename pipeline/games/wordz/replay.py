"""Wordz from the raw words: word points, then rounds with their bonus, then each player's level."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.batch import Scored
from pipeline.columns.arrays import (
    labels_for_codes,
    mask_from_indices,
    null_unless,
    smallest_integers,
)
from pipeline.columns.checks import Checks
from pipeline.columns.choices import UNKNOWN, read_choices
from pipeline.columns.frames import as_column, frame_of, to_table
from pipeline.columns.groups import Groups
from pipeline.columns.keys import counting_keys, read_keys, without_leading_zeros
from pipeline.columns.numbers import LARGEST, whole_numbers
from pipeline.columns.splits import POSITION
from pipeline.columns.sums import summable
from pipeline.engine.batches import View
from pipeline.engine.job import PLAYER, Column
from pipeline.engine.passes import Combined, GroupedJob
from pipeline.games.wordz import words as word_points
from pipeline.games.wordz.players import TOO_LARGE, PlayerCounts, players_view
from pipeline.games.wordz.rounds import (
    COUNTS,
    LARGEST_COUNT,
    MODES,
    ROUNDS,
    Mastery,
    impossible_counts,
    mastery_bonuses,
    read_modes,
)
from pipeline.games.wordz.totals import add_up
from pipeline.games.wordz.words import WORDS, WordOptions
from pipeline.summary.best import Best
from pipeline.summary.model import Figure, Findings
from pipeline.summary.tally import added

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


def read_log(frame: pd.DataFrame, checks: Checks, options: WordOptions) -> pd.DataFrame:
    """Each word's points, and what its row says of its round."""
    words = word_points.score(frame, checks, options)
    words["mode"] = read_modes(frame["mode"], checks)
    required = whole_numbers(
        frame["required_total"], "required_total", checks, options.marks, 0, LARGEST_COUNT
    )
    words["required_total"] = required.values
    kinds = read_choices(frame["kind"], {"extra": 0, "required": 1})
    why = ('kind "', frame["kind"], '" is unknown; it must be required or extra')
    checks.refuse(kinds == UNKNOWN, "unknown_kind", "kind", *why)
    words["is_required"] = kinds == 1
    words["player"] = as_column(read_keys(frame["player"], "player", checks))
    words["round"] = as_column(read_keys(counting_keys(frame["round"]), "round", checks))
    # Small whole numbers take an eighth of the room while they wait.
    for name in (*_WORD_COUNTS, "required_total"):
        words[name] = smallest_integers(words[name].to_numpy())
    return words


def play_rounds(words: pd.DataFrame) -> pd.DataFrame:
    """One row for each `round_id` of these words, with its counts, bonus and conflicts."""
    ids = words["round_id"].to_numpy()
    counted = ~words["refused"] & ~words["duplicate"]
    # Rounds are numbered as they first appear.
    is_first = np.diff(np.maximum.accumulate(ids), prepend=-1) > 0
    rounds = words.loc[is_first, ["player", "round", POSITION]].reset_index(drop=True)

    by_round = Groups(ids, len(rounds))
    rounds["required_found"] = by_round.where(counted & words["is_required"]).size()
    rounds["extra_found"] = by_round.where(counted & ~words["is_required"]).size()
    rounds["uncounted"] = by_round.where(~counted).size()
    word_points = by_round.sum(summable(words["points"] * counted))
    rounds["word_points"] = word_points.clip(max=TOO_LARGE).astype(np.int64)

    stating = by_round.where(~words["refused"])
    for name, conflict in (("mode", "two_modes"), ("required_total", "two_totals")):
        stated = words[name].to_numpy(np.int64)
        highest = stating.max(stated, 0)
        rounds[name] = highest
        rounds[conflict] = stating.where(stated != highest.take(ids)).size() > 0
    # A round whose every row is refused is left as a circle that requires nothing.
    too_many, none_required = impossible_counts(rounds)
    rounds["impossible"] = too_many | none_required | (rounds["word_points"] > LARGEST)
    rounds["played"] = ~rounds[list(_CONFLICTS)].any(axis=1)
    rounds["complete"] = rounds["played"] & (rounds.pop("uncounted") == 0)
    rounds = mastery_bonuses(rounds)
    rounds["round_points"] = rounds["word_points"] + rounds["mastery_bonus"]
    return rounds


def find_rounds(words: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The faults that only a word's whole round shows, and the rounds. Adds each `round_id`."""
    words["round_id"] = words.groupby(
        ["player", without_leading_zeros(words["round"])], sort=False
    ).ngroup()
    # Comparing text is slow, and only words with the same points can be the same.
    alike = words[
        (words["round_id"] * 2**20 + words["points"].astype("int64")).duplicated(keep=False)
    ]
    repeats = alike.duplicated(["round_id", "refused", "normalized_word"])
    words["duplicate"] = mask_from_indices(alike.index[repeats], len(words))
    rounds = play_rounds(words)
    faults = rounds[list(_CONFLICTS)].take(words["round_id"]).set_axis(words.index)
    return faults.assign(duplicate=words["duplicate"]), rounds


def earnings_of(rounds: pd.DataFrame) -> pd.DataFrame:
    """The rounds as `add_up` takes them."""
    points = rounds["round_points"] * rounds["played"]
    return rounds[["player", POSITION]].assign(points=points, refused=~rounds["complete"])


def replay(words: pd.DataFrame, opening: pd.DataFrame, options: WordOptions) -> Combined:
    """The rounds and players of a log, and the rows that only the whole log shows to be wrong."""
    faults, rounds = find_rounds(words)
    _, players = add_up(earnings_of(rounds), opening)
    is_named = (rounds["player"] != "") & (rounds["round"] != "")
    return Combined(faults, {"players": players, "rounds": rounds[is_named]})


def refuse_conflicts(
    frame: pd.DataFrame, words: pd.DataFrame, checks: Checks, options: WordOptions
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


class RoundCounts:
    """The tally of the rounds that a log holds."""

    def measure(self, scored: Scored) -> dict[str, Any]:
        rounds = scored.groups["rounds"]
        return {
            "rounds": len(rounds),
            "incomplete": int((~rounds["complete"]).sum()),
            "modes": Mastery().count(rounds, rounds["played"].to_numpy()),
        }

    def merge(self, earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
        return added(earlier, later)

    def report(self, state: dict[str, Any]) -> Findings:
        findings = Mastery().report(state["modes"])
        bonus = sum(mode["bonus"] for mode in state["modes"].values())
        findings.figures[:0] = [
            Figure("round_count", "Rounds", state["rounds"]),
            Figure("incomplete_rounds", "Incomplete rounds", state["incomplete"]),
            Figure("mastery_bonus", "Total mastery bonus", bonus),
        ]
        return findings


_BEST_WORDS = Best("points", "Best words", ("player", "word", "points"))

REPLAY = GroupedJob[WordOptions](
    name="wordz-replay",
    title="Wordz replay",
    noun="word",
    reads=(
        Column("player", "Who found the word", aliases=PLAYER.aliases),
        Column(
            "round",
            "The round; with `player`, it names one round",
            aliases=("round_id", "manche", "الجولة"),
        ),
        ROUNDS.column("mode"),
        WORDS.column("word"),
        WORDS.column("language"),
        Column("kind", "`required` or `extra`"),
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
    score=read_log,
    key="player",
    sent=("player", "round", "normalized_word", "mode", "required_total", "is_required", "points"),
    kept=("normalized_word", *_WORD_COUNTS),
    combine=replay,
    finish=refuse_conflicts,
    unsplittable="A round's words may be in any file",
    tallies=lambda options: (_BEST_WORDS, PlayerCounts(), RoundCounts()),
    views=lambda options: {"players": View(players_view), "rounds": View(_rounds_view)},
    totals_by_player=False,
    key_figures=("rows", "refused", "player_count", "round_count", "incomplete_players"),
)
