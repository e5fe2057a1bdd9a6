"""Every job that `verify` takes, with its default options."""

from pipeline.engine.job import Settings
from pipeline.engine.side_files import SideFiles
from pipeline.verify import suites

SUBJECTS = {name: suites.verify_spec(name, Settings(), SideFiles(), {}) for name in suites.JOBS}
JOBS = {name: spec.job for name, spec in SUBJECTS.items()}
