"""A results folder, as `-o results/` writes it. Its files are written in this order:

    _plan.json                    the version, inputs and options, which --resume compares
    part-000000.parquet           one part's results
    _parts/000000.errors.parquet  that part's rows for another table, here --errors
    _parts/000000.state           that part's checkpoint, which marks it as done
    _manifest.json                the parts and the summary; without it the run is unfinished

In this module a `plan` is the content of `_plan.json`. Only files with these names, and their
hidden temporary forms, are ever removed.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from pipeline.errors import ScorepipeError
from pipeline.report.model import Summary
from pipeline.report.render.reports import as_data, json_text
from pipeline.tables.locations import Location, failures
from pipeline.tables.sources import MANIFEST, PLAN, files_under
from pipeline.tables.writing.parquet import ParquetSink
from pipeline.tables.writing.sinks import Sink
from pipeline.tables.writing.staging import Outputs, write_whole

FORMAT_VERSION = 1
LOCK = ".lock"
# The files that a run writes, and the hidden names that they have while they are replaced.
_OURS = re.compile(
    rf"part-\d{{6}}\.parquet|_parts/.*|{MANIFEST}|{PLAN}|\.(part-|_manifest|_plan).*\.(partial|old)"
)


def part_name(number: int) -> str:
    """The file name of a part, which sorts in input order."""
    return f"part-{number:06}.parquet"


def _checkpoint_name(number: int) -> str:
    return f"_parts/{number:06}.state"


def _plan_text(plan: dict[str, Any]) -> str:
    return json_text({"format_version": FORMAT_VERSION, **plan})


@contextmanager
def _locked(folder: Location) -> Iterator[None]:
    """Make a local folder, and lock it against other runs. A killed run's lock ends with it."""
    import filelock

    path = os.path.join(folder.path, LOCK)
    with failures("write", folder.name):
        os.makedirs(folder.path, exist_ok=True)
        try:
            lock = filelock.FileLock(path).acquire(blocking=False)
        except filelock.Timeout as error:
            raise ScorepipeError(
                f"Another run is writing to {folder.name}. Wait for it, or write to another folder."
            ) from error
    # The file stays. Were it removed, one run could lock the old file and another a new one.
    with lock:
        yield


