"""Searches for the smallest set of faults that reproduces the answers. `proof.py` then tests it.

Mistakes are found by a beam search, which adds one at a time to what was measured. Table values
that were not measured are a linear problem: `matrix @ changes = residuals`. The matrix has each
symbol's weight in each case, a change is the program's value less the right one, and a residual is
the program's answer less the predicted one.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints
from pipeline.verify.comparison import REFUSAL, are_numbers
from pipeline.verify.fault_model import LACKING, Mistake, Model, Terms, Theory

_MOST_MISTAKES = 5
_BEAM = 4
_MERIT = attrgetter("merit")
# What each fault takes off a theory's merit, so that the simpler of two equal theories wins.
_COST_OF_MISTAKE = 0.5
_COST_OF_WRONG_VALUE = 0.6
# Changes and answers past these sizes are not fitted.
_LARGEST_VALUE = 10**6
_LARGEST_RESIDUAL = 10**12


def _refined(matrix: Ints, residuals: Ints) -> Ints:
    """Change one symbol at a time, while that fixes more rows than it spoils."""
    changes = np.zeros(matrix.shape[1], np.int64)
    residuals = residuals.copy()
    for _ in range(3):
        before = changes.copy()
        symbols_in_wrong_rows = np.flatnonzero(matrix[residuals != 0].any(axis=0))
        for symbol in symbols_in_wrong_rows:
            rows = np.flatnonzero(matrix[:, symbol])
            weights = matrix[rows, symbol]
            # Each row votes for the whole step that would make it right.
            steps, remainders = np.divmod(residuals[rows], weights)
            candidates, votes = np.unique(steps[remainders == 0], return_counts=True)
            if len(votes) and votes.max() > np.count_nonzero(residuals[rows] == 0):
                step = candidates[votes.argmax()]
                changes[symbol] += step
                residuals[rows] -= step * weights
        if (changes == before).all():
            break
    return changes


def _lacking(model: Model, terms: Terms, answers: Ints) -> dict[int, int]:
    """Guess the letters that the program's table lacks: those that are only in refused cases.

    If that is half of the letters or more, the refusals have some other cause.
    """
    refused = answers == REFUSAL
    if not model.has_letters or not refused.any():
        return {}
    holds = terms.matrix(len(model.values)) != 0
    symbols = np.flatnonzero(holds[refused].any(axis=0) & ~holds[~refused].any(axis=0))
    if 2 * len(symbols) < holds.any(axis=0).sum():
        return dict.fromkeys(symbols.tolist(), LACKING)
    return {}


def fitted_changes(model: Model, matrix: Ints, residuals: Ints, theory: Theory) -> dict[int, int]:
    """The value of each unmeasured symbol that would be changed to fit these residuals."""
    is_open = ~np.isin(
        np.arange(len(model.values)), [own for own in theory.measured if isinstance(own, int)]
    )
    changes = _refined(matrix * is_open, residuals)
    symbols = np.flatnonzero((changes != 0) & (abs(changes) < _LARGEST_VALUE))
    table = theory.table(model)
    return {symbol: int(table[symbol] + changes[symbol]) for symbol in symbols.tolist()}


def _guessed_values(
    model: Model, terms: Terms, answers: Ints, tables: Theory
) -> list[Mapping[int, int]]:
    """Make guesses at a theory's `wrong_values`, the first being that all were measured."""
    guesses = [tables.wrong_values]
    if tables.measured.issuperset(range(len(model.values))):
        return guesses
    predicted = terms.predict(tables.table(model))
    # Halved, since the least 64-bit integer has no absolute value.
    is_usable = (
        are_numbers(answers) & are_numbers(predicted) & (abs(answers // 2) < _LARGEST_RESIDUAL)
    )
    residuals = (answers - predicted)[is_usable]
    matrix = terms.matrix(len(model.values))[is_usable]
    guesses.append({**tables.wrong_values, **fitted_changes(model, matrix, residuals, tables)})
    if lacking := _lacking(model, terms, answers):
        guesses += [{**guess, **lacking} for guess in guesses]
    return guesses


@dataclass(frozen=True)
class _Trial:
    """A theory, and how well it fits."""

    theory: Theory
    # How many answers it reproduces, less the cost of its faults.
    merit: float
    is_perfect: bool


def _best_trial(
    model: Model, answers: Ints, start: Theory, guesses: Iterable[Mapping[int, int]] = ()
) -> _Trial:
    """Try a theory's mistakes with each guess at the wrong values. Without `guesses`, fit some."""
    terms = model.terms(start.ways)
    trials = []
    for wrong_values in guesses or _guessed_values(model, terms, answers, start):
        theory = replace(start, wrong_values=wrong_values)
        met = terms.predict(theory.table(model)) == answers
        cost = _COST_OF_MISTAKE * len(theory.mistakes) + _COST_OF_WRONG_VALUE * len(wrong_values)
        trials.append(_Trial(theory, met.sum() - cost, bool(met.all())))
    return max(trials, key=_MERIT)


def _with_one_more_mistake(
    known: list[Mistake], parents: list[_Trial]
) -> list[tuple[Mistake, ...]]:
    """Every distinct set made of a parent's mistakes and one in another step of the rules."""
    grown = {}
    for parent in parents:
        for mistake in known:
            if mistake.step not in parent.theory.ways:
                mistakes = (*parent.theory.mistakes, mistake)
                grown[frozenset(mistakes)] = mistakes
    return list(grown.values())


def _without_common_error(model: Model, theory: Theory, answers: Ints) -> Theory:
    """Drop the wrong values if most values are wrong, and one other cause may be behind them.

    It may if they are off by one factor or one amount, or if most answers are still unexplained.
    """
    if len(theory.wrong_values) <= max(len(model.values) / 2, 1):
        return theory
    theirs = pd.Series(list(theory.wrong_values.values()), dtype="int64")
    ours = model.values[list(theory.wrong_values)]
    same_amount = (theirs - ours).value_counts()
    same_factor = (theirs / ours).value_counts()
    most_alike = max([*same_amount, *same_factor], default=0)
    is_missed = are_numbers(answers) & (answers != theory.predict(model))
    if most_alike > len(model.values) / 2 or is_missed.mean() > 0.5:
        return theory.without(*set(theory.unmeasured) - set(theory.mistakes))
    return theory


def _searched(model: Model, answers: Ints, start: Theory) -> _Trial:
    """Add one known mistake at a time to `start`."""
    known = [mistake for mistake in model.mistakes if mistake.step not in start.measured]
    best = _best_trial(model, answers, start)
    # The trials with the latest number of mistakes, best first.
    frontier = [best]
    for depth in range(1, _MOST_MISTAKES + 1):
        # No theory of `depth` mistakes can be simpler than such a one.
        if best.is_perfect and len(best.theory.faults) - len(start.faults) <= depth:
            break
        # Two mistakes can hide each other, so every pair is tried. Then only the leaders grow.
        parents = frontier if depth <= 2 else frontier[:_BEAM]
        # Fitting values is the costly step, so it is done only for the leaders.
        guesses = [start.wrong_values]
        if best.theory.wrong_values != start.wrong_values:
            guesses.append(best.theory.wrong_values)
        grown = (replace(start, mistakes=own) for own in _with_one_more_mistake(known, parents))
        frontier = [_best_trial(model, answers, theory, guesses) for theory in grown]
        frontier.sort(key=_MERIT, reverse=True)
        leaders = (replace(start, mistakes=own.theory.mistakes) for own in frontier[:_BEAM])
        refitted = [_best_trial(model, answers, theory) for theory in leaders]
        # In a tie, `max` keeps the earlier and simpler theory.
        earlier = best
        best = max([earlier, *refitted, *frontier], key=_MERIT)
        if depth >= 2 and best is earlier:
            break
    return best


def best_theory(model: Model, answers: Ints, tables: Theory) -> Theory:
    """Search for a theory of high merit that has the measured `tables`.

    The model's cases must include some that the program got right, if there are any.
    """
    best = _searched(model, answers, tables)
    if further := model.further_mistakes(best.theory, answers):
        tables = replace(tables, mistakes=(*tables.mistakes, *further))
        best = max(best, _searched(model, answers, tables), key=_MERIT)
    return _without_common_error(model, best.theory, answers)
