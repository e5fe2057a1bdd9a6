"""The diagnosis of a function, without files."""

from pipeline.engine.delivery import Targets
from pipeline.engine.execute import Execution
from pipeline.verify.calls import FromFunction
from pipeline.verify.cases import Suite
from pipeline.verify.plan import Verify, run_suite
from tests.support.subjects import SUBJECTS


def rows_of(summary, key):
    (rows,) = (section.rows for section in summary.sections if section.key == key)
    return rows


def diagnosed(job, function):
    """The summary, and each diagnosis as its kind and particulars."""
    subject = SUBJECTS[job]
    answerer = FromFunction(subject.job, subject.options, function)
    plan = Verify(subject.job, subject.options, subject=subject, answerer=answerer)
    summary = run_suite(plan, Suite(subject), Targets(), Execution(), [])
    particulars = ("kind", "letter", "number", "square", "error_code")
    found = rows_of(summary, "diagnoses")
    return summary, {" ".join(str(row[key]) for key in particulars if key in row) for row in found}
