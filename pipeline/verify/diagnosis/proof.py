"""Keeps only those faults of a theory that the program's answers bear out.

A fault touches a case if the theory would predict another answer without that fault. It is proven
by pairs: a case that it touches, and a control that differs from that case in one thing. If the
fault is there, the two answers are as far apart as the theory says, whatever else is wrong with
both.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints, Mask
from pipeline.verify.comparison import REFUSAL, are_numbers
from pipeline.verify.diagnosis.evidence import Outcomes, evenly_spaced
from pipeline.verify.diagnosis.experiment import Experiment, frame_of_cases
from pipeline.verify.fault_model import Fault, Mistake, Model, Theory
from pipeline.verify.spec import Case

# The fewest pairs, or stored answers, that must bear a fault out.
_SEVERAL = 3
# For each fault, how many cases of each kind in `_cases_to_try` are put in pairs.
_CASES_OF_A_KIND = 6


def _proven(theory: Theory, unproven: Callable[[Theory], list[Fault]]) -> Theory:
    """Drop the unproven faults, and judge the rest again, since they may have leant on those."""
    while theory.faults and (dropped := unproven(theory)):
        theory = theory.without(*dropped)
    return theory


def proven_by_pairs(
    theory: Theory, model: Model, sample: Outcomes, experiment: Experiment
) -> Theory:
    """Ask the program pairs of cases for each fault. `model` is of the sample's cases."""
    answers = sample.answers(model.column)
    theory = _proven(theory, partial(_with_rivals, model, answers))
    trials = _cases_to_try(theory, model, sample)
    if trials.empty:
        return Theory()
    trials = _with_irrelevant_change(trials, theory, model, experiment)
    pairs = _with_controls(trials, theory, model, experiment)
    cases = [*pairs["case"], *pairs["control"]]
    judge = partial(
        _unproven_by_pairs,
        model.for_cases(frame_of_cases(cases)),
        experiment.ask(cases).answers(model.column),
        pairs,
    )
    return _proven(theory, judge)


def _cases_to_try(theory: Theory, model: Model, sample: Outcomes) -> pd.DataFrame:
    """Choose cases that each fault touches: some that seem to bear it out, and some that do not.

    Returns `fault`, `case`, `needed` (how many different cases must bear the fault out) and `kind`:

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
        is_missed = ~is_met & ~is_absent & are_numbers(answers[touched])
        # Misses by the same amount probably have one cause, so one of them is enough.
        missed = rows.loc[touched[is_missed]]
        missed = missed.iloc[np.argsort(missed.groupby("error").cumcount(), kind="stable")]
        chosen = {
            "met": touched[is_met][:_CASES_OF_A_KIND],
            "absent": evenly_spaced(touched[is_absent], _CASES_OF_A_KIND),
            "missed": missed.index[:_CASES_OF_A_KIND],
        }
        needed = min(_SEVERAL, len(touched))
        for kind, own in chosen.items():
            trials += [(fault, sample.case(row), needed, kind) for row in own]
    return pd.DataFrame(trials, columns=["fault", "case", "needed", "kind"])


def _relatives(
    trials: pd.DataFrame,
    related: tuple[list[int], list[Case]],
    theory: Theory,
    model: Model,
) -> pd.DataFrame:
    """Make a row for each related case: its `trial`'s label, and whether that fault touches it."""
    owners, cases = related
    relatives = pd.DataFrame({"trial": trials.index[owners], "relative": cases})
    if not cases:
        return relatives.assign(is_touched=False)
    predicted, mended = theory.predictions(model.for_cases(frame_of_cases(cases)))
    without = _for_each_row(trials["fault"].iloc[owners], mended)
    return relatives.assign(is_touched=predicted != without)


def _for_each_row(faults: pd.Series, mended: dict[Fault, Ints]) -> Ints:
    """The prediction for each row without that row's own fault."""
    return np.array([mended[fault][row] for row, fault in enumerate(faults)], np.int64)


def _with_irrelevant_change(
    trials: pd.DataFrame, theory: Theory, model: Model, experiment: Experiment
) -> pd.DataFrame:
    """Vary each missed case in something that the fault does not depend on.

    A miss that then goes away had another cause. One that stays may speak against the fault.
    """
    missed = trials[trials["kind"] == "missed"]
    related = experiment.related(missed["case"], experiment.variations)
    variations = _relatives(missed, related, theory, model)
    varied = variations[variations["is_touched"]].groupby("trial")["relative"].first()
    return trials.assign(case=varied.combine_first(trials["case"]))


def _with_controls(
    trials: pd.DataFrame, theory: Theory, model: Model, experiment: Experiment
) -> pd.DataFrame:
    """Pair each case with its nearest neighbour, preferring one that the fault does not touch.

    A case that bears the fault out gets several controls, in case another fault spoils one.
    """
    related = experiment.related(trials["case"], experiment.neighbours)
    controls = _relatives(trials, related, theory, model)
    controls = controls.sort_values("is_touched", kind="stable").join(trials["kind"], on="trial")
    wanted = np.where(controls["kind"] == "met", _SEVERAL, 1)
    controls = controls[controls.groupby("trial").cumcount() < wanted]
    pairs = trials.join(controls.set_index("trial")["relative"].rename("control"))
    pairs = pairs.rename_axis("trial").reset_index()
    # Without any neighbour, a case can still speak against the fault.
    pairs["has_control"] = pairs["control"].notna()
    pairs["control"] = pairs["control"].where(pairs["has_control"], pairs["case"])
    return pairs


