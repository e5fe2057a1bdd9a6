"""Wordz from the raw words: word points, then rounds with their bonus, then each player's level."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.batch import Scored
from pipeline.columns.arrays import (
    Ints,
    Mask,
    arrow,
    labelled,
    marked,
    mask_of,
    narrowed,
    nullable,
    offsets_of,
)
from pipeline.columns.checks import Checks
from pipeline.columns.choices import UNKNOWN, read_choices
from pipeline.columns.groups import exact_sum, reduce_by
from pipeline.columns.keys import fingerprints, merged_ids, pair_ids, read_keys, shared_ids
from pipeline.columns.numbers import whole_numbers
from pipeline.games import wordz_words
from pipeline.games.job import Column, Options
from pipeline.games.wordz_accumulate import TOO_LARGE
from pipeline.games.wordz_players import Players, player_findings
from pipeline.games.wordz_rounds import LARGEST_COUNT, MODES, ROUNDS, Mastery, read_modes
from pipeline.summary.model import Figure, Findings
from pipeline.summary.spread import Best

_CONFLICTS = (
    "",
    "the rows of this round disagree about its mode; they must all give the same",
    "the rows of this round disagree about required_total; they must all give the same",
    "this round has more required words than its required_total, or is a circle or grid round that requires none",
)


def _score(frame: pd.DataFrame, checks: Checks, options: Options) -> pd.DataFrame:
    rows = wordz_words.score(frame, checks, options)
    rows["mode"] = read_modes(frame["mode"], checks)
    rows["required_total"] = whole_numbers(
        frame["required_total"], "required_total", checks, options.marks, 0, LARGEST_COUNT
    ).values
    kinds = read_choices(frame["kind"], {"extra": 0, "required": 1})
    checks.refuse(
        kinds == UNKNOWN, "unknown_kind", "kind", 'kind "', frame["kind"], '" is unknown; it must be required or extra'
    )
    rows["is_required"] = kinds == 1
    return rows


REPLAY = replace(
    wordz_words.WORDS,
    name="wordz-replay",
    title="Wordz replay",
    reads=(
        Column("player", "Who found the word"),
        Column("round", "The round; with `player`, it names one round"),
        ROUNDS.reads[0],
        *wordz_words.WORDS.reads[:2],
        Column("kind", "`required` or `extra`"),
        ROUNDS.reads[1],
    ),
    codes={
        **wordz_words.WORDS.codes,
        "unknown_mode": ROUNDS.codes["unknown_mode"],
        "unknown_kind": "The kind is neither required nor extra.",
        "duplicate_word": "The player already found this word in this round. The first one counts.",
        "inconsistent_round": "The round's rows disagree about mode or required_total, or its counts cannot be.",
    },
    score=_score,
    tallies=lambda options: (Best("points", "Best words", ("player", "word", "points")),),
    totals_by_player=False,
)


@dataclass(frozen=True)
class Found:
    """The little that the rounds need to know of a batch of words."""

    players: tuple[pa.Array, Ints]
    rounds: tuple[pa.Array, Ints]
    words: pa.Array
    columns: dict[str, Ints]
    round_type: pa.DataType

    @classmethod
    def of(cls, scored: Scored) -> "Found":
        players, rounds = (read_keys(scored.batch.columns[name], name, scored.checks) for name in ("player", "round"))
        words = arrow(scored.workings["normalized_word"])
        columns = {name: narrowed(scored.values(name)) for name in ("mode", "required_total", "points")}
        columns |= {"is_required": scored.values("is_required"), "good": ~scored.checks.refused}
        columns["likeness"] = (fingerprints(words) >> 32).astype(np.uint32)
        return cls(
            (players[0], narrowed(players[1])),
            (rounds[0], narrowed(rounds[1])),
            words,
            columns,
            scored.batch.columns["round"].type,
        )


class Replayed:
    """The rounds and players of a whole log, and the rows that only the whole log shows to be wrong."""

    def __init__(self, found: list[Found], opening: Players) -> None:
        self._opening = opening
        self._numbered = all(pa.types.is_signed_integer(part.round_type) for part in found)
        self._starts = offsets_of(np.array([len(part.words) for part in found]))
        self._names, player_ids = merged_ids(
            [(opening.names, np.arange(len(opening))), *(part.players for part in found)]
        )
        player_ids = player_ids[len(opening) :]
        labels, label_ids = merged_ids([part.rounds for part in found])
        ids, self._player_of, label_of = pair_ids(player_ids, label_ids)
        self._labels = labels.take(label_of)
        del player_ids, label_ids
        rows = {name: np.concatenate([part.columns.pop(name) for part in found]) for name in list(found[0].columns)}
        self._duplicate = _repeats(
            ids, rows.pop("likeness"), rows["good"], pa.chunked_array([part.words for part in found])
        )
        found.clear()
        self._score_rounds(ids, rows)
        self._conflict = self._conflicts.take(ids)

    def _score_rounds(self, ids: Ints, rows: dict[str, Ints]) -> None:
        size, good = len(self._labels), rows["good"]
        counted = good & ~self._duplicate
        spoilt = marked(ids[~counted], size)
        owners, settings, disagrees = ids[good], {}, []
        for name in ("mode", "required_total"):
            stated, settings[name] = rows[name][good], np.zeros(size, rows[name].dtype)
            settings[name][owners] = stated
            disagrees.append(marked(owners[settings[name].take(owners) != stated], size))
        self._played = marked(owners, size)
        points = reduce_by(ids, size, rows["points"] * counted, "sum")
        self._counts = {
            "mode": labelled(settings["mode"], MODES),
            "required_total": pa.array(settings["required_total"].astype(np.int64)),
            "required_found": pa.array(np.bincount(ids[counted & rows["is_required"]], minlength=size)),
            "extra_found": pa.array(np.bincount(ids[counted & ~rows["is_required"]], minlength=size)),
            "word_points": pa.array(np.minimum(points, TOO_LARGE).astype(np.int64)),
        }
        self._rounds = ROUNDS.run_columns(self._counts, Options())
        self._conflicts = np.select([*disagrees, self._rounds.checks.refused], [1, 2, 3]).astype(np.int8)
        self._played &= self._conflicts == 0
        self._rounds.checks.refused |= ~self._played
        self._complete = self._played & ~spoilt

    def finish(self, scored: Scored, number: int) -> Scored:
        """Refuse the rows of batch `number` that repeat a word or belong to an impossible round."""
        rows = slice(*self._starts[number : number + 2])
        why = '" was already found in this round; a word counts once'
        scored.checks.refuse(
            self._duplicate[rows], "duplicate_word", "word", 'word "', scored.batch.columns["word"], why
        )
        for conflict, why in enumerate(_CONFLICTS[1:], 1):
            column = "mode" if conflict == 1 else "required_total"
            scored.checks.refuse(self._conflict[rows] == conflict, "inconsistent_round", column, why)
        return scored

    def rounds(self) -> pa.Table:
        counts = {name: nullable(column, self._played) for name, column in self._counts.items()}
        results = {name: self._rounds.results[name] for name in self._rounds.adds}
        table = pa.table(
            {
                "player": self._names.take(self._player_of),
                "round": self._labels,
                **counts,
                **results,
                "complete": self._complete,
            }
        )
        table = table.filter(self._named())
        return table.set_column(1, "round", table["round"].cast(pa.int64())) if self._numbered else table

    def _named(self) -> Mask:
        return mask_of(pc.not_equal(self._names, "")).take(self._player_of) & mask_of(pc.not_equal(self._labels, ""))

    def players(self) -> Players:
        opening, size = self._opening, len(self._names)
        earned = (self._counts["word_points"].to_numpy() + self._rounds.values("mastery_bonus")) * self._played
        owners = np.concatenate([np.arange(len(opening)), self._player_of])
        totals = reduce_by(owners, size, np.concatenate([opening.totals, earned]), "sum")
        spoilt = marked(owners[~np.concatenate([opening.complete, self._complete])], size)
        return Players(self._names, np.minimum(totals, TOO_LARGE).astype(np.int64), ~spoilt)

    def findings(self) -> Sequence[Findings]:
        mastery, named = Mastery(), self._named()
        rounds = mastery.report(mastery.measure(self._rounds))
        rounds.figures[:0] = [
            Figure("round_count", "Rounds", int(named.sum())),
            Figure("incomplete_rounds", "Incomplete rounds", int((named & ~self._complete).sum())),
            Figure(
                "mastery_bonus", "Total mastery bonus", exact_sum(self._rounds.values("mastery_bonus") * self._played)
            ),
        ]
        rounds.tables["rounds"] = self.rounds
        return player_findings(self.players(), self._opening), rounds


def _repeats(ids: Ints, likeness: Ints, good: Mask, words: pa.ChunkedArray) -> Mask:
    """The good rows whose word an earlier good row of the same round has. Only those alike are compared."""
    packed = ids.astype(np.int64) << 32
    packed |= likeness
    packed.sort()
    doubtful = marked(packed[1:][packed[1:] == packed[:-1]] >> 32, int(ids.max(initial=0)) + 1).take(ids) & good
    del packed
    suspects = np.flatnonzero(doubtful)
    word_ids = shared_ids(words.filter(doubtful).chunks)[1]
    return marked(suspects[pd.Index(ids[suspects].astype(np.int64) << 32 | word_ids).duplicated()], len(ids))
