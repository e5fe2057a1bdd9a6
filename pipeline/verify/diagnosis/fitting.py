"""Finds the faults of one model: fits a theory, gathers more answers, and keeps what is proven."""

from itertools import islice

import numpy as np

from pipeline.columns.frames import frame_of, to_records
from pipeline.engine.job import Settings
from pipeline.verify.comparison import are_numbers
from pipeline.verify.diagnosis.evidence import Outcomes, evenly_spaced
from pipeline.verify.diagnosis.experiment import Experiment
from pipeline.verify.diagnosis.proof import proven_by_pairs, proven_by_stored_answers
from pipeline.verify.diagnosis.search import Observed, best_theory
from pipeline.verify.fault_model import Model, Theory
from pipeline.verify.spec import Case

_FRESH_FOR_A_FAULT = 8
_FEWEST_SURVEYED, _SURVEYED = 100, 400
# A survey's neighbour is one of a case's first so many variations, or simplifications.
_MILDEST = 4
# To see whether the program answers made-up cases: how many are varied, and the least share.
_VARIED = 12
_FEW_ANSWERED = 0.2


def find_theory(
    model_type: type[Model], sample: Outcomes, settings: Settings, experiment: Experiment | None
) -> Theory:
    """Fit a theory to the sample, and return the part of it that can be proven.

    `experiment` is None if the program cannot be asked again.
    """
    result = model_type.column
    if (sample.answers(result) == sample.expected(result)).all():
        return Theory()
    model = model_type(frame_of(sample.cases), settings)
    theory = best_theory(model, Observed(sample.answers(result)))
    if not experiment or _refuses_made_up_cases(sample, result, experiment):
        return model.merged(proven_by_stored_answers(theory, model, sample.answers(result)))

    sample = _with_fresh_cases(sample, theory, model, experiment)
    model = model.for_cases(frame_of(sample.cases))
    answers = sample.answers(result)
    if not (are_numbers(answers) & (answers != theory.predict(model))).any():
        return model.merged(_proven(theory, sample, model, experiment))

    # An unknown fault may be hiding known ones, which the differences within pairs still show.
    sample, observed = _with_neighbours(sample, result, experiment)
    model = model.for_cases(frame_of(sample.cases))

    def proven_on_fresh_cases(theory: Theory) -> Theory:
        larger = _with_fresh_cases(sample, theory, model, experiment)
        return _proven(theory, larger, model, experiment)

    theory = best_theory(model, observed)
    proven = proven_on_fresh_cases(theory)
    if ruled_out := set(theory.without(*proven.faults).mistakes) & set(model.mistakes):
        # A mistake that fitted only by chance may have taken the place of the true one.
        second = proven_on_fresh_cases(best_theory(model, observed, ruled_out))
        proven = max(proven, second, key=lambda own: len(own.faults))
    return model.merged(proven)


def _proven(theory: Theory, sample: Outcomes, model: Model, experiment: Experiment) -> Theory:
    """Put the faults to the test until all that are left pass together.

    Once one is dropped, the others may touch other cases, and so need new pairs.
    """
    while theory.faults:
        proven = proven_by_pairs(
            theory, model.for_cases(frame_of(sample.cases)), sample, experiment
        )
        if proven == theory:
            break
        theory = proven
        sample = _with_fresh_cases(sample, theory, model, experiment)
    return theory


def _refuses_made_up_cases(sample: Outcomes, result: str, experiment: Experiment) -> bool:
    """Whether it refuses nearly all variations of cases that it answers, as a dictionary would."""
    rows = evenly_spaced(np.flatnonzero(are_numbers(sample.answers(result))), _VARIED)
    _, varied = experiment.related(
        map(sample.case, rows), lambda case: islice(experiment.variations(case), _MILDEST)
    )
    return (
        bool(varied) and are_numbers(experiment.ask(varied).answers(result)).mean() < _FEW_ANSWERED
    )


def _with_fresh_cases(
    sample: Outcomes, theory: Theory, model: Model, experiment: Experiment
) -> Outcomes:
    """Ask a few new cases for each fault, since the sample may show it from only one side."""
    if not theory.faults:
        return sample
    cases = experiment.fresh_cases(theory, sample.case_names)
    if cases.empty:
        return sample
    predicted, mended = theory.predictions(model.for_cases(cases))
    chosen = set[int]()
    for without in mended.values():
        chosen.update(np.flatnonzero(predicted != without)[:_FRESH_FOR_A_FAULT])
    if not chosen:
        return sample
    return sample + experiment.ask(to_records(cases.iloc[sorted(chosen)]))


def _with_neighbours(
    sample: Outcomes, result: str, experiment: Experiment
) -> tuple[Outcomes, Observed]:
    """Ask one neighbour each of cases from all over the sample, and pair the answers."""

    def one_neighbour(case: Case) -> list[Case]:
        changes = experiment.random.choice([experiment.variations, experiment.spec.simplifications])
        mildest = list(islice(changes(case), experiment.random.randint(1, _MILDEST)))
        return mildest[-1:]

    rows = evenly_spaced(np.flatnonzero(are_numbers(sample.answers(result))), _SURVEYED)
    # The cases of a small sample get several neighbours each.
    rows = np.tile(rows, max(_FEWEST_SURVEYED // max(len(rows), 1), 1))
    owners, neighbours = experiment.related(map(sample.case, rows), one_neighbour)
    firsts = rows[owners]
    seconds = len(sample) + np.arange(len(neighbours))
    if neighbours:
        sample += experiment.ask(neighbours)
    answers = sample.answers(result)
    is_answered = are_numbers(answers[seconds])
    return sample, Observed(answers, firsts[is_answered], seconds[is_answered])
