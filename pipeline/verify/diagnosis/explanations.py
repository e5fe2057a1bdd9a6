"""Finds the cause of each row that differs, and the smallest example of each cause.

A valid case is explained if scoring it under the theory gives exactly the program's answer. It
counts for every fault without which that answer would be another. An invalid case that the program
accepted needs no theory: its cause is our error code.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, Mask, factorize, to_integers
from pipeline.columns.frames import frame_of
from pipeline.columns.text import join_texts, text_or_empty
from pipeline.verify.diagnosis.evidence import Outcomes
from pipeline.verify.fault_model import Fault, Mistake, Model, Theory
from pipeline.verify.spec import VerifySpec
from pipeline.wording import clipped, visible

_LONGEST_VALUE = 2000


@dataclass(frozen=True)
class ModelFault:
    """A fault in the theory of one model."""

    model: type[Model]
    fault: Fault


@dataclass(frozen=True)
class Accepted:
    """Bad input that the program accepted."""

    error_code: str
    # Such as "digits", where the spec has `refusal_kinds` for the code. Otherwise empty.
    kind: str


Cause = ModelFault | Accepted


@dataclass
class Explanation:
    """How many rows one cause explains, and the smallest. Those of two batches can be added."""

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
    """Find the smallest of these rows. Return its sort key (length, then text) and its example.

    An example has the case's columns, `expected` and `actual`.
    """
    cases = {name: text_or_empty(column.take(rows)) for name, column in outcomes.cases.items()}
    # Dots stand for nothing, as on a board.
    written = pc.replace_substring(join_texts(*cases.values()), ".", "")
    lengths = to_integers(pc.utf8_length(written))
    shortest = np.flatnonzero(lengths == lengths.min())
    texts = join_texts(*(column.take(shortest) for column in cases.values()), separator=" ")
    first = pc.min(texts)
    place = int(shortest[pc.index(texts, first).as_py()])
    example: dict[str, Any] = {
        name: clipped(visible(column[place].as_py()), _LONGEST_VALUE)
        for name, column in cases.items()
    }
    example |= outcomes.expected_and_actual(int(rows[place]), result)
    return (int(lengths.min()), first.as_py()), example


def _explanation(
    outcomes: Outcomes, chosen: Mask, has_other_fault: Mask, result: str
) -> Explanation:
    """Count the chosen rows. The example is one with no other fault, if there is any."""
    alone = chosen & ~has_other_fault
    is_mixed = not alone.any()
    candidates = np.flatnonzero(chosen if is_mixed else alone)
    size, example = smallest_case(outcomes, candidates, result)
    is_new = bool(outcomes.is_new[chosen].any())
    return Explanation(int(chosen.sum()), is_new, (is_mixed, *size), example)


def explain(
    differing: Outcomes, theories: dict[type[Model], Theory], spec: VerifySpec
) -> tuple[Outcomes, dict[Cause, Explanation]]:
    """Return the rows that nothing explains, and the explanation of each cause of the others."""
    valid, accepted = differing.by_validity()
    explained, by_fault = _explain_valid(valid, theories, spec)

    # A mistake can also let bad input through. Counting from 1 accepts one position too many.
    follows_from_mistake = np.zeros(len(accepted), bool)
    for cause, explanation in by_fault.items():
        fault = cause.fault
        if isinstance(fault, Mistake) and fault.accepts_as and len(accepted):
            settings = fault.accepts_as(spec.settings)
            follows_from_mistake = spec.job.run_columns(accepted.cases, settings).good
            explanation.rows += int(follows_from_mistake.sum())

    found = dict[Cause, Explanation](by_fault.items())
    found.update(_explain_accepted(accepted, follows_from_mistake, spec))
    return Outcomes(valid.table.filter(~explained)), found


def _explain_valid(
    valid: Outcomes, theories: dict[type[Model], Theory], spec: VerifySpec
) -> tuple[Mask, dict[ModelFault, Explanation]]:
    """Mark the wrong answers that a theory reproduces, and say which faults they need."""
    explained = np.zeros(len(valid), bool)
    found = {}
    for model, theory in theories.items():
        if not theory.faults or not len(valid):
            continue
        answers = valid.answers(model.column)
        predicted, mended = theory.predictions(model(frame_of(valid.cases), spec.settings))
        reproduced = (predicted == answers) & (answers != valid.expected(model.column))
        explained |= reproduced
        needing = {fault: reproduced & (without != answers) for fault, without in mended.items()}
        needs_several = np.sum(list(needing.values()), axis=0) > 1
        for fault, rows in needing.items():
            if rows.any():
                explanation = _explanation(valid, rows, needs_several, model.column)
                found[ModelFault(model, fault)] = explanation
    return explained, found


def _explain_accepted(
    accepted: Outcomes, is_explained: Mask, spec: VerifySpec
) -> dict[Cause, Explanation]:
    """Group the invalid cases that are not yet explained, by error code and kind."""
    found = dict[Cause, Explanation]()
    codes, code_ids = factorize(accepted.codes)
    for code_id, code in enumerate(codes.to_pylist()):
        if code in spec.refusal_kinds:
            kinds = spec.refusal_kinds[code](accepted.cases)
        else:
            kinds = np.full(len(accepted), "")
        has_code = ~is_explained & (code_ids == code_id)
        for kind in np.unique(kinds[has_code]).tolist():
            rows = has_code & (kinds == kind)
            found[Accepted(code, kind)] = _explanation(accepted, rows, is_explained, spec.job.main)
    return found
