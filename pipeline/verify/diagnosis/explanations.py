"""Re-scoring the differing rows under a theory: which each fault explains, and the smallest."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, Mask, factorize, to_integers
from pipeline.columns.frames import frame_of
from pipeline.columns.text import join_texts, text_or_empty
from pipeline.verify.diagnosis.evidence import Outcomes
from pipeline.verify.fault_model import Mistake, Model, Theory
from pipeline.verify.spec import VerifySpec
from pipeline.wording import clipped, visible

# Bad input that was accepted: its error code, and its kind if the subject tells kinds apart.
Accepted = tuple[str, str]
# That, or a model's class with one of its theory's faults.
Cause = tuple[type[Model], Mistake | int] | Accepted

_LONGEST_VALUE = 2000


@dataclass
class Explanation:
    rows: int
    # Whether it explains a difference that the baseline does not know.
    is_new: bool
    # Orders the examples: those with no other fault first, then by length, then by text.
    size: tuple[bool, int, str]
    example: dict[str, Any]

    def __add__(self, other: "Explanation") -> "Explanation":
        smaller = other if other.size < self.size else self
        return replace(smaller, rows=self.rows + other.rows, is_new=self.is_new or other.is_new)


def smallest_case(
    outcomes: Outcomes, rows: Ints, result: str
) -> tuple[tuple[int, str], dict[str, Any]]:
    """The size of the smallest of these rows, and that row as an example."""
    cases = {name: text_or_empty(column.take(rows)) for name, column in outcomes.cases.items()}
    # Dots stand for nothing, as on a board.
    written = pc.replace_substring(join_texts(*cases.values()), ".", "")
    lengths = to_integers(pc.utf8_length(written))
    shortest = np.flatnonzero(lengths == lengths.min())
    texts = join_texts(*(column.take(shortest) for column in cases.values()), separator=" ")
    first = pc.min(texts)
    place = int(shortest[pc.index(texts, first).as_py()])
    example = {
        name: clipped(visible(column[place].as_py()), _LONGEST_VALUE)
        for name, column in cases.items()
    }
    return (int(lengths.min()), first.as_py()), example | outcomes.sides(int(rows[place]), result)


def _explanation(
    outcomes: Outcomes, chosen: Mask, has_other_fault: Mask, result: str
) -> Explanation:
    alone = chosen & ~has_other_fault
    size, example = smallest_case(
        outcomes, np.flatnonzero(alone if alone.any() else chosen), result
    )
    is_new = bool(outcomes.is_new[chosen].any())
    return Explanation(int(chosen.sum()), is_new, (not alone.any(), *size), example)


def explain(
    differing: Outcomes, theories: dict[type[Model], Theory], spec: VerifySpec
) -> tuple[Outcomes, dict[Cause, Explanation]]:
    """The rows that nothing explains, and what explains the others."""
    job, settings = spec.job, spec.settings
    valid, accepted = differing.by_validity()
    explained = np.zeros(len(valid), bool)
    found = dict[Cause, Explanation]()
    for kind, theory in theories.items():
        if theory.faults and len(valid):
            answers = valid.answers(kind.column)
            predicted, mended = theory.predictions(kind(frame_of(valid.cases), settings))
            reproduced = (predicted == answers) & (answers != valid.expected(kind.column))
            explained |= reproduced
            needed = {
                fault: reproduced & (otherwise != answers) for fault, otherwise in mended.items()
            }
            shared = np.sum(list(needed.values()), axis=0) > 1
            for fault, rows in needed.items():
                if rows.any():
                    found[kind, fault] = _explanation(valid, rows, shared, kind.column)

    pending = np.ones(len(accepted), bool)
    for cause, explanation in found.items():
        if isinstance(cause[1], Mistake) and cause[1].accepts_as and len(accepted):
            pending = ~job.run_columns(accepted.cases, cause[1].accepts_as(settings)).good
            explanation.rows += int((~pending).sum())
    codes, ids = factorize(accepted.codes)
    for place, code in enumerate(codes.to_pylist()):
        kinds = np.full(len(accepted), "")
        if code in spec.refusal_kinds:
            kinds = spec.refusal_kinds[code](accepted.cases)
        rows = pending & (ids == place)
        for name in np.unique(kinds[rows]).tolist():
            found[code, name] = _explanation(accepted, rows & (kinds == name), ~pending, job.main)
    return Outcomes(valid.table.filter(~explained)), found