class Folder:
    """A results folder. Entering the context locks it, if it is local, and lists its `files`.

    A run in parts calls `start`, or else `resumes` and `reopen`. A run that is written in one go
    calls `single_part` and `make_way`. Both kinds call `mark_complete`.
    """

    def __init__(
        self, path: str, inputs: Sequence[Location], *, can_resume: bool, has_rows: bool
    ) -> None:
        self._can_resume = can_resume
        self._has_rows = has_rows
        self.location = Location.of(path.rstrip("/") or "/")
        self.files: set[str] = set()
        self._held = ExitStack()
        for location in inputs:
            if location.path != "-" and location.real_path.is_relative_to(self.location.real_path):
                raise ScorepipeError(
                    f"The input {location.name} is inside the output folder. "
                    "Write to another folder."
                )

    def __enter__(self) -> "Folder":
        with failures("write", self.location.name), ExitStack() as stack:
            if not self.location.store:
                stack.enter_context(_locked(self.location))
            self.files = set(files_under(self.location)) - {LOCK}
            self._held = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def part(self, number: int) -> Location:
        """Where a part's results go."""
        return self.location / part_name(number)

    def checkpoint(self, number: int) -> Location:
        """Where a part's checkpoint goes. It is written after the part, and so marks it as done."""
        return self.location / _checkpoint_name(number)

    def tables(self, number: int, sides: Sequence[str]) -> dict[str, Location]:
        """Where a part's results go, and its rows for the side tables, such as --errors."""
        side_tables = {name: self.location / f"_parts/{number:06}.{name}.parquet" for name in sides}
        if not self._has_rows:
            return side_tables
        return {"output": self.part(number), **side_tables}

    def resumes(self, plan: dict[str, Any], *, resume: bool) -> bool:
        """Whether this run continues an earlier one. Raises if that one had another plan."""
        if not resume or PLAN not in self.files:
            return False
        # Compared as JSON gives it back, in which a tuple has become a list.
        self._check_unchanged(json.loads(_plan_text(plan)))
        return True

    def reopen(self) -> None:
        """Mark the run as unfinished, since some of its parts are to be done."""
        self._remove({MANIFEST} & self.files)
        self._make("_parts")

    def start(self, plan: dict[str, Any], *, overwrite: bool) -> None:
        """Clear the folder and write the plan. Raises if its files may not be replaced."""
        self._check_replaceable(overwrite=overwrite)
        self._clear()
        self._make("_parts")
        write_whole(self.location / PLAN, _plan_text(plan).encode())

    def _check_unchanged(self, plan: dict[str, Any]) -> None:
        try:
            earlier = dict(json.loads((self.location / PLAN).read()))
        except (ValueError, TypeError) as error:
            raise ScorepipeError(
                f"Cannot resume: {(self.location / PLAN).name} is damaged. "
                "--overwrite starts again."
            ) from error
        # The number of parts follows from the inputs and the options, so it is not named too.
        changed = [key for key in plan if key != "parts" and plan[key] != earlier.get(key)]
        if changed:
            what = " and the ".join(key.replace("_", " ") for key in changed)
            raise ScorepipeError(
                f"Cannot resume {self.location.name}: "
                f"the {what} changed since it was begun. --overwrite starts again."
            )

    def _check_replaceable(self, *, overwrite: bool) -> None:
        """Raise unless the folder is empty, or holds only a run that may be overwritten."""
        name = self.location.name
        visible = {file for file in self.files if not file.startswith(".")}
        if not visible:
            return
        foreign = {
            file for file in visible if not _OURS.fullmatch(file) and not file.startswith("_")
        }
        holds_a_run = PLAN in visible or MANIFEST in visible
        if foreign or not holds_a_run:
            example = min(foreign or visible)
            raise ScorepipeError(
                f'The folder {name} holds "{example}", which is no result. Use an empty one.'
            )
        if not overwrite:
            advice = "--overwrite replaces it."
            if self._can_resume:
                advice = f"--resume goes on with it; {advice}"
            raise ScorepipeError(f"The folder {name} holds an earlier run. {advice}")

    def _clear(self) -> None:
        ours = {file for file in self.files if _OURS.fullmatch(file)}
        # The manifest goes first and the plan last, so that a half-cleared folder reads as an
        # unfinished run.
        self._remove(ours & {MANIFEST})
        self._remove(ours - {MANIFEST, PLAN})
        self._remove(ours & {PLAN})
        self.files = set()

    def _remove(self, names: Iterable[str]) -> None:
        with failures("write", self.location.name):
            for name in names:
                with suppress(FileNotFoundError):
                    self.location.filesystem.delete_file((self.location / name).path)

    def _make(self, below: str = "") -> None:
        # An object store has no folders to make.
        if not self.location.store:
            with failures("write", self.location.name):
                os.makedirs(os.path.join(self.location.path, below), exist_ok=True)

    def sweep(self) -> None:
        """Remove what killed runs and killed workers left half written."""
        with suppress(OSError, ScorepipeError):
            ours = filter(_OURS.fullmatch, files_under(self.location))
            self._remove([name for name in ours if name.endswith((".partial", ".old"))])

    def single_part(
        self, outputs: Outputs, *, overwrite: bool, plan: dict[str, Any] | None
    ) -> dict[str, Sink]:
        """Open the files of a one-part run among the `outputs`, and return its sinks by name.

        Any earlier run stays untouched until `make_way`.
        """
        self._check_replaceable(overwrite=overwrite)
        if plan:
            outputs.open(self.location / PLAN).write(_plan_text(plan).encode())
        if not self._has_rows:
            return {}
        return {"output": ParquetSink(outputs.open(self.part(0)))}

    def make_way(self, outputs: Outputs) -> None:
        """Remove the earlier run's files, except those that the sealed `outputs` will replace."""
        staged = {output.location for output in outputs.opened}
        stale = {
            name
            for name in self.files
            if _OURS.fullmatch(name) and self.location / name not in staged
        }
        if any(name.startswith("part-") for name in stale):
            # With parts missing, the folder must read as unfinished.
            self._remove({MANIFEST} & self.files)
        self._remove(sorted(stale))

    def mark_complete(self, outputs: Outputs, rows: Sequence[int], summary: Summary) -> None:
        """Write the manifest, to be committed last of the `outputs`. `rows` counts each part."""
        parts = [{"file": part_name(number), "rows": count} for number, count in enumerate(rows)]
        manifest = {
            "format_version": FORMAT_VERSION,
            "complete": True,
            "rows": sum(rows),
            "parts": parts if self._has_rows else [],
            "summary": as_data(summary),
        }
        outputs.open(self.location / MANIFEST, last=True).write(json_text(manifest).encode())
