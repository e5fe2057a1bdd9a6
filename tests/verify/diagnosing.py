"""The diagnosis of a function, without files."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from pipeline.engine.delivery import Execution, Targets
from pipeline.engine.run import run
from pipeline.engine.side_files import SideFiles
from pipeline.verify.baselines import Baseline
from pipeline.verify.cases import Limits, Suite
from pipeline.verify.plan import Verify
from pipeline.verify.programs.per_case import FromFunction
from tests.support.subjects import SUBJECTS


class Known(NamedTuple):
    """A fault of a test scorer that the diagnosis should know."""

    # What the diagnosis must call it, in the form that `diagnosed` gives.
    names: Sequence[str]
    # The parts of the scorer that it sits in. Two faults in one part replace each other.
    parts: Sequence[str] = ()


def expected_names(catalogue, bugs):
    return {name for bug in bugs for name in catalogue[bug].names}


def can_combine(catalogue, bugs):
    """Whether no two of these faults sit in the same part."""
    parts = [set(catalogue[bug].parts) for bug in bugs]
    return not any(one & other for one, other in combinations(parts, 2))


def pairs_of(catalogue):
    return [pair for pair in combinations(catalogue, 2) if can_combine(catalogue, pair)]


def rows_of(summary, key):
    (rows,) = (section.rows for section in summary.sections if section.key == key)
    return rows


def diagnosed(job, function, seed=0, *, can_be_asked=True, baseline=None, save_baseline=None):
    """Return the summary, and a set of names such as "letter_value J" or "square_premium H8"."""
    spec = SUBJECTS[job]
    answerer = FromFunction(spec.job, spec.settings, function)
    answerer.can_be_asked = can_be_asked
    limits = Limits.of(spec, [], None, answerer)
    known = Baseline.load(baseline, None, spec, SideFiles(), has_own_cases=False)
    suite = Suite(spec, seed=seed, limits=limits, baseline=known)
    plan = Verify(spec.job, spec.settings, suite=suite, answerer=answerer)
    plan.saves_baseline = bool(save_baseline)
    targets = Targets(documents={"save-baseline": save_baseline} if save_baseline else {})
    summary = run(plan, suite.as_input(), targets, Execution(), [])
    return summary, names_of(rows_of(summary, "diagnoses"))


def names_of(rows):
    particulars = ("kind", "letter", "number", "square", "error_code")
    found = []
    for row in rows:
        if "squares" in row:
            found += [{**row, "square": square} for square in row["squares"]]
        else:
            found.append(row)
    names = set()
    for row in found:
        names.add(" ".join(str(row[key]) for key in particulars if key in row))
    return names
