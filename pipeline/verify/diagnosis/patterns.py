"""What the differences that no known fault explains have in common.

It describes, and names no cause.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.frames import frame_of
from pipeline.verify.comparison import NO_WHOLE_NUMBER, REFUSAL
from pipeline.verify.diagnosis.evidence import Outcomes
from pipeline.verify.diagnosis.explanations import smallest_case
from pipeline.verify.spec import Traits, VerifySpec, at_least
from pipeline.wording import clipped

_MOST_PATTERNS = 5
_MOST_CONDITIONS = 3
_BEAM = 16
# A fault may leave an answer right by chance, so an agreeing case weighs less than a differing one.
_COST_OF_AGREEING = 0.3
# As shares of the differing rows: what a condition must earn, and the least that a later pattern
# covers.
_COST_OF_CONDITION = 0.02
_LEAST_SHARE = 0.02
# Fewer cases than this share something by chance.
_FEWEST = 3


def _conditions(traits: Traits) -> tuple[list[str], np.ndarray]:
    """The phrases, and for each case whether each is true of it."""
    named = {having: own for (having, _), own in traits.items()}
    named |= {lacking: ~own for (_, lacking), own in traits.items() if lacking}
    named = {phrase: own for phrase, own in named.items() if own.any() and not own.all()}
    return list(named), np.array(list(named.values()), bool).T


def _best_conditions(holds: np.ndarray, weights: np.ndarray) -> tuple[int, ...]:
    """The conditions that together take in the most weight."""
    cost = _COST_OF_CONDITION * np.count_nonzero(weights > 0)
    best: tuple[float, tuple[int, ...]] = (weights.sum(), ())
    beam: list[tuple[int, ...]] = [()]
    for size in range(1, _MOST_CONDITIONS + 1):
        merits: dict[tuple[int, ...], float] = {}
        for chosen in beam:
            gains = (weights * holds[:, chosen].all(axis=1)) @ holds - cost * size
            for added in np.argsort(-gains, kind="stable")[:_BEAM].tolist():
                if added not in chosen:
                    merits.setdefault(tuple(sorted((*chosen, added))), round(gains[added], 6))
        beam = sorted(merits, key=lambda chosen: -merits[chosen])[:_BEAM]
        if beam and merits[beam[0]] > best[0]:
            best = (merits[beam[0]], beam[0])
    return best[1]


def _failure(outcomes: Outcomes, result: str) -> str:
    """How the program failed to answer these cases, in its own words where they are much alike."""
    how = "refused" if (outcomes.answers(result) == REFUSAL).all() else "failed on"
    said = pd.Series(outcomes.details.drop_null().to_pylist(), dtype="str")
    if said.empty:
        return f"Your program {'refused' if how == 'refused' else 'gave no whole number for'} {{}}"
    quoted = clipped(said.mode()[0], 200).replace("{", "{{").replace("}", "}}")
    is_same = said.nunique() == 1 and len(said) == len(outcomes)
    return (
        f'Your program {how} {{}}, with {"the error" if is_same else "errors such as"} "{quoted}"'
    )


def _outcome(outcomes: Outcomes, result: str) -> str:
    """What is true of all these answers, with a gap for the cases."""
    if outcomes.has(result) and (outcomes.answers(result) <= NO_WHOLE_NUMBER).all():
        return _failure(outcomes, result)
    if not outcomes.has(result) or (outcomes.answers(result) == outcomes.expected(result)).all():
        return f"A result other than {result} is wrong in {{}}"
    ours, theirs = outcomes.expected(result).astype(object), outcomes.answers(result).astype(object)
    errors, largest = theirs - ours, abs(ours).argmax()
    side = "too high" if (errors > 0).all() else "too low" if (errors < 0).all() else "wrong"
    if (theirs == theirs[0]).all():
        side = f"{theirs[0]:,}, which is wrong,"
    elif (errors == errors[0]).all():
        side = f"{abs(errors[0]):,} {side}"
    elif (theirs * ours[largest] == ours * theirs[largest]).all() and ours[largest]:
        side = f"{Fraction(theirs[largest], ours[largest])} times the right value"
    return f"The answer is {side} in {{}}"


def _message(covered: Outcomes, result: str, phrases: list[str], agreeing: int, where: str) -> str:
    cases = f"{len(covered):,} cases"
    if phrases:
        cases += f" that {' and '.join(phrases)}"
        others = (
            f"{agreeing:,} other such cases are right"
            if agreeing > 1
            else f"{'one' if agreeing else 'no'} such case is right"
        )
    else:
        others = "no simple condition sets them apart" if agreeing else ""
    return "; ".join(
        filter(None, [_outcome(covered, result).format(cases), others + where * bool(phrases)])
    )


def find_patterns(
    differing: Outcomes, agreeing: Outcomes, spec: VerifySpec, *, is_sample: bool
) -> Iterator[dict[str, Any]]:
    """Each pattern's `message`, the number of rows that it `covers`, and its smallest `example`."""
    both = Outcomes(pa.concat_tables([differing.table, agreeing.table]))
    size, main = len(differing), spec.job.main
    traits = spec.traits(frame_of(both.cases))
    is_failure = np.zeros(size, bool)
    if both.has(main):
        traits |= at_least(f"should have a {main} of {{}}", both.expected(main))
        is_failure = differing.answers(main) <= NO_WHOLE_NUMBER
    phrases, holds = _conditions(traits)
    holds = holds.reshape(len(both), -1)
    for own in sorted((is_failure, ~is_failure), key=lambda rows: -rows.sum()):
        left, fewest = own, max(_FEWEST, _LEAST_SHARE * own.sum())
        for number in range(1, _MOST_PATTERNS + 1):
            if left.sum() < _FEWEST:
                break
            # Even a wrong answer speaks against a condition for failing.
            answered = -_COST_OF_AGREEING * (~own & ~is_failure)
            weights = np.append(left + answered, np.full(len(agreeing), -_COST_OF_AGREEING))
            chosen = _best_conditions(holds, weights) if number < _MOST_PATTERNS else ()
            meets = np.asarray(holds[:, chosen].all(axis=1))
            if (meets[:size] & left).sum() < fewest:
                chosen, meets = (), np.ones(len(both), bool)
            rows = meets[:size] & left
            covered = Outcomes(differing.table.filter(rows))
            said = [phrases[condition] for condition in chosen]
            yield {
                "message": _message(
                    covered, main, said, int(meets[size:].sum()), " in a sample" * is_sample
                ),
                "covers": len(covered),
                "example": smallest_case(differing, np.flatnonzero(rows), main)[1],
            }
            left = left & ~rows
