"""Reads the bytes of game records from plain or compressed files, and zip or tar archives.

The kind of file is told from its first bytes. A file that cannot be read does not stop the run: it
is passed on with the reason, and becomes one refused row.
"""

import io
import re
import tarfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import IO, NamedTuple

from pipeline.errors import ScorepipeError
from pipeline.tables.locations import Location, failures
from pipeline.tables.reading.streams import DECOMPRESSION_ERRORS, decompressed
from pipeline.tables.sources import (
    find_sources,
    in_natural_order,
    note_passed_over,
    refuse_namesakes,
    suffixes,
)
from pipeline.wording import listed

LARGEST_FILE = 16 << 20
_ARCHIVES = (".zip", ".tar", ".tgz")
_NO_RECORD_IN_ARCHIVE = (
    "the archive holds no .gcg file; if it is a workbook, use scorepipe moves or scorepipe results"
)
# Files are first read only this far. A read of the full limit would cost more than a whole game.
_HEAD_SIZE = 1 << 16
_ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
_TAR_SIGNATURE, _TAR_SIGNATURE_AT = b"ustar", 257
_DAMAGE = (*DECOMPRESSION_ERRORS, zipfile.BadZipFile, tarfile.TarError, RuntimeError, ValueError)


class Stored(NamedTuple):
    """One file, or one member of an archive, decompressed."""

    name: str
    content: bytes = b""
    # Why there is no content.
    unreadable: str = ""


def record_locations(paths: Sequence[str], notices: list[str]) -> list[Location]:
    """The files that these paths, folders and globs name. In a folder, content decides."""
    sources, passed_over = [], []
    for source in find_sources(paths, notices):
        if not source.is_found or holds_records(source.location):
            sources.append(source)
        else:
            passed_over.append(source.location.name)
    if not sources:
        raise ScorepipeError(f"There is no game record among {listed(passed_over, 5)}.")
    note_passed_over(passed_over, "game records", notices)
    refuse_namesakes(sources, [".gcg"])
    return [source.location for source in sources]


def holds_records(location: Location) -> bool:
    """Whether the file is named as a record, starts as one, or is an archive that may hold one."""
    suffix = suffixes(location.name)[0]
    if suffix == ".gcg" or location.is_stream:
        return suffix == ".gcg"
    first = next(stored_records(location))
    if suffix in _ARCHIVES:
        return first.unreadable != _NO_RECORD_IN_ARCHIVE
    return bool(re.search(rb"(?m)^\W*#player1", first.content))


def stored_records(location: Location) -> Iterator[Stored]:
    """Yield the file at this location, or each record in it if it is an archive.

    If reading fails, the last item has no content, and says why.
    """
    try:
        with failures("read", "the file", *_DAMAGE), ExitStack() as stack:
            file = stack.enter_context(location.open())
            head = file.read(_HEAD_SIZE)
            if len(head) < _HEAD_SIZE:
                file = io.BytesIO(head)
            elif location.is_stream:
                # A stream cannot be rewound.
                file = io.BytesIO(head + file.read())
            file.seek(0)
            if head.startswith(_ZIP_SIGNATURES):
                yield from _at_least_one(location.name, _in_zip(location.name, file))
                return
            stream = stack.enter_context(decompressed(file, head))
            start = stream.read(_HEAD_SIZE)
            if start.startswith(_TAR_SIGNATURE, _TAR_SIGNATURE_AT):
                file.seek(0)
                stream = stack.enter_context(decompressed(file, head))
                yield from _at_least_one(location.name, _in_tar(location.name, stream))
            else:
                yield _within_limit(location.name, start, stream)
    except ScorepipeError as error:
        yield Stored(location.name, unreadable=str(error).rstrip("."))


def _within_limit(name: str, head: bytes, rest: IO[bytes]) -> Stored:
    """Read the rest of a file whose `head` is read already, unless the file is too large."""
    content = head + rest.read(LARGEST_FILE) if len(head) == _HEAD_SIZE else head
    if len(content) > LARGEST_FILE:
        return Stored(
            name, unreadable=f"the file is larger than the limit of {LARGEST_FILE >> 20} MiB"
        )
    return Stored(name, content)


def _is_record(member: str) -> bool:
    is_hidden = member.rpartition("/")[2].startswith(".")
    return suffixes(member) == (".gcg", None) and not is_hidden


def _at_least_one(name: str, members: Iterator[Stored]) -> Iterator[Stored]:
    """Yield an archive's records, or one item which says that it has none."""
    yield next(members, Stored(name, unreadable=_NO_RECORD_IN_ARCHIVE))
    yield from members


def _in_zip(name: str, file: IO[bytes]) -> Iterator[Stored]:
    archive = zipfile.ZipFile(file)
    for member in sorted(filter(_is_record, archive.namelist()), key=in_natural_order):
        with archive.open(member) as stream:
            yield _within_limit(f"{name}/{member}", stream.read(_HEAD_SIZE), stream)


def _in_tar(name: str, stream: IO[bytes]) -> Iterator[Stored]:
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for member in archive:
            if not member.isfile() or not _is_record(member.name):
                continue
            content = archive.extractfile(member)
            if content:
                path = f"{name}/{member.name.removeprefix('./')}"
                # A member's name may hold bytes that are not UTF-8.
                shown = path.encode(errors="replace").decode()
                yield _within_limit(shown, content.read(_HEAD_SIZE), content)
