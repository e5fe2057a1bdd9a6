"""Keeps only those faults of a theory that the program's answers bear out.

A fault is proven by pairs, which `pairs.py` chooses: a case that the fault touches, and a control
that differs from it in one thing. If the fault is there, the two answers are as far apart as the
theory says, whatever else is wrong with both.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints, Mask
from pipeline.verify.comparison import NO_WHOLE_NUMBER, REFUSAL, are_numbers
from pipeline.verify.diagnosis.evidence import Outcomes
from pipeline.verify.diagnosis.experiment import Experiment, frame_of_cases
from pipeline.verify.diagnosis.pairs import SEVERAL, choose_pairs
from pipeline.verify.fault_model import Fault, Mistake, Model, Theory

# That an unknown fault happens to strike all the stored cases that bear a known one out.
_NEGLIGIBLE_CHANCE = 1e-5


def proven_by_pairs(
    theory: Theory, model: Model, sample: Outcomes, experiment: Experiment
) -> Theory:
    """Ask the program pairs of cases for each fault. `model` is of the sample's cases."""
    answers = sample.answers(model.column)
    pairs = choose_pairs(theory, model, sample, experiment)
    if pairs.empty:
        return Theory()
    has_rival = _with_rivals(model, answers, theory)
    needing_isolation = _needing_isolation(theory, model, answers)

    cases = [*pairs["case"], *pairs["control"]]
    model = model.for_cases(frame_of_cases(cases))
    is_asked = np.concatenate([np.ones(len(pairs), bool), pairs["has_control"]])
    answers = np.where(is_asked, experiment.ask(cases).answers(model.column), NO_WHOLE_NUMBER)
    votes = _votes_by_fault(theory, model, answers, pairs)
    # A false fault may spoil a true one's pairs. So the worst goes first, and the rest vote again.
    suspects = theory.faults
    while suspects := [fault for fault in suspects if _share_against(votes[fault]) > 0]:
        worst = max(suspects, key=lambda fault: _share_against(votes[fault]))
        suspects.remove(worst)
        theory = theory.without(worst)
        votes = _votes_by_fault(theory, model, answers, pairs)
    unproven = [
        fault for fault, own in votes.items() if not _is_borne_out(own, fault in needing_isolation)
    ]
    return theory.without(*unproven, *has_rival)


def _needing_isolation(theory: Theory, model: Model, answers: Ints) -> list[Fault]:
    """The faults for which only a control that they do not touch will do.

    Where an unknown fault is at work, it may be what a few cases share with such controls. That
    cannot be said of a fault that shows in most of the sample.
    """
    predicted, mended = theory.predictions(model)
    is_met = answers == predicted
    if not (are_numbers(answers) & ~is_met).any():
        return []
    return [
        fault for fault, without in mended.items() if (is_met & (answers != without)).mean() < 0.5
    ]


def _votes_by_fault(
    theory: Theory, model: Model, answers: Ints, pairs: pd.DataFrame
) -> dict[Fault, pd.DataFrame]:
    """Each fault's pairs with their votes. The model and answers hold the cases, then controls."""
    predicted, mended = theory.predictions(model)
    votes = {}
    for fault, without in mended.items():
        rows = np.flatnonzero(pairs["fault"] == fault)
        both = np.array([rows, rows + len(pairs)])
        own = _votes(answers[both], predicted[both], without[both], theory.is_refusal(fault))
        votes[fault] = own.set_index(rows).join(pairs[["trial", "needed"]])
    return votes


@dataclass(frozen=True)
class _Side:
    """The cases of some pairs, or their controls."""

    answers: Ints
    # The theory's answers, with the fault and without it.
    predicted: Ints
    without: Ints

    @property
    def is_answered(self) -> Mask:
        return are_numbers(self.answers)

    @property
    def is_touched(self) -> Mask:
        return self.predicted != self.without

    @property
    def is_met(self) -> Mask:
        return self.answers == self.predicted

    @property
    def seems_absent(self) -> Mask:
        return self.answers == self.without


def _votes(answers: Ints, predicted: Ints, without: Ints, is_refusal: bool) -> pd.DataFrame:
    """Say what each pair shows. Each array has a row for the cases and one for the controls.

    isolates      The fault touches the case, and not the control.
    is_exact      Both answers are as predicted.
    is_for        They are, or the pair isolates the fault and both are off by the same amount.
    is_missed     The case is answered, but not as predicted.
    is_against    It is missed, and is as it would be without the fault, or its control is answered.
    is_off_alike  The control is off in the same way, which only another fault can explain.
    """
    case, control = (_Side(*rows) for rows in zip(answers, predicted, without, strict=True))
    must_be_refused = case.predicted == REFUSAL

    isolates = case.is_touched & ~control.is_touched
    is_missed = case.is_touched & case.is_answered & ~case.is_met
    is_exact = case.is_touched & case.is_met & control.is_met & control.is_answered
    if not is_refusal:
        # A refusal may have any cause, so it confirms nothing about scoring.
        is_exact &= case.is_answered

    are_comparable = case.is_answered & control.is_answered & ~must_be_refused
    has_same_error = case.answers - case.predicted == control.answers - control.predicted
    has_same_factor = case.answers * control.predicted == control.answers * case.predicted
    has_same_answer = case.answers == control.answers
    is_alike = are_comparable & (has_same_error | has_same_factor | has_same_answer)
    return pd.DataFrame(
        {
            "isolates": isolates,
            "is_exact": is_exact,
            "is_for": is_exact | (isolates & are_comparable & has_same_error),
            "is_missed": is_missed,
            "is_against": is_missed & (case.seems_absent | must_be_refused | control.is_answered),
            "is_off_alike": is_alike & ~control.is_met & ~control.seems_absent,
        }
    )


