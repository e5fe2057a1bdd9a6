"""Tells which faults are new since a baseline, from how each case's answer moved.

A fault is new if the answers moved by just what it adds or takes away. Old faults are in both
answers, and so cancel out, whether or not they have a name.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pipeline.columns.arrays import Ints, Mask
from pipeline.verify.comparison import REFUSAL, are_numbers
from pipeline.verify.diagnosis.evidence import Outcomes
from pipeline.verify.diagnosis.search import fitted_changes
from pipeline.verify.fault_model import SEVERAL, Fault, Model, Theory

# What a case weighs against a fault's being new, if it did not move. Where the theory does not
# reproduce its answer, an unknown fault may have kept it still.
_IF_REPRODUCED, _IF_NOT = 10, 0.2
# Faults may share their cases, which then fit only once the others are known.
_PASSES = 3
# Up to this share of a fault's cases may speak against it by chance.
_BY_CHANCE = 1 / 8


@dataclass(frozen=True)
class _Shifts:
    now: Ints
    before: Ints
    # The cases that broke or changed.
    is_moved: Mask
    is_seen: Mask
    was_right: Mask
    weights: np.ndarray

    def fit(self, later: Ints, earlier: Ints) -> Mask:
        """The cases that moved as these two predictions do."""
        is_newly_refused = (self.now == REFUSAL) & (self.before != REFUSAL)
        return np.select(
            [later == earlier, later == REFUSAL],
            [~self.is_moved, is_newly_refused],
            self.now - self.before == later - earlier,
        )


def new_faults(theory: Theory, model: Model, sample: Outcomes) -> tuple[Theory, list[Fault]]:
    """The theory with any fault that only the shifts show, and its faults that are new."""
    now, predicted = sample.answers(model.column), theory.predict(model)
    weights = np.where(now == predicted, _IF_REPRODUCED, _IF_NOT) * are_numbers(now)
    before, was_right = sample.earlier(model.column), sample.was_right(model.column)
    shifts = _Shifts(now, before, sample.is_moved, sample.is_seen, was_right, weights)
    new = list[Fault]()
    for _ in range(_PASSES if shifts.is_moved.any() else 0):
        earlier, fixed = theory.without(*new).predictions(model)
        fitted = shifts.fit(predicted, earlier)
        for fault, without in fixed.items():
            fits = shifts.fit(predicted, without)
            is_shown = (earlier != without) & (shifts.is_moved | (weights > 0))
            gain = (fits & ~fitted).sum() - weights[fitted & ~fits].sum()
            if gain > _IF_NOT / 2 * (is_shown & ~fits).sum() or not is_shown.any():
                new.append(fault)
    # A fault is new, or has spread, if cases that it spoils were right.
    earlier, fixed = theory.without(*new).predictions(model)
    is_spoilt = was_right & (now == predicted)
    evidence = np.select([earlier == before, is_spoilt], [-_BY_CHANCE, 1], -1 / 20)
    for fault, without in fixed.items():
        if evidence[earlier != without].sum() > 0:
            new.append(fault)

    is_open = shifts.is_moved & (predicted == theory.without(*new).predict(model))
    suspects = _suspects(theory, new, model, shifts, is_open)
    likeliest = max(suspects, key=lambda own: _share(own[2], is_open, shifts), default=None)
    if likeliest and _share(likeliest[2], is_open, shifts) > 0.8:
        fault, theory, _ = likeliest
        new.append(fault)
    for _ in range(_PASSES):
        for fault in tuple(new):
            if corrected := _with_old_form(fault, theory, new, model, shifts):
                theory = corrected
                new.remove(fault)
    return theory, new


def _with_old_form(
    fault: Fault, theory: Theory, new: list[Fault], model: Model, shifts: _Shifts
) -> Theory | None:
    """The theory with a form of this fault that the earlier answers already show, if any."""
    predicted = theory.predict(model)
    fits_without = theory.without(*new).predict(model) == shifts.before
    # A new fault may hide what tells two forms of an old one apart.
    for form in (theory, *map(theory.without(fault).with_fault, model.alike(fault))):
        fits_with = form.without(*set(new) - {fault}).predict(model) == shifts.before
        gains = (fits_with & ~fits_without & (predicted == shifts.now)).sum()
        losses = (fits_without & ~fits_with & shifts.is_seen).sum()
        if gains * _BY_CHANCE > losses and (form.predict(model) == predicted).all():
            return form
    return None


def _suspects(
    theory: Theory, new: list[Fault], model: Model, shifts: _Shifts, is_open: Mask
) -> Iterator[tuple[Fault, Theory, Mask]]:
    """Faults that may be behind the open shifts, each with its theory and the cases it touches.

    One of the theory's may have had another wrong value before. Any other must fit most shifts.
    """
    if is_open.sum() < SEVERAL:
        return
    predicted, fixed = theory.predictions(model, theory.without(*new).faults)
    for fault, without in fixed.items():
        yield fault, theory, predicted != without

    taken = {*theory.ways, *theory.measured}
    suspects: dict[Fault, Theory] = {
        own: theory.with_fault(own) for own in model.mistakes if own.step not in taken
    }
    rows = are_numbers(shifts.now) & are_numbers(shifts.before) & (is_open | ~shifts.is_moved)
    matrix = model.terms(theory.ways).matrix(len(model.values))[rows]
    changes = fitted_changes(model, matrix, (shifts.now - shifts.before)[rows], theory)
    # Only a case that was right tells that a value went wrong, and was not fixed.
    was_right = shifts.was_right[rows]
    for symbol, value in changes.items():
        if symbol not in theory.wrong_values and matrix[was_right, symbol].any():
            suspects[symbol] = theory.with_fault(symbol, value)
    for fault, later in suspects.items():
        with_it = later.predict(model)
        if shifts.fit(with_it, predicted)[is_open].mean() > 0.8:
            yield fault, later, with_it != predicted


def _share(is_touched: Mask, is_open: Mask, shifts: _Shifts) -> float:
    """How nearly the cases that a fault touches are just those that moved."""
    against = shifts.weights[is_touched & ~shifts.is_moved].sum()
    return float((is_touched & is_open).sum() / (is_open.sum() + against))
