"""Finding the smallest set of faults that reproduces some answers. It proves none of them."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from operator import attrgetter

import numpy as np

from pipeline.columns.arrays import Ints
from pipeline.verify.comparison import NO_WHOLE_NUMBER, REFUSAL
from pipeline.verify.fault_model import LACKING, Mistake, Model, Terms, Theory

_MOST_MISTAKES = 5
_BEAM = 4
_MERIT = attrgetter("merit")
_LARGEST_VALUE = 10**6
_LARGEST_RESIDUAL = 10**12


def _refined(matrix: Ints, residuals: Ints, changes: Ints) -> Ints:
    """Change one value at a time, while that mends more rows than it spoils."""
    residuals = residuals - matrix @ changes
    for _ in range(3):
        before = changes.copy()
        for symbol in np.flatnonzero(matrix[residuals != 0].any(axis=0)):
            rows = np.flatnonzero(matrix[:, symbol])
            steps, left = np.divmod(residuals[rows], matrix[rows, symbol])
            candidates, votes = np.unique(steps[left == 0], return_counts=True)
            if len(votes) and votes.max() > np.count_nonzero(residuals[rows] == 0):
                changes[symbol] += candidates[votes.argmax()]
                residuals[rows] -= candidates[votes.argmax()] * matrix[rows, symbol]
        if (changes == before).all():
            break
    return changes


def _robust_guess(matrix: Ints, residuals: Ints) -> Ints:
    """Least absolute error, for when so many values are wrong that no row has just one."""
    design = matrix.astype(float)
    weights = 1 / (1.0 + matrix.sum(axis=1))
    for _ in range(8):
        weighted = design.T * weights
        guess = np.linalg.solve(
            weighted @ design + 1e-9 * np.eye(design.shape[1]), weighted @ residuals
        )
        weights = 1 / np.maximum(abs(residuals - design @ guess), 0.05)
    return np.rint(np.clip(np.nan_to_num(guess), -_LARGEST_VALUE, _LARGEST_VALUE)).astype(np.int64)


def _lacking(model: Model, terms: Terms, answers: Ints) -> dict[int, int]:
    """The few symbols that are in no case that the program answered."""
    refused = answers == REFUSAL
    if not model.has_letters or not refused.any():
        return {}
    holds = terms.matrix(len(model.values)) != 0
    symbols = np.flatnonzero(holds[refused].any(axis=0) & ~holds[~refused].any(axis=0))
    if 2 * len(symbols) < holds.any(axis=0).sum():
        return dict.fromkeys(symbols.tolist(), LACKING)
    return {}


def _fitted(model: Model, terms: Terms, answers: Ints) -> list[dict[int, int]]:
    """Guesses at the wrong values, the first being that there are none."""
    guesses = _fitted_values(model, terms, answers)
    lacking = _lacking(model, terms, answers)
    return guesses + [guess | lacking for guess in guesses if lacking]


def _fitted_values(model: Model, terms: Terms, answers: Ints) -> list[dict[int, int]]:
    predicted = terms.predict(model.values)
    usable = (
        (answers > NO_WHOLE_NUMBER)
        & (predicted > NO_WHOLE_NUMBER)
        & (abs(answers // 2) < _LARGEST_RESIDUAL)
    )
    residuals = (answers - predicted)[usable]
    if not len(model.values) or not residuals.any():
        return [{}]
    matrix = terms.matrix(len(model.values))[usable]
    guesses = [_refined(matrix, residuals, np.zeros(len(model.values), np.int64))]
    if (residuals != matrix @ guesses[0]).any():
        with suppress(np.linalg.LinAlgError):
            guesses.append(_refined(matrix, residuals, _robust_guess(matrix, residuals)))
    changed = [
        np.flatnonzero((changes != 0) & (abs(changes) < _LARGEST_VALUE)).tolist()
        for changes in guesses
    ]
    return [{}] + [
        {symbol: int(model.values[symbol] + changes[symbol]) for symbol in symbols}
        for changes, symbols in zip(guesses, changed, strict=True)
    ]


@dataclass(frozen=True)
class _Trial:
    theory: Theory
    # The rows met, less a little for each fault, so that the simpler of two equal theories wins.
    merit: float
    is_perfect: bool


def best_theory(model: Model, answers: Ints) -> Theory:
    """The model's cases are distinct, and hold rows that the program got right as well as wrong."""

    def trial(
        mistakes: tuple[Mistake, ...], tables: Iterable[Mapping[int, int]] | None = None
    ) -> _Trial:
        """The best of these wrong values under the mistakes; by default, of fitted ones."""
        terms, trials = model.terms(Theory(mistakes).ways), []
        for values in tables or _fitted(model, terms, answers):
            theory = Theory(mistakes, values)
            right = terms.predict(theory.table(model)) == answers
            trials.append(
                _Trial(
                    theory, right.sum() - 0.5 * len(mistakes) - 0.6 * len(values), bool(right.all())
                )
            )
        return max(trials, key=_MERIT)

    fitted = cache(trial)

    @cache
    def extended(mistakes: tuple[Mistake, ...]) -> _Trial:
        """The best trial with fitted values, and with the further mistakes that the model finds."""
        best = fitted(mistakes)
        while not best.is_perfect:
            theory = best.theory
            further = model.further_mistakes(theory.ways, theory.table(model), answers)
            if not further or (longer := trial((*theory.mistakes, *further))).merit <= best.merit:
                break
            best = longer
        return best

    frontier = [fitted(())]
    best = extended(())
    for depth in range(1, _MOST_MISTAKES + 1):
        if best.is_perfect and len(best.theory.faults) <= depth:
            break
        # Two mistakes can hide each other, so every pair is tried. Past that, only the leaders
        # grow.
        grown = {
            frozenset(mistakes): mistakes
            for parent in (frontier if depth <= 2 else frontier[:_BEAM])
            for mistake in model.mistakes
            if mistake.step not in parent.theory.ways
            for mistakes in [(*parent.theory.mistakes, mistake)]
        }
        if best.theory.wrong_values:
            tables = [{}, best.theory.wrong_values]
        else:
            tables = [{}]
        frontier = sorted(
            (trial(mistakes, tables) for mistakes in grown.values()), key=_MERIT, reverse=True
        )
        # Fitting is the costly step, so only the likeliest get it.
        refitted = [fitted(leader.theory.mistakes) for leader in frontier[:_BEAM]]
        if not any(leader.is_perfect for leader in refitted):
            refitted += [extended(leader.theory.mistakes) for leader in frontier[:2]]
        earlier, best = best, max([best, *refitted, *frontier], key=_MERIT)
        if depth >= 2 and best is earlier:
            break
    return best.theory