def _unproven_by_pairs(
    model: Model, answers: Ints, pairs: pd.DataFrame, theory: Theory
) -> list[Fault]:
    """Judge each fault. The model and the answers hold the pairs' cases, and then the controls."""
    predicted, mended = theory.predictions(model)
    unproven = []
    for fault, without in mended.items():
        rows = np.flatnonzero(pairs["fault"] == fault)
        both = np.array([rows, rows + len(pairs)])
        votes = _votes(answers[both], predicted[both], without[both])
        votes = votes.set_index(rows).join(pairs[["trial", "needed", "has_control"]])
        # An error that both answers share is an unknown fault's, if it always leaves them alike.
        if votes["is_unclear"].any():
            supporting = votes[votes["is_exact"] & votes["has_control"]]
        else:
            supporting = votes[votes["is_for"] & votes["has_control"]]
        is_enough = len(supporting) >= _SEVERAL and (
            supporting["trial"].nunique() >= supporting["needed"].max()
        )
        if votes["is_against"].any() or not is_enough:
            unproven.append(fault)
    return unproven


def _votes(answers: Ints, predicted: Ints, without: Ints) -> pd.DataFrame:
    """Say what each pair shows. Each argument has a row for the cases and one for the controls.

    is_exact     Both answers are as predicted.
    is_for       They are, or the fault touches only the case and both are off by the same amount.
    is_against   The case is not as predicted, and nothing shows another fault to be the cause.
    is_unclear   Both are off, by different amounts.
    """
    is_answered, control_is_answered = are_numbers(answers)
    is_touched, control_is_touched = predicted != without
    is_met, control_is_met = answers == predicted
    error, control_error = answers - predicted
    error_if_absent, control_error_if_absent = answers - without
    must_be_refused = predicted[0] == REFUSAL

    # A refusal may have any cause. It counts only where it is predicted, and the control answered.
    is_exact = is_touched & is_met & control_is_met & control_is_answered
    are_comparable = is_touched & is_answered & control_is_answered & ~must_be_refused
    is_for = is_exact | (are_comparable & ~control_is_touched & (error == control_error))
    seems_absent = (error_if_absent == 0) | (
        are_comparable & ~control_is_touched & (error_if_absent == control_error_if_absent)
    )
    is_missed = is_touched & is_answered & ~is_met & ~is_for
    is_against = is_missed & (seems_absent | must_be_refused | (are_comparable & control_is_met))
    is_unclear = is_missed & are_comparable & (error != control_error)
    return pd.DataFrame(
        {"is_exact": is_exact, "is_for": is_for, "is_against": is_against, "is_unclear": is_unclear}
    )


def proven_by_stored_answers(theory: Theory, model: Model, answers: Ints) -> Theory:
    """Judge the faults by the answers at hand, where no pairs can be asked."""

    def unproven(theory: Theory) -> list[Fault]:
        predicted, mended = theory.predictions(model)
        lacking_support = [
            fault
            for fault, without in mended.items()
            if not _is_supported(answers, predicted, without, 1 if model.is_table else _SEVERAL)
        ]
        if _is_overfitted(model, theory, predicted == answers):
            return list(theory.wrong_values)
        return lacking_support or _with_rivals(model, answers, theory)

    return _proven(theory, unproven)


def _is_supported(answers: Ints, predicted: Ints, without: Ints, needed: int) -> bool:
    """Whether enough of the cases that a fault touches bear it out, and none speaks against it."""
    is_touched = predicted != without
    is_met = answers == predicted
    is_missed = ~is_met & are_numbers(answers)
    if (is_touched & is_missed & ((answers == without) | (predicted == REFUSAL))).any():
        return False
    if (is_touched & (predicted == REFUSAL)).any():
        # Where other cases are refused for no known reason, one more refusal shows nothing.
        is_met &= ~((answers == REFUSAL) & ~is_met).any()
    hits, misses = (is_touched & is_met).sum(), (is_touched & is_missed).sum()
    has_unknown_fault = (~is_touched & is_missed).any()
    return bool(hits >= needed and (misses == 0 or (has_unknown_fault and hits > misses)))


def _is_overfitted(model: Model, theory: Theory, is_met: Mask) -> bool:
    """Whether there are hardly more cases than wrong values, so that any answers could be met."""
    if model.is_table or not theory.wrong_values:
        return False
    weights = model.terms(theory.ways).matrix(len(model.values))[is_met]
    cases = weights[:, list(theory.wrong_values)].any(axis=1).sum()
    return bool(cases < len(theory.wrong_values) + 2)


def _with_rivals(model: Model, answers: Ints, theory: Theory) -> list[Fault]:
    """The faults that no answered case tells apart from some other fault."""
    is_answered = are_numbers(answers) | (answers == theory.predict(model))
    return [fault for fault in theory.faults if _has_rival(model, theory, fault, is_answered)]


def _has_rival(model: Model, theory: Theory, fault: Fault, is_answered: Mask) -> bool:
    if isinstance(fault, Mistake):
        if fault not in model.mistakes:
            return False
        predicted = theory.predict(model)[is_answered]
        others = theory.without(fault)
        return any(
            np.array_equal(others.with_mistake(rival).predict(model)[is_answered], predicted)
            for rival in model.mistakes
            if rival.kind != fault.kind and rival.step not in others.ways
        )
    matrix = model.terms(theory.ways).matrix(len(model.values))[is_answered]
    weights = matrix[:, fault]
    if not weights.any():
        return False
    # Two symbols cannot be told apart if their weights are proportional in every case, as when
    # Q and U only come together. Cross-multiplying with one case tests that without dividing.
    row = int(np.flatnonzero(weights)[0])
    is_proportional = (matrix * weights[row] == np.outer(weights, matrix[row])).all(axis=0)
    return bool((is_proportional & (matrix[row] != 0)).sum() > 1)
