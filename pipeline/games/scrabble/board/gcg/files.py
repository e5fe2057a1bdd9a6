"""The bytes of game records: in plain or compressed files, or in zip and tar archives."""

import io
import tarfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import IO, NamedTuple

from pipeline.errors import ScorepipeError
from pipeline.tables.locations import Location, failures
from pipeline.tables.reading.streams import DECOMPRESSION_ERRORS, decompressed
from pipeline.tables.sources import find_sources, in_natural_order, suffixes

LARGEST_FILE = 16 << 20
# In a folder, archives are read only where there is no record.
RECORD_KINDS = ((".gcg",), (".zip", ".tar", ".tgz"))
_USUAL_SIZE = 1 << 16
_DAMAGE = (*DECOMPRESSION_ERRORS, zipfile.BadZipFile, tarfile.TarError, RuntimeError, ValueError)


class Stored(NamedTuple):
    name: str
    content: bytes = b""
    # Why there is no content.
    unreadable: str = ""


def record_locations(paths: Sequence[str], notices: list[str]) -> list[Location]:
    """The files that these paths, folders and globs name, each once."""
    return [source.location for source in find_sources(paths, notices, RECORD_KINDS, once=True)]


def stored_records(location: Location) -> Iterator[Stored]:
    """Each record file that the location is or holds. A failure is one more, which says why."""
    try:
        with failures("read", "the file", *_DAMAGE), ExitStack() as stack:
            file = stack.enter_context(location.open())
            # A read of the full limit would cost more than a whole game does.
            head = file.read(_USUAL_SIZE)
            if len(head) < _USUAL_SIZE or location.is_stream:
                file = io.BytesIO(head + (file.read() if len(head) == _USUAL_SIZE else b""))
            file.seek(0)
            if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
                yield from _or_nothing(location.name, _in_zip(location.name, file))
                return
            stream = stack.enter_context(decompressed(file, head))
            start = stream.read(_USUAL_SIZE)
            if start[257:262] == b"ustar":
                file.seek(0)
                stream = stack.enter_context(decompressed(file, head))
                yield from _or_nothing(location.name, _in_tar(location.name, stream))
            else:
                yield _within_limit(location.name, start, stream)
    except ScorepipeError as error:
        yield Stored(location.name, unreadable=str(error).rstrip("."))


def _within_limit(name: str, head: bytes, rest: IO[bytes]) -> Stored:
    content = head + rest.read(LARGEST_FILE) if len(head) == _USUAL_SIZE else head
    if len(content) > LARGEST_FILE:
        return Stored(
            name, unreadable=f"the file is larger than the limit of {LARGEST_FILE >> 20} MiB"
        )
    return Stored(name, content)


def _is_record(member: str) -> bool:
    is_hidden = member.rpartition("/")[2].startswith(".")
    return suffixes(member) == (".gcg", None) and not is_hidden


def _or_nothing(name: str, members: Iterator[Stored]) -> Iterator[Stored]:
    why = (
        "the archive holds no .gcg file; if it is a workbook, "
        "use scorepipe moves or scorepipe results"
    )
    yield next(members, Stored(name, unreadable=why))
    yield from members


def _in_zip(name: str, file: IO[bytes]) -> Iterator[Stored]:
    archive = zipfile.ZipFile(file)
    for member in sorted(filter(_is_record, archive.namelist()), key=in_natural_order):
        with archive.open(member) as stream:
            yield _within_limit(f"{name}/{member}", stream.read(_USUAL_SIZE), stream)


def _in_tar(name: str, stream: IO[bytes]) -> Iterator[Stored]:
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for member in archive:
            if (
                member.isfile()
                and _is_record(member.name)
                and (content := archive.extractfile(member))
            ):
                shown = f"{name}/{member.name.removeprefix('./')}".encode(errors="replace").decode()
                yield _within_limit(shown, content.read(_USUAL_SIZE), content)
