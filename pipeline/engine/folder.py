"""The layout of a results folder: its parts, the plan that they follow, and the manifest that
completes it.
"""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pipeline.errors import ScorepipeError
from pipeline.render.data import as_data, json_text
from pipeline.summary.model import Summary
from pipeline.tables.locations import Location, failures
from pipeline.tables.sources import MANIFEST, PLAN, files_under
from pipeline.tables.writing.parquet import ParquetSink
from pipeline.tables.writing.staging import Outputs, write_whole

FORMAT_VERSION = 1
_OURS = re.compile(
    rf"part-\d{{6}}\.parquet|_parts/.*|{MANIFEST}|{PLAN}|\.(part-|_manifest|_plan).*\.(partial|old)"
)


def part_name(number: int) -> str:
    """The file name of a part, which sorts in input order."""
    return f"part-{number:06}.parquet"


def _receipt_name(number: int) -> str:
    return f"_parts/{number:06}.state"


class Folder:
    def __init__(self, path: str, inputs: Sequence[Location]) -> None:
        self.location = Location.of(path.rstrip("/") or "/")
        where = self.location
        real = (
            (lambda location: location.name)
            if where.store
            else (lambda location: os.path.realpath(location.path))
        )
        if inside := [
            location for location in inputs if real(location).startswith(real(where) + "/")
        ]:
            raise ScorepipeError(
                f"The input {inside[0].name} is inside the output folder. Write to another folder."
            )
        with failures("write", where.name):
            self.files = set(
                files_under(where) if where.store or os.path.lexists(where.path) else ()
            )

    def part(self, number: int) -> Location:
        """Where a part's results go."""
        return self.location / part_name(number)

    def receipt(self, number: int) -> Location:
        """The part's summary. It is written after the part, and so marks it as done."""
        return self.location / _receipt_name(number)

    def side_table(self, number: int, name: str) -> Location:
        """Where a part's rows for another table, such as --errors, wait."""
        return self.location / f"_parts/{number:06}.{name}.parquet"

    def is_done(self, number: int) -> bool:
        """Whether an earlier run finished this part."""
        return {part_name(number), _receipt_name(number)} <= self.files

    def start(self, plan: dict[str, Any], *, resume: bool, overwrite: bool) -> None:
        """Make the folder ready for this plan, or stop if it holds something that may not go."""
        plan = json.loads(json_text({"format_version": FORMAT_VERSION, **plan}))
        if resume and PLAN in self.files:
            self._check_unchanged(plan)
            if not all(map(self.is_done, range(plan["parts"]))):
                self._remove([MANIFEST] if MANIFEST in self.files else [])
            return
        self._clear(overwrite=overwrite)
        self._make("_parts")
        write_whole(self.location / PLAN, json_text(plan).encode())

    def _check_unchanged(self, plan: dict[str, Any]) -> None:
        try:
            earlier = dict(json.loads((self.location / PLAN).read()))
        except (ValueError, TypeError) as error:
            raise ScorepipeError(
                f"Cannot resume: {(self.location / PLAN).name} is damaged. "
                "--overwrite starts again."
            ) from error
        if changed := [
            key.replace("_", " ")
            for key in plan
            if key != "parts" and plan[key] != earlier.get(key)
        ]:
            what = " and the ".join(changed)
            raise ScorepipeError(
                f"Cannot resume {self.location.name}: "
                f"the {what} changed since it was begun. --overwrite starts again."
            )

    def _clear(self, *, overwrite: bool) -> None:
        name = self.location.name
        foreign = sorted(
            file
            for file in self.files
            if not _OURS.fullmatch(file) and not file.startswith((".", "_"))
        )
        kept = {file for file in self.files if not file.startswith(".")}
        if foreign or (kept and not kept & {PLAN, MANIFEST}):
            raise ScorepipeError(
                f'The folder {name} holds "{(foreign or sorted(kept))[0]}", '
                "which is no result. Use an empty one."
            )
        if kept and not overwrite:
            raise ScorepipeError(
                f"The folder {name} holds an earlier run. --resume goes on with it; "
                "--overwrite replaces it."
            )
        # The manifest goes first and the plan last, so that a half-cleared folder reads as an
        # unfinished run.
        self._remove(
            sorted(
                filter(_OURS.fullmatch, self.files),
                key=lambda file: (file != MANIFEST, file == PLAN),
            )
        )
        self.files = set()

    def _remove(self, names: Sequence[str]) -> None:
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
            self._remove(
                [
                    name
                    for name in files_under(self.location)
                    if name.endswith((".partial", ".old")) and _OURS.fullmatch(name)
                ]
            )

    def single_part(self, outputs: Outputs, *, overwrite: bool) -> ParquetSink:
        """For a run that cannot be split."""
        self._clear(overwrite=overwrite)
        self._make()
        return ParquetSink(outputs.open(self.part(0)))

    def mark_complete(self, outputs: Outputs, rows: Sequence[int], summary: Summary) -> None:
        """Stage the manifest as the last of the outputs."""
        parts = [{"file": part_name(number), "rows": count} for number, count in enumerate(rows)]
        manifest = {
            "format_version": FORMAT_VERSION,
            "complete": True,
            "rows": sum(rows),
            "parts": parts,
            "summary": as_data(summary),
        }
        outputs.open(self.location / MANIFEST, last=True).write(json_text(manifest).encode())
