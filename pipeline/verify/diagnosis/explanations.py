"""Finds the cause of each row that differs, and the smallest example of each cause.

A valid case is explained if scoring it under the theory gives exactly the program's answer. It
counts for every fault without which that answer would be another. A fault that is new since a
baseline explains just those of its cases that moved, whatever else is wrong with them. An invalid
case that the program accepted needs no theory: its cause is our error code.
"""

from collections.abc import Set
from dataclasses import dataclass, replace

import numpy as np

from pipeline.columns.arrays import Mask, factorize, to_mask
from pipeline.columns.frames import frame_of
from pipeline.verify.comparison import REFUSAL, are_numbers
from pipeline.verify.diagnosis.evidence import Outcomes
from pipeline.verify.fault_model import Fault, Mistake, Model, Theory
from pipeline.verify.spec import VerifySpec

Theories = dict[type[Model], Theory]

# How clearly a case shows a fault, the clearest first.
_ALONE, _WITH_KNOWN_FAULT, _WITH_UNKNOWN_FAULT, _NOT_AT_ALL = range(4)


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
    # Whether it came after the baseline, and whether any of its rows fails the run.
    is_new: bool
    fails: bool
    # Orders the examples: the clearest first, then by length, then by text.
    rank: tuple[int, int, str]
    example: Outcomes

    def __add__(self, other: "Explanation") -> "Explanation":
        first = min(self, other, key=lambda own: own.rank)
        return replace(
            first,
            rows=self.rows + other.rows,
            is_new=self.is_new or other.is_new,
            fails=self.fails or other.fails,
        )


def _explanation(outcomes: Outcomes, clarity: np.ndarray, *, is_new: bool) -> Explanation:
    """Count the rows that a cause explains. Its example is the smallest of the clearest."""
    clearest = outcomes.where(clarity == clarity.min())
    example = clearest.take([clearest.smallest()])
    return Explanation(
        rows=int((clarity <= _WITH_KNOWN_FAULT).sum()),
        is_new=is_new,
        fails=is_new and bool(outcomes.fails[clarity < _NOT_AT_ALL].any()),
        rank=(int(clarity.min()), int(example.sizes()[0]), " ".join(example.case(0).values())),
        example=example,
    )


def explain(
    differing: Outcomes, theories: Theories, new: Set[ModelFault], spec: VerifySpec
) -> tuple[Outcomes, dict[Cause, Explanation]]:
    """Return the rows that nothing explains, and the explanation of each cause of the others."""
    valid, accepted = differing.by_validity()
    explained, clarities = _explain_valid(valid, theories, spec, new)
    found = dict[Cause, Explanation]()

    # A mistake can also let bad input through. Counting from 1 accepts one position too many.
    follows_from_mistake = np.zeros(len(accepted), bool)
    for cause, clarity in clarities.items():
        if clarity.min() == _NOT_AT_ALL:
            continue
        found[cause] = _explanation(valid, clarity, is_new=cause in new)
        fault = cause.fault
        if isinstance(fault, Mistake) and fault.accepts_as and len(accepted):
            settings = fault.accepts_as(spec.settings)
            follows_from_mistake = spec.job.run_columns(accepted.cases, settings).good
            found[cause].rows += int(follows_from_mistake.sum())

    for acceptance, rows in _acceptances(accepted, spec).items():
        rows &= ~follows_from_mistake
        if rows.any():
            is_new = rows & (accepted.earlier(spec.job.main) == REFUSAL)
            clarity = np.select([is_new, rows], [_ALONE, _WITH_KNOWN_FAULT], _NOT_AT_ALL)
            found[acceptance] = _explanation(accepted, clarity, is_new=bool(is_new.any()))
    return valid.where(~explained), found


def is_explained(
    valid: Outcomes, theories: Theories, new: Set[ModelFault], spec: VerifySpec
) -> Mask:
    """Mark the wrong answers that a theory accounts for."""
    return _explain_valid(valid, theories, spec, new)[0]


def shows_cause(
    cause: Cause, theories: Theories, spec: VerifySpec, example: Outcomes, candidates: Outcomes
) -> Mask:
    """Mark the candidates that show a cause as clearly as its example does."""
    if isinstance(cause, Accepted):
        is_accepted = candidates.differs & to_mask(candidates.details.is_null())
        return is_accepted & _acceptances(candidates, spec).get(cause, False)
    clarity = _explain_valid(example + candidates, theories, spec, set())[1][cause]
    return clarity[1:] <= clarity[0]


def _explain_valid(
    valid: Outcomes, theories: Theories, spec: VerifySpec, new: Set[ModelFault]
) -> tuple[Mask, dict[ModelFault, np.ndarray]]:
    """Mark the wrong answers that a theory reproduces, and how clearly each shows each fault."""
    explained = np.zeros(len(valid), bool)
    clarities = {}
    for model, theory in theories.items():
        if not theory.faults or not len(valid):
            continue
        answers = valid.answers(model.column)
        predicted, fixed = theory.predictions(model(frame_of(valid.cases), spec.settings))
        is_wrong = answers != valid.expected(model.column)
        is_reproduced = is_wrong & (predicted == answers)
        explained |= is_reproduced
        touched = {fault: predicted != without for fault, without in fixed.items()}
        has_several = np.sum(list(touched.values()), axis=0) > 1
        clarity = np.select(
            [is_reproduced & ~has_several, is_reproduced, is_wrong & are_numbers(answers)],
            [_ALONE, _WITH_KNOWN_FAULT, _WITH_UNKNOWN_FAULT],
            _NOT_AT_ALL,
        )
        for fault, is_touched in touched.items():
            cause, own = ModelFault(model, fault), clarity
            if cause in new:
                is_touched, own = is_touched & valid.is_moved, clarity.clip(max=_WITH_KNOWN_FAULT)
                explained |= is_touched
            clarities[cause] = np.where(is_touched, own, _NOT_AT_ALL)
    return explained, clarities


def _acceptances(outcomes: Outcomes, spec: VerifySpec) -> dict[Accepted, Mask]:
    """Group the invalid cases by error code and kind."""
    groups = {}
    codes, code_ids = factorize(outcomes.codes.fill_null(""))
    for code_id, code in enumerate(codes.to_pylist()):
        if code in spec.refusal_kinds:
            kinds = spec.refusal_kinds[code](outcomes.cases)
        else:
            kinds = np.full(len(outcomes), "")
        has_code = code_ids == code_id
        for kind in np.unique(kinds[has_code]).tolist():
            groups[Accepted(code, kind)] = has_code & (kinds == kind)
    return groups
