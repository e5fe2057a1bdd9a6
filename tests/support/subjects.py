"""Every job that `verify` takes, with its default options."""

from pipeline.engine.job import Options
from pipeline.engine.side_files import SideFiles
from pipeline.games import registry

SUBJECTS = {
    name: registry.subject_named(name, Options(), SideFiles(), {}) for name in registry.job_names()
}
JOBS = {name: subject.job for name, subject in SUBJECTS.items()}
