"""Searches for the smallest set of faults that reproduces the answers. `proof.py` then tests it.

Mistakes are found by a beam search, which adds one at a time. For a given set of mistakes, wrong
table values are a linear problem: `matrix @ changes = residuals`. The matrix has each symbol's
weight in each case, a change is the program's value less the right one, and a residual is the
program's answer less the predicted one.

A theory also gets credit for each pair of cases whose difference it reproduces. A fault that no
model knows often moves both answers alike, and so cannot hide a known one there.
"""

from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from operator import attrgetter

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints, Mask
from pipeline.verify.comparison import REFUSAL, are_numbers
from pipeline.verify.fault_model import LACKING, Mistake, Model, Terms, Theory

_MOST_MISTAKES = 5
_BEAM = 4
# Inferring mistakes is slower still, and so is done for fewer leaders.
_EXTENDED = 2
_MERIT = attrgetter("merit")
# What each fault takes off a theory's merit, so that the simpler of two equal theories wins.
_COST_OF_MISTAKE = 0.5
_COST_OF_WRONG_VALUE = 0.6
# Changes and answers past these sizes are not fitted.
_LARGEST_VALUE = 10**6
_LARGEST_RESIDUAL = 10**12


@dataclass(frozen=True)
class Observed:
    """The program's answers, and the rows of any pairs of cases that were both answered."""

    answers: Ints
    firsts: Ints = field(default_factory=lambda: np.zeros(0, np.intp))
    seconds: Ints = field(default_factory=lambda: np.zeros(0, np.intp))

    def with_differences(self, values: Ints) -> Ints:
        """One value, or one row of a matrix, for each case and then for each pair."""
        return np.concatenate([values, values[self.firsts] - values[self.seconds]])

    def with_both(self, flags: Mask) -> Mask:
        """One flag for each case, and then for each pair whether both of its cases have it."""
        return np.concatenate([flags, flags[self.firsts] & flags[self.seconds]])


def _refined(matrix: Ints, residuals: Ints, start: Ints) -> Ints:
    """Improve the changes in `start` one at a time, while that mends more rows than it spoils."""
    changes = start.copy()
    residuals = residuals - matrix @ changes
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


def _robust_guess(matrix: Ints, residuals: Ints) -> Ints:
    """Fit all the changes at once, for when so many values are wrong that no row has just one.

    It minimizes the absolute error, by iteratively reweighted least squares.
    """
    design = matrix.astype(float)
    weights = 1 / (1.0 + abs(matrix).sum(axis=1))
    # Keeps the system solvable when a symbol is in no row.
    ridge = 1e-9 * np.eye(design.shape[1])
    for _ in range(8):
        weighted = design.T * weights
        guess = np.linalg.solve(weighted @ design + ridge, weighted @ residuals)
        weights = 1 / np.maximum(abs(residuals - design @ guess), 0.05)
    bounded = np.clip(np.nan_to_num(guess), -_LARGEST_VALUE, _LARGEST_VALUE)
    return np.rint(bounded).astype(np.int64)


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


def _guessed_values(model: Model, terms: Terms, observed: Observed) -> list[dict[int, int]]:
    """Make guesses at a theory's `wrong_values`, the first being that there are none."""
    guesses = _fitted_values(model, terms, observed)
    lacking = _lacking(model, terms, observed.answers)
    if lacking:
        return guesses + [guess | lacking for guess in guesses]
    return guesses


