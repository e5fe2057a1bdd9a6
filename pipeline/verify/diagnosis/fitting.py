"""Finds the faults of one model: measures its tables, fits the rest, and keeps what is proven."""

from dataclasses import replace

import numpy as np

from pipeline.columns.arrays import Ints
from pipeline.columns.frames import frame_of, to_records
from pipeline.verify.comparison import are_numbers
from pipeline.verify.diagnosis.evidence import Outcomes, evenly_spaced
from pipeline.verify.diagnosis.experiment import Experiment
from pipeline.verify.diagnosis.proof import contradicted, proven
from pipeline.verify.diagnosis.search import Observed, best_theory
from pipeline.verify.fault_model import Model, Theory, entry_of

# How many fresh cases each fault is tried on, and how many of its cases get a neighbour.
_FOR_A_FAULT = 16
# How many cases from all over the sample get a neighbour, if some answer is unexplained.
_SURVEYED = 400


def find_theory(model: Model, sample: Outcomes, experiment: Experiment | None) -> Theory:
    """The faults that can be proven. `experiment` is None if the program cannot be asked again."""
    result = model.column
    answers = sample.answers(result)
    if (answers == sample.expected(result)).all():
        return Theory()
    observed = Observed(answers)
    if not experiment:
        return proven(best_theory(model, observed, Theory()), model, observed)

    tables = experiment.measured(Theory())
    theory = best_theory(model, observed, tables)
    if (are_numbers(answers) & (answers != theory.predict(model))).any():
        # An unknown fault may be hiding known ones, which the differences within pairs still show.
        rows = np.resize(evenly_spaced(np.flatnonzero(are_numbers(answers)), _SURVEYED), _SURVEYED)
        sample, observed = _with_neighbours(sample, observed, rows, result, experiment)
        model = model.for_cases(frame_of(sample.cases))
        theory = best_theory(model, observed, tables)
    # The mistakes may have blurred the first reading.
    known = proven(theory, model, observed)
    if tables.measured and known.mistakes and (again := experiment.measured(known)) != tables:
        tables, theory = again, best_theory(model, observed, again)
    if misread := contradicted(theory, model, observed.answers):
        measured = tables.measured - set(map(entry_of, misread))
        theory = best_theory(model, observed, replace(tables.without(*misread), measured=measured))
    if theory.unmeasured:
        sample = _with_fresh_cases(sample, theory, model, experiment)
        rows = _touched_rows(theory, model.for_cases(frame_of(sample.cases)))
        sample, observed = _with_neighbours(sample, observed, rows, result, experiment)
    return proven(theory, model.for_cases(frame_of(sample.cases)), observed)


def _touched_rows(theory: Theory, model: Model) -> Ints:
    """Some of the cases whose answers each fitted fault changes. Few are taken several times."""
    predicted, mended = theory.predictions(model, theory.unmeasured)
    touched = (np.flatnonzero(predicted != without) for without in mended.values())
    chosen = (
        np.resize(evenly_spaced(own, _FOR_A_FAULT), _FOR_A_FAULT) for own in touched if len(own)
    )
    return np.concatenate([np.zeros(0, np.intp), *chosen])


def _with_fresh_cases(
    sample: Outcomes, theory: Theory, model: Model, experiment: Experiment
) -> Outcomes:
    """Ask new cases for each fault, since the sample may show it from only one side."""
    cases = experiment.fresh_cases(sample.case_names)
    if cases.empty:
        return sample
    rows = np.unique(_touched_rows(theory, model.for_cases(cases)))
    return sample + experiment.ask(to_records(cases.iloc[rows])) if len(rows) else sample


def _with_neighbours(
    sample: Outcomes, observed: Observed, rows: Ints, result: str, experiment: Experiment
) -> tuple[Outcomes, Observed]:
    """Ask one neighbour of each of these rows, and add the pairs that are answered."""
    owners, neighbours = experiment.related(map(sample.case, rows), experiment.neighbour)
    firsts, seconds = rows[owners], len(sample) + np.arange(len(neighbours))
    if neighbours:
        sample += experiment.ask(neighbours)
    answers = sample.answers(result)
    is_answered = are_numbers(answers[firsts]) & are_numbers(answers[seconds])
    firsts = np.append(observed.firsts, firsts[is_answered])
    return sample, Observed(answers, firsts, np.append(observed.seconds, seconds[is_answered]))
