"""Makes each finding's example simpler, for as long as the program still shows the finding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from pipeline.columns.arrays import Mask, to_mask
from pipeline.verify.comparison import NO_WHOLE_NUMBER
from pipeline.verify.diagnosis.evidence import Outcomes
from pipeline.verify.diagnosis.experiment import Experiment
from pipeline.verify.spec import Case

# Each round is one run of the program.
_MOST_ROUNDS = 12
_MOST_ASKED = 30


@dataclass
class Illustration:
    """The example of one finding."""

    # One row.
    outcome: Outcomes
    # The result that the finding is about.
    result: str
    # Given the example and some candidates, marks those that would serve too.
    shows: Callable[[Outcomes, Outcomes], Mask]


def shrink(illustrations: Sequence[Illustration], experiment: Experiment) -> None:
    """Replace each illustration's outcome by the simplest that can be found."""
    main = experiment.spec.job.main
    # A simpler case may hang as well, and each would then take the whole time limit.
    shrinking = [one for one in illustrations if not _has_failure(one.outcome, main)]
    for _ in range(_MOST_ROUNDS):
        candidates = [
            _simpler_cases(illustration.outcome, experiment) for illustration in shrinking
        ]
        if not any(candidates):
            return
        asked = experiment.ask([case for own in candidates for case in own])
        owners = np.repeat(np.arange(len(shrinking)), list(map(len, candidates)))
        shrinking = [
            illustration
            for number, illustration in enumerate(shrinking)
            if _take_smallest(illustration, asked.take(np.flatnonzero(owners == number)))
        ]
        if _has_failure(asked, main):
            return


def is_right_alone(illustration: Illustration, experiment: Experiment) -> bool:
    """Whether the example is answered rightly as the only case. A hang is not tried again."""
    if "timed out" in (illustration.outcome.details[0].as_py() or ""):
        return False
    return not experiment.ask([illustration.outcome.case(0)]).differs[0]


def _has_failure(outcomes: Outcomes, main: str) -> bool:
    """Whether the program crashed or hung on any of the cases."""
    has_detail = to_mask(outcomes.details.is_valid())
    return bool((has_detail & (outcomes.answers(main) == NO_WHOLE_NUMBER)).any())


def _simpler_cases(outcome: Outcomes, experiment: Experiment) -> list[Case]:
    """The shortest simplifications of one case that are valid if it is."""
    cases = list(experiment.spec.simplifications(outcome.case(0)))
    is_valid = outcome.codes.null_count == 1
    is_kept = experiment.usable(cases) if is_valid else experiment.allowed(cases)
    shortest_first = sorted(compress(cases, is_kept), key=lambda case: sum(map(len, case.values())))
    return shortest_first[:_MOST_ASKED]


def _take_smallest(illustration: Illustration, candidates: Outcomes) -> bool:
    """Move the illustration to the smallest candidate that shows its finding, if any does."""
    if not len(candidates):
        return False
    showing = candidates.take(np.flatnonzero(illustration.shows(illustration.outcome, candidates)))
    if not len(showing):
        return False
    illustration.outcome = showing.take([showing.smallest()])
    return True
