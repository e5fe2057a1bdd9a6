"""What the differences that no known fault explains have in common.

It describes, and names no cause.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Mask
from pipeline.columns.frames import frame_of
from pipeline.verify.comparison import NO_WHOLE_NUMBER, REFUSAL
from pipeline.verify.diagnosis.evidence import Outcomes
from pipeline.verify.diagnosis.explanations import smallest_case
from pipeline.verify.spec import Traits, VerifySpec, at_least
from pipeline.wording import clipped, counted

_MOST_PATTERNS = 5
_MOST_CONDITIONS = 3
_BEAM = 16
# A fault may leave an answer right by chance, so an agreeing case weighs less than a differing one.
_COST_OF_AGREEING = 0.3
# As shares of the differing rows: what a condition must earn, and the least that a later pattern
# covers.
_COST_OF_CONDITION = 0.02
_LEAST_SHARE = 0.02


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


def _in_common(outcomes: Outcomes, result: str) -> str:
    """What is true of all these answers."""
    if not outcomes.has(result):
        return "another result than the main one differs"
    answers = outcomes.answers(result)
    expected = outcomes.expected(result)
    said = pd.Series(outcomes.details.to_pylist(), dtype="str").fillna("")
    if (answers == REFUSAL).all():
        errors = said.str.extract(r"^([\w.]+(?:Error|Exception))\b")[0]
        if errors.nunique(dropna=False) == 1 and errors.notna().all():
            return f"it raised {clipped(errors[0], 60)}"
        return "it refused them"
    if (answers <= NO_WHOLE_NUMBER).any():
        if said.nunique() == 1 and said[0]:
            return clipped(said[0], 100)
        return "no answer was a whole number" if (answers <= NO_WHOLE_NUMBER).all() else ""
    ours, theirs = expected.astype(object), answers.astype(object)
    errors = theirs - ours
    if not errors.any():
        return f"{result} is right, but another result differs"
    if (answers == answers[0]).all():
        return f"all were answered {answers[0]:,}"
    if (errors == errors[0]).all():
        return f"all were {abs(errors[0]):,} too {'high' if errors[0] > 0 else 'low'}"
    if ours[0] and (theirs == ours * (theirs[0] // ours[0])).all():
        return f"all were answered {theirs[0] // ours[0]:,} times the right value"
    if (errors > 0).all():
        return "all were too high"
    if (errors < 0).all():
        return "all were too low"
    return ""


def _message(
    count: int, is_all: bool, phrases: list[str], answers: str, also: int, agreeing: str
) -> str:
    if not phrases:
        opening = f"No simple condition sets {counted(count, 'such case')} apart"
        return f"{opening}; {answers}" if answers else opening
    if count == 1:
        who = "1 case is among those that"
    elif is_all:
        who = f"All {counted(count, 'case')}"
    else:
        who = counted(count, "case")
    statement = f"{who} {' and '.join(phrases)}"
    if answers:
        statement += f", and {answers}"
    others = f"so do {also:,} of {agreeing}" if also else f"none of {agreeing} does"
    return f"{statement}; {others}"


def find_patterns(
    differing: Outcomes, agreeing: Outcomes, spec: VerifySpec, *, is_sample: bool
) -> Iterator[dict[str, Any]]:
    """Each pattern's `message`, the number of rows that it `covers`, and its smallest `example`."""
    both = Outcomes(pa.concat_tables([differing.table, agreeing.table]))
    size = len(differing)
    main = spec.job.main
    traits = spec.traits(frame_of(both.cases))
    if both.has(main):
        traits |= at_least(f"should have a {main} of {{}}", both.expected(main))
    phrases, holds = _conditions(traits)
    holds = holds.reshape(len(both), -1)
    others = f"the {len(agreeing):,} valid cases that agree" + " in a sample" * is_sample
    left: Mask = np.ones(size, bool)
    for number in range(1, _MOST_PATTERNS + 1):
        weights = np.append(left, np.full(len(agreeing), -_COST_OF_AGREEING))
        chosen = _best_conditions(holds, weights) if number < _MOST_PATTERNS else ()
        meets = np.asarray(holds[:, chosen].all(axis=1))
        if (meets[:size] & left).sum() <= _LEAST_SHARE * size * (number > 1):
            chosen, meets = (), np.ones(len(both), bool)
        rows = meets[:size] & left
        covered = Outcomes(differing.table.filter(rows))
        said = [phrases[condition] for condition in chosen]
        yield {
            "message": _message(
                len(covered),
                bool(rows.all()),
                said,
                _in_common(covered, main),
                int(meets[size:].sum()),
                others,
            ),
            "covers": len(covered),
            "example": smallest_case(differing, np.flatnonzero(rows), main)[1],
        }
        if not (left := left & ~rows).any():
            return
