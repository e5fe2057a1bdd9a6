"""Keeps only those fitted faults of a theory that the program's answers bear out.

A fault touches a case if the theory would predict another answer without it. The answer is then as
predicted (a hit), or as if the fault were absent, or neither (a miss).
"""

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints, Mask
from pipeline.verify.comparison import REFUSAL, are_numbers
from pipeline.verify.fault_model import SEVERAL, Fault, Mistake, Model, Theory, entry_of


def proven(theory: Theory, model: Model, answers: Ints) -> Theory:
    """Drop the faults that fail, until all that are left pass together."""
    if _is_overfitted(model, theory, theory.predict(model) == answers):
        theory = theory.without(*set(theory.unmeasured) - set(theory.mistakes))
    needed, refuted = 1 if model.is_table else SEVERAL, set[Fault]()
    while theory.unmeasured:
        predicted, fixed = theory.predictions(model, theory.unmeasured)
        support = {
            fault: _support(answers, predicted, without, theory.is_refusal(fault), needed)
            for fault, without in fixed.items()
        }
        # A false fault may spoil a true one's cases. So only the worst goes at a time.
        worst = min(support, key=support.__getitem__)
        if support[worst] >= 1:
            break
        theory = theory.without(worst)
        refuted.add(worst)
        # Another way to make that mistake may be the true one.
        if untried := [own for own in model.alike(worst) if own not in refuted]:
            theory = theory.with_fault(untried[0])
    unclear = [fault for fault in theory.unmeasured if _has_rival(model, theory, fault, answers)]
    return theory.without(*unclear)


def contradicted(theory: Theory, model: Model, answers: Ints) -> list[Fault]:
    """The measured faults that many answers do without. An unknown fault misled their probes."""
    is_met = theory.predict(model) == answers
    read = [fault for fault in theory.faults if entry_of(fault) in theory.measured]
    if is_met.mean() <= 1 / 20:
        # Then only a refusal can be checked, since any answer speaks against it.
        read = list(filter(theory.is_refusal, read))
    if is_met.all() or not read:
        return []
    predicted, fixed = theory.predictions(model, read)
    misread = []
    for fault, without in fixed.items():
        is_touched = predicted != without
        hits = (is_met & is_touched).sum()
        is_seldom_met = is_touched.sum() * is_met.mean() >= 8 * hits + SEVERAL
        tolerated = 0 if theory.is_refusal(fault) else hits / 8
        if is_seldom_met or _is_absent(answers, predicted, without).sum() > tolerated:
            misread.append(fault)
    return misread


def _usual(values: Ints) -> pd.Index:
    """Those that come too often for chance."""
    counts = pd.Series(values).value_counts()
    return counts.index[(counts >= SEVERAL) & (counts > len(values) / 10)]


def _is_absent(answers: Ints, predicted: Ints, without: Ints) -> Mask:
    """The cases that a fault touches, and that were answered as if it were not there.

    An error that is usual in other cases may have cancelled it.
    """
    is_touched, is_answered = predicted != without, are_numbers(answers)
    errors = answers - predicted
    is_cancelled = np.isin(errors, _usual(errors[is_answered & ~is_touched]))
    return (
        is_touched & is_answered & ((answers == without) & ~is_cancelled | (predicted == REFUSAL))
    )


def _support(answers: Ints, predicted: Ints, without: Ints, is_refusal: bool, needed: int) -> float:
    """How many hits a fault has, as a share of those that it needs."""
    is_touched, is_met = predicted != without, answers == predicted
    is_missed = ~is_met & are_numbers(answers)
    is_absent = _is_absent(answers, predicted, without)
    # Where other cases are refused for no known reason, or get one answer, that shows nothing.
    unexplained = answers[~is_met & ~is_touched]
    is_telling = ~np.isin(answers, _usual(unexplained))
    if not is_refusal or REFUSAL in unexplained:
        is_telling &= are_numbers(answers)
    is_hit = is_touched & is_met & is_telling
    if not is_missed.any():
        return float(is_hit.sum() / needed)

    # An unknown fault is at work. One that adds a fixed amount may pass for this one.
    effects = pd.Series(predicted - without)
    is_other = is_touched & ~effects.isin(effects[is_hit].mode()[:1]).to_numpy()
    if (is_other & is_missed).sum() > 8 * (is_other & is_hit).sum() + SEVERAL:
        return 0
    # Nor is it borne out if it seldom holds, where it raises an answer or where it lowers one.
    is_tried = is_touched & is_telling & (predicted != REFUSAL)
    sides = pd.Series(is_hit[is_tried]).groupby((predicted > without)[is_tried])
    if ((sides.size() > 20 * SEVERAL) & (sides.mean() < 1 / 20)).any():
        return 0
    # Its cases may be too high, or too low, as often as the others are.
    misses = pd.DataFrame({"high": answers > predicted, "low": answers < predicted})[is_missed]
    is_own, others = is_touched[is_missed], max(are_numbers(answers[~is_touched]).sum(), 1)
    odd = (misses[is_own].sum() - misses[~is_own].sum() / others * is_touched.sum()).clip(lower=0)
    return float(is_hit.sum() / max(2 * needed + odd.sum(), 20 * is_absent.sum()))


def _is_overfitted(model: Model, theory: Theory, is_met: Mask) -> bool:
    """Whether there are hardly more cases than wrong values, so that any answers could be met."""
    if model.is_table or not theory.wrong_values:
        return False
    weights = model.terms(theory.ways).matrix(len(model.values))[is_met]
    cases = weights[:, list(theory.wrong_values)].any(axis=1).sum()
    return bool(cases < len(theory.wrong_values) + 2)


def _has_rival(model: Model, theory: Theory, fault: Fault, answers: Ints) -> bool:
    """Whether no answered case tells the fault apart from some other fault."""
    is_met = answers == theory.predict(model)
    is_answered = are_numbers(answers) | is_met
    if isinstance(fault, Mistake):
        if fault not in model.mistakes:
            return False
        predicted = theory.predict(model)[is_answered]
        others = theory.without(fault)
        return any(
            np.array_equal(others.with_fault(rival).predict(model)[is_answered], predicted)
            for rival in model.mistakes
            if rival.kind != fault.kind and rival.step not in others.ways
        )
    # An answer that the theory does not reproduce tells no two values apart.
    matrix = model.terms(theory.ways).matrix(len(model.values))[is_met]
    weights = matrix[:, fault]
    if not weights.any():
        return False
    # Two symbols cannot be told apart if their weights are proportional in every case, as when
    # Q and U only come together. Cross-multiplying with one case tests that without dividing.
    row = int(np.flatnonzero(weights)[0])
    telling = (matrix * weights[row] != np.outer(weights, matrix[row])).sum(axis=0)
    # Beside an unknown fault, a case or two may be reproduced by chance.
    is_proportional = telling < (1 if is_met[is_answered].all() else SEVERAL)
    return bool((is_proportional & (matrix[row] != 0)).sum() > 1)
