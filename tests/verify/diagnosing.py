"""The diagnosis of a function, without files."""

from pipeline.engine.delivery import Execution, Targets
from pipeline.engine.run import run
from pipeline.verify.cases import Suite
from pipeline.verify.per_case import FromFunction
from pipeline.verify.plan import Verify
from tests.support.subjects import SUBJECTS


def rows_of(summary, key):
    (rows,) = (section.rows for section in summary.sections if section.key == key)
    return rows


def diagnosed(job, function, seed=0):
    """The summary, and each diagnosis as its kind and particulars."""
    spec = SUBJECTS[job]
    answerer = FromFunction(spec.job, spec.settings, function)
    plan = Verify(spec.job, spec.settings, spec=spec, answerer=answerer, seed=seed)
    summary = run(plan, Suite(spec, seed=seed).as_input(), Targets(), Execution(), [])
    particulars = ("kind", "letter", "number", "square", "error_code")
    found = rows_of(summary, "diagnoses")
    found = [{**row, "square": square} for row in found for square in row.get("squares", ())] + [
        row for row in found if "squares" not in row
    ]
    return summary, {" ".join(str(row[key]) for key in particulars if key in row) for row in found}