def _fitted_values(model: Model, terms: Terms, observed: Observed) -> list[dict[int, int]]:
    """Make those guesses from the cases where both the answer and the prediction are numbers."""
    answers = observed.answers
    predicted = terms.predict(model.values)
    usable = observed.with_both(
        are_numbers(answers)
        & are_numbers(predicted)
        # Halved, since the least 64-bit integer has no absolute value.
        & (abs(answers // 2) < _LARGEST_RESIDUAL)
    )
    residuals = observed.with_differences(answers - predicted)[usable]
    if not len(model.values) or not residuals.any():
        return [{}]
    matrix = observed.with_differences(terms.matrix(len(model.values)))[usable]
    changes = _refined(matrix, residuals, np.zeros(len(model.values), np.int64))
    guesses = [{}, _changed_values(model, changes)]
    if (residuals != matrix @ changes).any():
        with suppress(np.linalg.LinAlgError):
            changes = _refined(matrix, residuals, _robust_guess(matrix, residuals))
            guesses.append(_changed_values(model, changes))
    return guesses


def _changed_values(model: Model, changes: Ints) -> dict[int, int]:
    """The program's value for each symbol that has a change of a believable size."""
    symbols = np.flatnonzero((changes != 0) & (abs(changes) < _LARGEST_VALUE))
    return {symbol: int(model.values[symbol] + changes[symbol]) for symbol in symbols.tolist()}


@dataclass(frozen=True)
class _Trial:
    """A theory, and how well it fits."""

    theory: Theory
    # How many answers and differences it reproduces, less the cost of its faults.
    merit: float
    is_perfect: bool


def _best_trial(
    model: Model,
    observed: Observed,
    mistakes: tuple[Mistake, ...],
    guesses: Iterable[Mapping[int, int]] | None = None,
) -> _Trial:
    """Try the mistakes with each guess at the wrong values. Without `guesses`, fit some."""
    terms = model.terms(Theory(mistakes).ways)
    trials = []
    for wrong_values in guesses or _guessed_values(model, terms, observed):
        theory = Theory(mistakes, wrong_values)
        met = observed.with_differences(terms.predict(theory.table(model)) - observed.answers) == 0
        merit = (
            met.sum() - _COST_OF_MISTAKE * len(mistakes) - _COST_OF_WRONG_VALUE * len(wrong_values)
        )
        trials.append(_Trial(theory, merit, bool(met.all())))
    return max(trials, key=_MERIT)


def _with_further_mistakes(model: Model, observed: Observed, trial: _Trial) -> _Trial:
    """Add the mistakes that the model infers, such as wrong squares, for as long as they help."""
    while not trial.is_perfect:
        theory = trial.theory
        further = model.further_mistakes(theory.ways, theory.table(model), observed.answers)
        if not further:
            break
        longer = _best_trial(model, observed, (*theory.mistakes, *further))
        if longer.merit <= trial.merit:
            break
        trial = longer
    return trial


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
        return Theory(theory.mistakes)
    return theory


def best_theory(model: Model, observed: Observed, ruled_out: Container[Mistake] = ()) -> Theory:
    """Search for a theory of high merit, adding one mistake at a time.

    The model's cases must include some that the program got right, if there are any.
    """
    known = [mistake for mistake in model.mistakes if mistake not in ruled_out]

    @cache
    def fitted(mistakes: tuple[Mistake, ...]) -> _Trial:
        """These mistakes, with the table values that fit best."""
        return _best_trial(model, observed, mistakes)

    @cache
    def extended(mistakes: tuple[Mistake, ...]) -> _Trial:
        """Likewise, with the mistakes that the model infers from what is still unexplained."""
        return _with_further_mistakes(model, observed, fitted(mistakes))

    # The trials with the latest number of mistakes, best first.
    frontier = [fitted(())]
    best = extended(())
    for depth in range(1, _MOST_MISTAKES + 1):
        # No theory of `depth` mistakes can be simpler than such a one.
        if best.is_perfect and len(best.theory.faults) <= depth:
            break
        # Two mistakes can hide each other, so every pair is tried. Then only the leaders grow.
        parents = frontier if depth <= 2 else frontier[:_BEAM]
        # Fitting values is the costly step. So rank with the right values and the best so far,
        # and fit only for the leaders.
        no_wrong_values: Mapping[int, int] = {}
        guesses = [no_wrong_values]
        if best.theory.wrong_values:
            guesses.append(best.theory.wrong_values)
        frontier = [
            _best_trial(model, observed, mistakes, guesses)
            for mistakes in _with_one_more_mistake(known, parents)
        ]
        frontier.sort(key=_MERIT, reverse=True)
        refitted = [fitted(leader.theory.mistakes) for leader in frontier[:_BEAM]]
        if not any(leader.is_perfect for leader in refitted):
            refitted += [extended(leader.theory.mistakes) for leader in frontier[:_EXTENDED]]
        # In a tie, `max` keeps the earlier and simpler theory.
        earlier = best
        best = max([earlier, *refitted, *frontier], key=_MERIT)
        if depth >= 2 and best is earlier:
            break
    theory = _without_common_error(model, best.theory, observed.answers)
    return model.narrowed(theory, observed.answers)
