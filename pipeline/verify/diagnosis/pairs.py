"""Chooses the pairs of cases that put each fault of a theory to the test.

A fault touches a case if the theory would predict another answer without that fault. A trial is
such a case. Its control is a neighbour, which differs from it in one thing.
"""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from pipeline.verify.comparison import are_numbers
from pipeline.verify.diagnosis.evidence import Outcomes, evenly_spaced
from pipeline.verify.diagnosis.experiment import Experiment, frame_of_cases
from pipeline.verify.fault_model import Model, Theory
from pipeline.verify.spec import Case

# The fewest pairs, or stored answers, that must bear a fault out.
SEVERAL = 3
# For each fault, how many trials of each kind are made.
_TRIALS_OF_A_KIND = 8
_MOST_IRRELEVANT_CHANGES = 12


def choose_pairs(
    theory: Theory, model: Model, sample: Outcomes, experiment: Experiment
) -> pd.DataFrame:
    """Pair cases of the sample with a few controls each. `model` is of the sample's cases.

    Returns a row for each pair, with the nearest control of each trial first:

    fault          The fault that it tests
    needed         How many different cases must bear that fault out
    trial          A number that the pairs of one case share
    case, control  The two cases
    has_control    False if the case has no neighbour, and so stands in as its own control
    """
    trials = _trials(theory, model, sample)
    if trials.empty:
        return trials
    trials = trials.drop(_missed_for_another_reason(trials, theory, model, experiment))

    controls = _relatives(trials, experiment.neighbours, theory, model, experiment)
    # A control that the fault touches too is a last resort.
    is_best = controls["is_touched"] == controls.groupby("trial")["is_touched"].transform("min")
    controls = controls[is_best].sort_values("adds_fault", kind="stable")
    controls = controls.groupby("trial").head(SEVERAL)
    pairs = trials.join(controls.set_index("trial")["relative"].rename("control"))
    pairs = pairs.rename_axis("trial").reset_index()
    pairs["has_control"] = pairs["control"].notna()
    pairs["control"] = pairs["control"].astype(object).where(pairs["has_control"], pairs["case"])
    return pairs


def _trials(theory: Theory, model: Model, sample: Outcomes) -> pd.DataFrame:
    """Choose cases that each fault touches: some that seem to bear it out, and some that do not.

    Returns `fault`, `case`, `needed` and `kind`, which is one of:

    met      The answer is as predicted.
    absent   The answer is as it would be without the fault.
    missed   The answer is neither.
    """
    answers = sample.answers(model.column)
    predicted, mended = theory.predictions(model)
    rows = model.cases.assign(size=sample.sizes(), error=answers - predicted)
    rows = rows.drop_duplicates(sample.case_names).sort_values("size", kind="stable")
    smallest_first = rows.index.to_numpy()
    trials = []
    for fault, without in mended.items():
        touched = smallest_first[(predicted != without)[smallest_first]]
        is_met = answers[touched] == predicted[touched]
        is_absent = answers[touched] == without[touched]
        is_answered = are_numbers(answers[touched])
        is_missed = ~is_met & ~is_absent & is_answered
        if not theory.is_refusal(fault):
            is_met &= is_answered
        # Misses by the same amount probably have one cause, so each amount comes once at first.
        repeats = rows.loc[touched[is_missed]].groupby("error").cumcount()
        smallest, larger = np.split(touched[is_met], [SEVERAL])
        chosen = {
            "met": [*smallest, *evenly_spaced(larger, _TRIALS_OF_A_KIND)],
            "absent": evenly_spaced(touched[is_absent], _TRIALS_OF_A_KIND),
            "missed": repeats.sort_values(kind="stable").index[:_TRIALS_OF_A_KIND],
        }
        needed = min(SEVERAL, len(touched))
        for kind, own in chosen.items():
            trials += [(fault, sample.case(row), needed, kind) for row in own]
    return pd.DataFrame(trials, columns=["fault", "case", "needed", "kind"])


def _missed_for_another_reason(
    trials: pd.DataFrame, theory: Theory, model: Model, experiment: Experiment
) -> pd.Index:
    """Find the missed trials that are met after a change that the fault does not depend on."""
    missed = trials[trials["kind"] == "missed"]
    varied = _relatives(missed, experiment.variations, theory, model, experiment)
    simpler = _relatives(missed, experiment.spec.simplifications, theory, model, experiment)
    changed = pd.concat([simpler[simpler["has_same_effect"]], varied[varied["is_touched"]]])
    changed = changed.groupby("trial").head(_MOST_IRRELEVANT_CHANGES)
    if changed.empty:
        return pd.Index([])
    answers = experiment.ask(list(changed["relative"])).answers(model.column)
    is_met = are_numbers(answers) & (answers == changed["predicted"])
    return pd.Index(changed.loc[is_met, "trial"].unique())


def _relatives(
    trials: pd.DataFrame,
    changes: Callable[[Case], Iterable[Case]],
    theory: Theory,
    model: Model,
    experiment: Experiment,
) -> pd.DataFrame:
    """Make a row for each usable change to each trial's case.

    trial            The trial's label
    relative         The changed case
    predicted        The theory's answer to it
    is_touched       Whether the trial's fault touches it
    has_same_effect  Whether that fault changes its answer by as much as the trial's
    adds_fault       Whether a fault touches it that does not touch the trial's case
    """
    owners, cases = experiment.related(trials["case"], changes)
    relatives = pd.DataFrame({"trial": trials.index[owners], "relative": cases})
    if not cases:
        return relatives.assign(
            predicted=0, is_touched=False, has_same_effect=False, adds_fault=False
        )
    both = model.for_cases(frame_of_cases([*cases, *trials["case"]]))
    predicted, mended = theory.predictions(both)
    # A row for each case, and a column for each fault.
    effects = np.column_stack([predicted - without for without in mended.values()])
    on_relative, on_trial = effects[: len(cases)], effects[len(cases) :][owners]
    own_fault = np.arange(len(cases)), trials["fault"].map(list(mended).index).to_numpy()[owners]
    relatives["predicted"] = predicted[: len(cases)]
    relatives["is_touched"] = on_relative[own_fault] != 0
    relatives["has_same_effect"] = on_relative[own_fault] == on_trial[own_fault]
    relatives["adds_fault"] = ((on_relative != 0) & (on_trial == 0)).any(axis=1)
    return relatives
