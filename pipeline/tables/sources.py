"""From the user's files, folders and globs to an ordered list of files, and their formats."""

import fnmatch
import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import PurePath
from urllib.parse import unquote

from pipeline.columns.notation import text_in_ascii
from pipeline.errors import NoTable, ScorepipeError
from pipeline.tables.locations import Location, failures
from pipeline.wording import counted, listed

COMPRESSIONS = {".gz": "gzip", ".bz2": "bzip2", ".xz": "xz", ".zst": "zstd", ".zstd": "zstd"}
FORMATS = {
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
READ_FORMATS = FORMATS | {".xls": "xls", ".ods": "ods"}

PLAN = "_plan.json"
MANIFEST = "_manifest.json"
# What shows that a folder's files are not simply its rows, and the way out.
_EXPORT = "whose log decides which files count. Export its rows to Parquet with its own tools"
_NOT_JUST_FILES = {
    r"_delta_log": f"a Delta Lake table, {_EXPORT}",
    r"metadata/[^/]*\.metadata\.json[^/]*": f"an Iceberg table, {_EXPORT}",
    r"\.hoodie": f"a Hudi table, {_EXPORT}",
    r"_spark_metadata": f"the output of a Spark stream, {_EXPORT}",
    r"_ledger\.json": "a ledger. Export it with the command `ledger`, and read the export",
    r"_temporary|\.(spark|hive)-staging[^/]*|[^/]*\._COPYING_": (
        "the output of a Spark or Hadoop job that has not finished. Finish it, or run it again"
    ),
}
# What editors, Spark, Hadoop and our own runs keep beside the data.
_NO_DATA = re.compile(
    r"(^|/)(\.|~\$|__MACOSX/|_(SUCCESS|(common_)?metadata|(started|committed)_\w+)$"
    r"|_(plan|manifest)\.json$|_parts/)"
)
_MAGIC = re.compile(r"[*?\[]")


def suffixes(name: str) -> tuple[str, str | None]:
    """The extension that names the format, and the compression around it."""
    path = PurePath(name.lower())
    compression = COMPRESSIONS.get(path.suffix)
    return PurePath(path.stem).suffix if compression else path.suffix, compression


def no_table(name: str) -> type[ScorepipeError]:
    """The error for content that is no table. Under a table's ending, it may have lost its rows."""
    return NoTable if READ_FORMATS.get(suffixes(name)[0], "json") == "json" else ScorepipeError


@dataclass(frozen=True)
class Source:
    location: Location
    # Columns from folder names such as `day=2026-03-01`.
    partitions: tuple[tuple[str, str | None], ...] = ()
    # One of several sheets that are read from a workbook.
    sheet: str | None = None
    # True if only its folder was named, so that it need not be a table.
    is_found: bool = False


def find_sources(inputs: Sequence[str], notices: list[str]) -> list[Source]:
    """The files that these paths, folders and globs name, in order, and each once."""
    sources: dict[object, Source] = {}
    for written in inputs:
        location = Location.of(written)
        with failures("read", location.name):
            for source in _expanded(written, location):
                if sources.setdefault(source.location.identity(), source) is not source:
                    notices.append(f"{source.location.name} is named again, and was read once.")
    # The parts of such a table may also be named one by one, or by a folder within it.
    names = (own.location.name for own in sources.values() if not own.location.store)
    parts = (name for name in names if len(sources) > 1 or suffixes(name)[0] == ".parquet")
    for root in {re.sub(r"(/data)?(/[^/]+=[^/]*)*$", "", os.path.dirname(own)) for own in parts}:
        marks = (glob.glob(mark, root_dir=root or ".") for mark in ("_*", ".*", "metadata/*"))
        _check_just_files(root or ".", list(chain(*marks)))
    return list(sources.values())


def _expanded(written: str, location: Location) -> Iterator[Source]:
    kind = _kind(location)
    if kind == "folder":
        yield from _in_folder(location)
    elif kind == "file":
        yield Source(location)
    elif _MAGIC.search(location.name):
        matches = _matching(written, location)
        if not matches:
            raise ScorepipeError(f"No file matches {location.name}.")
        fixed = location.name[: location.name.rfind("/", 0, _first_magic(location.name)) + 1]
        for match in matches:
            if _kind(match) == "folder":
                yield from _in_folder(match, match.name.removeprefix(fixed) + "/")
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


def _check_just_files(folder: str, names: Sequence[str]) -> None:
    """Stop if the folder, which has files of these names, is more or less than its rows."""
    listing = "\n".join(names)
    for mark, what in _NOT_JUST_FILES.items():
        if re.search(f"(?m)(^|/)({mark})(/|$)", listing):
            raise ScorepipeError(f"{folder} holds {what}.")
    if len(set(re.findall(r"(?m)(?:^|/)_(?:started|committed)_(\d+)$", listing))) > 1:
        raise ScorepipeError(f"{folder} holds the output of several Databricks jobs, {_EXPORT}.")
    plans = [name for name in names if os.path.basename(name) == PLAN]
    if {name.replace(PLAN, MANIFEST) for name in plans} - set(names):
        raise ScorepipeError(f"{folder} holds an unfinished run. Finish that run first.")


def _in_folder(folder: Location, above: str = "") -> list[Source]:
    names = files_under(folder)
    _check_just_files(folder.name, names)
    shown = [name for name in names if not _NO_DATA.search(name)]
    shown = [name for name in shown if not (folder / name).is_stream]
    if not shown:
        raise ScorepipeError(f"{folder.name} holds no file, but for any hidden ones.")
    return [Source(folder / name, _partitions(above + name), is_found=True) for name in shown]


def refuse_namesakes(sources: Sequence[Source], endings: Iterable[str]) -> None:
    """Stop if a folder has one name under two endings, as `a.csv` beside `a.xlsx` or `a.csv.bak`.

    A number at the end, as in `a.csv.1`, tells rotated logs apart.
    """
    ending = re.compile(f"(?i)({'|'.join(map(re.escape, endings))})([.~][a-z.~]*)?$")
    by_stem: dict[str, str] = {}
    for name in (source.location.name for source in sources if source.is_found):
        if (first := by_stem.setdefault(ending.sub("", name), name)) != name:
            raise ScorepipeError(
                f"{first} and {name} may be two copies of one table. Leave one out or, if both "
                "count, give one another name."
            )


def note_passed_over(names: Sequence[str], lacking: str, notices: list[str]) -> None:
    """Tell of the files in a folder that were not read."""
    if names:
        shown = listed(map(os.path.basename, names), 5)
        notices.append(f"Passed over {counted(len(names), 'file')} without {lacking}: {shown}.")


def _partitions(relative: str) -> tuple[tuple[str, str | None], ...]:
    pairs = [folder.partition("=") for folder in relative.split("/")[:-1]]
    return tuple(
        (unquote(name), None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value))
        for name, equals, value in pairs
        if name and equals
    )
