"""Every job that `verify` takes, with its default options."""

from pipeline.engine.job import Settings
from pipeline.engine.side_files import SideFiles
from pipeline.verify import suites as registry

SUBJECTS = {
    name: registry.verify_spec(name, Settings(), SideFiles(), {}) for name in registry.job_names()
}
JOBS = {name: spec.job for name, spec in SUBJECTS.items()}
