"""Describes what the unexplained differences have in common, without naming a cause.

A condition is a trait of a case (see `spec.py`) or its opposite. A pattern is a few conditions that
all hold for many differing cases and few agreeing ones. Patterns are found greedily: the best
one takes its rows away, and the next is sought among those that are left.

Among hundreds of conditions, some fit by chance. So each must also hold up on cases that it was not
chosen on: fresh ones, or where those cannot tell, every other case of the run.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints, Mask
from pipeline.columns.frames import frame_of
from pipeline.verify.comparison import REFUSAL, are_numbers
from pipeline.verify.diagnosis.evidence import Outcomes
from pipeline.verify.fault_model import SEVERAL
from pipeline.verify.spec import Traits, VerifySpec
from pipeline.wording import clipped, counted

_MOST_PATTERNS = 5
_MOST_CONDITIONS = 3
# How many sets of conditions the beam search keeps at each size.
_BEAM = 16
# A fault may leave an answer right by chance, so an agreeing case weighs less than a differing one.
_COST_OF_AGREEING = 0.3
# What one more condition must gain, as a share of the rows to cover.
_COST_OF_CONDITION = 0.02
# The least share of the differing rows that a pattern with conditions must cover.
_LEAST_SHARE = 0.02
# How often a search is tried again without a condition that did not hold up.
_TRIES = 6
_WRONG = ("too high", "too low", "wrong", "the right value", "{:,}, which is wrong,")
_SINCE = ("higher than before", "lower than before", "different", "what it was", "now {:,}")


@dataclass(frozen=True)
class Trials:
    """Valid cases: the unexplained ones first, and then those to set them apart from."""

    outcomes: Outcomes
    differs: Mask
    # How many fresh cases there are. They come last.
    fresh: int = 0

    @property
    def lots(self) -> Ints:
        """For each case: 0 if conditions are chosen on it, 1 if it is fresh, or else 2."""
        every_other = np.arange(len(self.differs) - self.fresh) % 2 * 2
        return np.append(every_other, np.ones(self.fresh, int))


@dataclass(frozen=True)
class Pattern:
    message: str
    # The phrases of its conditions, and the rows that it is the first to cover.
    conditions: list[str]
    covered: Outcomes

    def fits(self, spec: VerifySpec, sample: Outcomes, candidates: Outcomes) -> Mask:
        """Mark the valid candidates of which the message is true too.

        `sample` holds the cases that the conditions were made from, since some depend on those.
        """
        main = spec.job.main
        typical = self.covered.thinned()
        wording = _describe_answers(typical, main, "")
        fits = candidates.differs.copy()
        for row in np.flatnonzero(fits).tolist():
            fits[row] = _describe_answers(typical + candidates.take([row]), main, "") == wording
        if fits.any() and self.conditions:
            phrases, holds = _conditions(spec.traits(frame_of((candidates + sample).cases)))
            if not set(self.conditions) <= set(phrases):
                return np.zeros(len(candidates), bool)
            chosen = [phrases.index(condition) for condition in self.conditions]
            fits &= holds[: len(candidates), chosen].all(axis=1)
        return fits


def _conditions(traits: Traits) -> tuple[list[str], np.ndarray]:
    """Return the conditions' phrases, and a boolean matrix of cases by conditions.

    A condition that holds for all cases or for none sets nothing apart, and is left out.
    """
    masks = {having: mask for (having, _), mask in traits.items()}
    masks |= {lacking: ~mask for (_, lacking), mask in traits.items() if lacking}
    masks = {phrase: mask for phrase, mask in masks.items() if mask.any() and not mask.all()}
    return list(masks), np.array(list(masks.values()), bool).T


def _best_conditions(holds: np.ndarray, weights: np.ndarray) -> tuple[int, ...]:
    """Find by beam search the conditions (columns of `holds`) whose cases weigh the most."""
    cost = _COST_OF_CONDITION * np.count_nonzero(weights > 0)
    best: tuple[int, ...] = ()
    best_merit = weights.sum()
    beam = [best]
    for size in range(1, _MOST_CONDITIONS + 1):
        merits: dict[tuple[int, ...], float] = {}
        for chosen in beam:
            weights_within = np.where(holds[:, chosen].all(axis=1), weights, 0.0)
            merit_if_added = weights_within @ holds - cost * size
            for added in np.argsort(-merit_if_added, kind="stable")[:_BEAM].tolist():
                if added not in chosen:
                    grown = tuple(sorted((*chosen, added)))
                    # Rounded, so that float noise does not break a tie.
                    merits.setdefault(grown, round(merit_if_added[added], 6))
        beam = sorted(merits, key=lambda chosen: -merits[chosen])[:_BEAM]
        if beam and merits[beam[0]] > best_merit:
            best = beam[0]
            best_merit = merits[best]
    return best


def _describe_failures(outcomes: Outcomes, result: str, cases: str) -> str:
    """Say how the program failed to answer these cases, quoting its commonest error."""
    all_refused = (outcomes.answers(result) == REFUSAL).all()
    errors = pd.Series(outcomes.details.drop_null().to_pylist(), dtype="str")
    if errors.empty:
        how = "refused" if all_refused else "gave no whole number for"
        return f"Your program {how} {cases}"
    how = "refused" if all_refused else "failed on"
    is_always_the_same = errors.nunique() == 1 and len(errors) == len(outcomes)
    which = "the error" if is_always_the_same else "errors such as"
    return f'Your program {how} {cases}, with {which} "{clipped(errors.mode()[0], 200)}"'


def _how_wrong(ours: np.ndarray, theirs: np.ndarray, words: tuple[str, ...]) -> str:
    """The most exact words that are true of all these answers, to follow "The answer is"."""
    high, low, wrong, right, always = words
    if (theirs == theirs[0]).all():
        return always.format(theirs[0])
    if not are_numbers(ours).all():
        return wrong
    errors = theirs - ours
    if (errors > 0).all():
        direction = high
    elif (errors < 0).all():
        direction = low
    else:
        direction = wrong
    if (errors == errors[0]).all():
        return f"{abs(errors[0]):,} {direction}"
    largest = abs(ours).argmax()
    if ours[largest] != 0 and (theirs * ours[largest] == ours * theirs[largest]).all():
        return f"{Fraction(theirs[largest], ours[largest])} times {right}"
    return direction


def _describe_answers(outcomes: Outcomes, result: str, cases: str, has_past: bool = False) -> str:
    """Say what is true of all these answers. `cases` is a phrase such as "97 cases"."""
    if outcomes.has(result) and not are_numbers(outcomes.answers(result)).any():
        return _describe_failures(outcomes, result, cases)
    if not outcomes.has(result) or (outcomes.answers(result) == outcomes.earlier(result)).all():
        return f"A result other than {result} is wrong in {cases}"
    # As Python integers, whose products cannot overflow.
    ours = outcomes.earlier(result).astype(object)
    theirs = outcomes.answers(result).astype(object)
    return f"The answer is {_how_wrong(ours, theirs, _SINCE if has_past else _WRONG)} in {cases}"


def _message(
    covered: Outcomes, result: str, phrases: list[str], agreeing: int, right: str, has_past: bool
) -> str:
    """Word a pattern. `agreeing` counts the cases that meet its conditions too, and are `right`."""
    cases = counted(len(covered), "case")
    if not phrases:
        message = _describe_answers(covered, result, cases, has_past)
        if agreeing and len(covered) >= SEVERAL:
            message += "; no simple condition sets them apart"
        return message
    if agreeing == 0:
        exceptions = f"no case like them is {right}"
    elif agreeing == 1:
        exceptions = f"one more case like them is {right}"
    else:
        exceptions = f"{agreeing:,} more cases like them are {right}"
    cases += f" that {' and '.join(phrases)}"
    return f"{_describe_answers(covered, result, cases, has_past)}; {exceptions}"


def _refuted(holds: np.ndarray, chosen: tuple[int, ...], tested: pd.DataFrame) -> int | None:
    """One of the conditions that the cases which are `tested` do not bear out, if any.

    Of the cases that meet them all, several must differ, and far more than of those that fail just
    one condition. The first `lot` that has cases of both decides.
    """
    meets = holds[np.ix_(tested.index, chosen)]
    is_inside, failed = meets.all(axis=1), (~meets).sum(axis=1)
    inside = tested[is_inside].groupby("lot")["is_target"].agg(["size", "sum"])
    for place, condition in enumerate(chosen):
        beside = tested[(failed == 1) & ~meets[:, place]].groupby("lot")["is_target"]
        # One more of each kind, since a few cases cannot show that the rate is 0.
        counts = inside.assign(rate=(beside.sum() + 1) / (beside.size() + 2)).dropna()
        counts = counts[counts["size"] >= SEVERAL].head(1)
        by_chance = counts["size"] * counts["rate"]
        deviation = np.sqrt(by_chance * (1 - counts["rate"]))
        if not (counts["sum"] >= (by_chance + 3 * deviation).clip(lower=SEVERAL)).any():
            return condition
    return None


def _cover(
    holds: np.ndarray, targets: Mask, against: Mask, lots: Ints, is_counted: Mask
) -> Iterator[tuple[tuple[int, ...], Mask, Mask]]:
    """Cover the target cases with patterns that avoid the cases `against`.

    Yields each pattern's conditions, all the counted cases that meet them, and the targets that it
    is the first to cover. The last pattern may have no conditions, and take all that are left.
    """
    fewest = max(SEVERAL, _LEAST_SHARE * (targets & is_counted).sum())
    left = targets
    for number in range(1, _MOST_PATTERNS + 1):
        # One or two cases are worth an example only where there is no other.
        if (left & is_counted).sum() < (1 if number == 1 else SEVERAL):
            return
        weights = np.select([left, against], [1.0, -_COST_OF_AGREEING])[lots == 0]
        tested = pd.DataFrame({"lot": lots, "is_target": left})[(lots > 0) & (left | against)]
        allowed = holds[lots == 0]
        chosen: tuple[int, ...] = ()
        for _ in range(_TRIES if number < _MOST_PATTERNS else 0):
            best = _best_conditions(allowed, weights)
            if (refuted := _refuted(holds, best, tested)) is None:
                chosen = best
                break
            allowed[:, refuted] = False
        meets = np.asarray(holds[:, chosen].all(axis=1))
        if (meets & left & is_counted).sum() < fewest:
            chosen, meets = (), np.ones(len(holds), bool)
        yield chosen, meets & is_counted, meets & left & is_counted
        left = left & ~meets


def find_patterns(
    trials: Trials, spec: VerifySpec, right: str, has_past: bool
) -> Iterator[Pattern]:
    """Yield the patterns. `right` says what the cases that do not differ are."""
    main, cases, differs = spec.job.main, trials.outcomes, trials.differs
    is_counted = np.arange(len(cases)) < len(cases) - trials.fresh
    is_failure = differs & ~are_numbers(cases.answers(main)) & cases.has(main)
    phrases, holds = _conditions(spec.traits(frame_of(cases.cases)))
    # With no conditions at all, it still needs a row for each case.
    holds = holds.reshape(len(cases), -1)

    # Failures and wrong values get separate patterns, the larger group first. Any answer, even a
    # wrong one, speaks against a condition for failing.
    groups = [(is_failure, ~is_failure), (differs & ~is_failure, ~differs)]
    for targets, against in sorted(groups, key=lambda own: -own[0][is_counted].sum()):
        for chosen, meets, is_covered in _cover(holds, targets, against, trials.lots, is_counted):
            covered = cases.where(is_covered)
            conditions = [phrases[condition] for condition in chosen]
            exceptions = int((meets & ~differs).sum())
            message = _message(covered, main, conditions, exceptions, right, has_past)
            yield Pattern(message, conditions, covered)