def _share_against(votes: pd.DataFrame) -> float:
    """The share of one fault's cases that speak against it, and that no control excuses."""
    cases = votes.groupby("trial")[["is_against", "is_off_alike"]].any()
    return float((cases["is_against"] & ~cases["is_off_alike"]).sum() / max(len(cases), 1))


def _is_borne_out(votes: pd.DataFrame, needs_isolation: bool) -> bool:
    """Whether several of one fault's pairs are for it."""
    usable = votes["isolates"] | (not needs_isolation)
    # An error that both answers share is an unknown fault's only if it never sets them apart.
    is_unsteady = (usable & votes["is_missed"] & ~votes["is_for"]).any()
    is_for = usable & votes["is_exact" if is_unsteady else "is_for"]
    # The nearest control decides, since a further one may have lost the true cause too.
    is_for &= is_for.groupby(votes["trial"]).transform("first")
    cases = votes.loc[is_for, "trial"].nunique()
    return bool(is_for.sum() >= SEVERAL and cases >= votes["needed"].max())


def proven_by_stored_answers(theory: Theory, model: Model, answers: Ints) -> Theory:
    """Judge the faults by the answers at hand, where no pairs can be asked."""
    if _is_overfitted(model, theory, theory.predict(model) == answers):
        theory = Theory(theory.mistakes)
    needed = 1 if model.is_table else SEVERAL
    while theory.faults:
        predicted, mended = theory.predictions(model)
        unproven = [
            fault
            for fault, without in mended.items()
            if not _is_supported(answers, predicted, without, theory.is_refusal(fault), needed)
        ]
        if not unproven:
            break
        # The others are judged again, since they may have leant on these.
        theory = theory.without(*unproven)
    return theory.without(*_with_rivals(model, answers, theory))


def _is_supported(
    answers: Ints, predicted: Ints, without: Ints, is_refusal: bool, needed: int
) -> bool:
    """Whether enough of the cases that a fault touches bear it out, and none speaks against it."""
    is_touched = predicted != without
    is_met = answers == predicted
    is_missed = ~is_met & are_numbers(answers)
    if (is_touched & is_missed & ((answers == without) | (predicted == REFUSAL))).any():
        return False
    # Where other cases are refused for no known reason, one more refusal shows nothing.
    if not is_refusal or ((answers == REFUSAL) & ~is_met).any():
        is_met &= are_numbers(answers)
    hits, misses = (is_touched & is_met).sum(), (is_touched & is_missed).sum()
    # An unknown fault shows in the cases that this one does not touch.
    spoilt_share = (~is_touched & is_missed).sum() / max((~is_touched).sum(), 1)
    if not spoilt_share:
        return bool(hits >= needed and misses == 0)
    return bool(hits >= SEVERAL * max(misses, 2) and spoilt_share**hits < _NEGLIGIBLE_CHANCE)


def _is_overfitted(model: Model, theory: Theory, is_met: Mask) -> bool:
    """Whether there are hardly more cases than wrong values, so that any answers could be met."""
    if model.is_table or not theory.wrong_values:
        return False
    weights = model.terms(theory.ways).matrix(len(model.values))[is_met]
    cases = weights[:, list(theory.wrong_values)].any(axis=1).sum()
    return bool(cases < len(theory.wrong_values) + 2)


def _with_rivals(model: Model, answers: Ints, theory: Theory) -> list[Fault]:
    """The faults that no answered case tells apart from some other fault."""
    is_answered = are_numbers(answers) | (answers == theory.predict(model))
    return [fault for fault in theory.faults if _has_rival(model, theory, fault, is_answered)]


def _has_rival(model: Model, theory: Theory, fault: Fault, is_answered: Mask) -> bool:
    if isinstance(fault, Mistake):
        if fault not in model.mistakes:
            return False
        predicted = theory.predict(model)[is_answered]
        others = theory.without(fault)
        return any(
            np.array_equal(others.with_mistake(rival).predict(model)[is_answered], predicted)
            for rival in model.mistakes
            if rival.kind != fault.kind and rival.step not in others.ways
        )
    matrix = model.terms(theory.ways).matrix(len(model.values))[is_answered]
    weights = matrix[:, fault]
    if not weights.any():
        return False
    # Two symbols cannot be told apart if their weights are proportional in every case, as when
    # Q and U only come together. Cross-multiplying with one case tests that without dividing.
    row = int(np.flatnonzero(weights)[0])
    is_proportional = (matrix * weights[row] == np.outer(weights, matrix[row])).all(axis=0)
    return bool((is_proportional & (matrix[row] != 0)).sum() > 1)
