"""Finds the faults of one model: measures its tables, fits the rest, and keeps what is proven."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from pipeline.columns.frames import frame_of, to_records
from pipeline.verify.diagnosis.evidence import Outcomes, evenly_spaced
from pipeline.verify.diagnosis.experiment import Experiment
from pipeline.verify.diagnosis.proof import contradicted, proven
from pipeline.verify.diagnosis.search import best_theory
from pipeline.verify.fault_model import Fault, Model, Theory, entry_of

# How many fresh cases each fault is tried on.
_FOR_A_FAULT = 24


def find_theory(model: Model, sample: Outcomes, experiment: Experiment | None) -> Theory:
    """The faults that can be proven. `experiment` is None if the program cannot be asked again."""
    answers = sample.answers(model.column)
    if (answers == sample.expected(model.column)).all():
        return Theory()
    if not experiment:
        return proven(best_theory(model, answers, Theory()), model, answers)

    tables = experiment.measured(Theory())
    theory = best_theory(model, answers, tables)
    # The mistakes may have blurred the first reading, and only a clear one can prove them.
    if tables.measured and theory.mistakes and (again := experiment.measured(theory)) != tables:
        # A false mistake misleads in turn, so a reading must also hold under the proven ones.
        refitted = best_theory(model, answers, again)
        check = experiment.measured(proven(refitted, model, answers))
        tables = _unread(again, set(again.faults) - set(check.faults))
        theory = refitted if tables == again else best_theory(model, answers, tables)
    if misread := contradicted(proven(theory, model, answers), model, answers):
        theory = best_theory(model, answers, _unread(tables, misread))
    if theory.unmeasured:
        sample = _with_fresh_cases(sample, theory, model, experiment)
    return proven(theory, model.for_cases(frame_of(sample.cases)), sample.answers(model.column))


def _unread(tables: Theory, faults: Collection[Fault]) -> Theory:
    """The tables, as if these entries had not been measured."""
    return replace(tables.without(*faults), measured=tables.measured - set(map(entry_of, faults)))


def _with_fresh_cases(
    sample: Outcomes, theory: Theory, model: Model, experiment: Experiment
) -> Outcomes:
    """Ask new cases for each fitted fault, since the sample may show it from only one side."""
    cases = experiment.fresh_cases(sample.case_names)
    if cases.empty:
        return sample
    predicted, fixed = theory.predictions(model.for_cases(cases), theory.unmeasured)
    touched = (np.flatnonzero(predicted != without) for without in fixed.values())
    rows = np.unique(np.concatenate([evenly_spaced(own, _FOR_A_FAULT) for own in touched]))
    return sample + experiment.ask(to_records(cases.iloc[rows])) if len(rows) else sample
