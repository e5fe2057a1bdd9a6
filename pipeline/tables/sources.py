"""From the user's files, folders and globs to an ordered list of files, and their formats."""

import fnmatch
import glob
import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from urllib.parse import unquote

from pipeline.columns.notation import text_in_ascii
from pipeline.errors import ScorepipeError
from pipeline.tables.locations import Location, failures
from pipeline.wording import counted, listed

COMPRESSIONS = {".gz": "gzip", ".bz2": "bzip2", ".xz": "xz", ".zst": "zstd", ".zstd": "zstd"}
# `writing/sinks.py` has its own list, since a format can be read and yet not be written.
READ_FORMATS = {
    ".csv": "csv",
    ".txt": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".xlsx": "xlsx",
}
# A folder's files are read if they are of the first kinds. Reports and old workbooks often lie
# beside them, so the second kinds count only where there is nothing else.
FOLDER_KINDS = (
    tuple(suffix for suffix in READ_FORMATS if suffix != ".json"),
    (".json", ".xls", ".ods"),
)

PLAN = "_plan.json"
MANIFEST = "_manifest.json"
# Lists of extensions. In a folder, the first list that any file matches is the one that counts.
Kinds = Sequence[Collection[str]]
_HIDDEN = (".", "_", "~$")
_MAGIC = re.compile(r"[*?\[]")


def suffixes(name: str) -> tuple[str, str | None]:
    """The extension that names the format, and the compression around it."""
    path = PurePath(name.lower())
    compression = COMPRESSIONS.get(path.suffix)
    return PurePath(path.stem).suffix if compression else path.suffix, compression


@dataclass(frozen=True)
class Source:
    location: Location
    # Columns from folder names such as `day=2026-03-01`.
    partitions: tuple[tuple[str, str | None], ...] = ()
    # One of several sheets that are read from a workbook.
    sheet: str | None = None


def find_sources(
    inputs: Sequence[str],
    notices: list[str],
    kinds: Kinds = FOLDER_KINDS,
    *,
    once: bool = False,
) -> list[Source]:
    """The files that these paths, folders and globs name, in order.

    A file that folders or globs reach twice is read once. One typed twice is read twice, unless
    `once`.
    """
    sources: list[Source] = []
    typed: dict[object, bool] = {}
    for written in inputs:
        location = Location.of(written)
        with failures("read", location.name):
            for source in _expanded(written, location, kinds, notices):
                identity = source.location.identity()
                is_typed = source.location == location
                is_read = identity not in typed or (
                    is_typed and typed[identity] and not once and not location.is_stream
                )
                if identity in typed:
                    notices.append(
                        f"{source.location.name} is named again, "
                        f"and was read {'again' if is_read else 'once'}."
                    )
                typed.setdefault(identity, is_typed)
                sources += [source] if is_read else []
    return sources


def _expanded(
    written: str, location: Location, kinds: Kinds, notices: list[str]
) -> Iterator[Source]:
    kind = _kind(location)
    if kind == "folder":
        yield from _in_folder(location, kinds, notices)
    elif kind == "file":
        yield Source(location)
    elif _MAGIC.search(location.name):
        matches = _matching(written, location)
        if not matches:
            raise ScorepipeError(f"No file matches {location.name}.")
        fixed = location.name[: location.name.rfind("/", 0, _first_magic(location.name)) + 1]
        for match in matches:
            if _kind(match) == "folder":
                yield from _in_folder(match, kinds, notices, match.name.removeprefix(fixed) + "/")
            else:
                yield Source(match, _partitions(match.name.removeprefix(fixed)))
    else:
        raise ScorepipeError(f"Cannot read {location.name}: there is no such file or folder.")


def _first_magic(text: str) -> int:
    return len(_MAGIC.split(text, 1)[0])


def _kind(location: Location) -> str | None:
    if location.store:
        return {"File": "file", "Directory": "folder"}.get(
            location.filesystem.get_file_info(location.path).type.name
        )
    if os.path.isdir(location.path):
        return "folder"
    if location.path == "-" or os.path.exists(location.path):
        return "file"
    return None


def _matching(written: str, pattern: Location) -> list[Location]:
    if not pattern.store:
        return [
            Location.of(path)
            for path in sorted(glob.glob(written, recursive=True), key=in_natural_order)
        ]
    cut = pattern.path.rfind("/", 0, _first_magic(pattern.path))
    rest = pattern.path[cut + 1 :]
    folder = Location(pattern.name.removesuffix(f"/{rest}"), pattern.path[:cut], pattern.store)
    return [
        folder / name
        for name in files_under(folder)
        if fnmatch.fnmatchcase(name, rest.replace("**/", "*"))
        and ("**" in rest or name.count("/") == rest.count("/"))
    ]


def files_under(folder: Location) -> list[str]:
    """The relative path of every file in the folder and below it."""
    if folder.store:
        from pyarrow import fs

        found = folder.filesystem.get_file_info(
            fs.FileSelector(folder.path, allow_not_found=True, recursive=True)
        )
        names = [info.path.removeprefix(f"{folder.path}/") for info in found if info.is_file]
    else:
        root = os.path.join(folder.path, "")
        walk = os.walk(root, onerror=_raise, followlinks=True)
        names = [os.path.join(at, name)[len(root) :] for at, _, files in walk for name in files]
    return sorted((name.replace(os.sep, "/") for name in names), key=in_natural_order)


def _raise(error: OSError) -> None:
    raise error


def in_natural_order(name: str) -> tuple[list[str], str]:
    """So that `round2` comes before `round10`."""
    parts = re.split(r"([0-9]+)", text_in_ascii(name))
    return [part.zfill(20) if part.isdigit() else part for part in parts], name


def _in_folder(folder: Location, kinds: Kinds, notices: list[str], above: str = "") -> list[Source]:
    names = files_under(folder)
    if PLAN in names and MANIFEST not in names:
        raise ScorepipeError(f"{folder.name} holds an unfinished run. Finish that run first.")
    shown = [
        name for name in names if not any(part.startswith(_HIDDEN) for part in name.split("/"))
    ]
    kind_of = {name: suffixes(name)[0] for name in shown}
    present = set(kind_of.values())
    read = next((choice for choice in kinds if present & set(choice)), kinds[0])
    if others := [name for name in shown if kind_of[name] not in read]:
        notices.append(
            f"{folder.name}: passed over {counted(len(others), 'file')} of other kinds: "
            f"{listed(others, 5)}."
        )
    if len(others) == len(shown):
        raise ScorepipeError(f"The folder {folder.name} holds no {', '.join(read)} file.")
    return [
        Source(folder / name, _partitions(above + name)) for name in shown if kind_of[name] in read
    ]


def _partitions(relative: str) -> tuple[tuple[str, str | None], ...]:
    pairs = [folder.partition("=") for folder in relative.split("/")[:-1]]
    return tuple(
        (unquote(name), None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value))
        for name, equals, value in pairs
        if name and equals
    )
