"""Re-scoring the rows that differ under a theory: which of them each fault explains, and the
smallest.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from pipeline.columns.arrays import Mask, factorize, to_integers
from pipeline.columns.frames import frame_of
from pipeline.columns.text import join_texts, shortened
from pipeline.engine.job import Job, Options
from pipeline.verify.diagnosis.evidence import Outcomes
from pipeline.verify.fault_model import Mistake, Model, Theory

# A model's class with one of its theory's faults, or the error code of bad input that was accepted.
Cause = tuple[type[Model], Mistake | int] | str


@dataclass
class Explanation:
    rows: int
    # Orders the examples: those with no other fault first, then by length, then by text.
    size: tuple[bool, int, str]
    example: dict[str, Any]

    def __add__(self, other: "Explanation") -> "Explanation":
        return replace(other if other.size < self.size else self, rows=self.rows + other.rows)


def _explanation(
    outcomes: Outcomes, chosen: Mask, has_other_fault: Mask, result: str
) -> Explanation:
    cases, alone = outcomes.cases, chosen & ~has_other_fault
    rows = np.flatnonzero(alone if alone.any() else chosen)
    lengths = np.sum(
        [to_integers(pc.utf8_length(column.take(rows))) for column in cases.values()], axis=0
    )
    rows = rows[lengths == lengths.min()]
    texts = join_texts(*(column.take(rows) for column in cases.values()), separator=" ")
    first = pc.min(texts)
    row = int(rows[pc.index(texts, first).as_py()])
    example = {name: shortened(column.slice(row, 1))[0].as_py() for name, column in cases.items()}
    size = (not alone.any(), int(lengths.min()), first.as_py())
    return Explanation(int(chosen.sum()), size, example | outcomes.sides(row, result))


def explain(
    differing: Outcomes, theories: dict[type[Model], Theory], job: Job[Any], options: Options
) -> tuple[int, dict[Cause, Explanation]]:
    """How many of these rows are explained, and by what."""
    valid, accepted = differing.by_validity()
    explained, found = np.zeros(len(valid), bool), dict[Cause, Explanation]()
    for kind, theory in theories.items():
        if theory.faults and len(valid):
            answers = valid.answers(kind.column)
            predicted, mended = theory.predictions(kind(frame_of(valid.cases), options))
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
            pending = ~job.run_columns(accepted.cases, cause[1].accepts_as(options)).good
            explanation.rows += int((~pending).sum())
    codes, ids = factorize(accepted.codes)
    for place, code in enumerate(codes.to_pylist()):
        if (rows := pending & (ids == place)).any():
            found[code] = _explanation(accepted, rows, ~pending, job.main)
    return int(explained.sum()) + len(accepted), found
