"""A ledger's folder: which files it has, and whether they are whole.

Each night adds one file of sessions, and writes anew the files of players, of doubts and of
forgotten rows. The manifest lists them all with their checksums, and replacing it is what commits
the night. No file that a manifest lists is ever changed, so a killed run does no harm.
"""

import json
import os
import re
import zlib
from contextlib import suppress
from dataclasses import asdict, dataclass, field

import pandas as pd
import pyarrow.parquet as pq

from pipeline.columns.frames import to_frame
from pipeline.engine.folder import LOCK
from pipeline.errors import ScorepipeError
from pipeline.render.reports import json_text
from pipeline.tables.locations import Location, failures
from pipeline.tables.sources import files_under
from pipeline.threads import in_order

# Format 2 adds forgotten rows, rewritten files and the manifest's last three fields. A ledger of
# format 1 is one that has none of them yet.
FORMAT_VERSION = 2
MANIFEST = "_ledger.json"
_SESSIONS = r"sessions-(?P<night>\d{6})(\.night-\d{6})?\.parquet"
_OWN_NAME = rf"{_SESSIONS}|_(players|doubts|forgotten)-\d{{6}}\.parquet|_ledger\.json"
_STAGED_NAME = r"\.(?P<name>.+)\.[0-9a-f]{8}\.(partial|old)"


def file_name(kind: str, night: int) -> str:
    """The name of that night's `sessions`, `players`, `doubts` or `forgotten`."""
    # Readers of Parquet folders skip a name with an underscore, and so see only the sessions.
    prefix = "" if kind == "sessions" else "_"
    return f"{prefix}{kind}-{night:06}.parquet"


def rewritten_name(night: int, tonight: int) -> str:
    """The name of an earlier night's sessions, as tonight writes them again."""
    return f"sessions-{night:06}.night-{tonight:06}.parquet"


@dataclass(frozen=True)
class Manifest:
    nights: int = 0
    # Whether the nights were counted with these options. All must agree.
    corrections: bool = False
    order_by: bool = False
    # The checksum of each file.
    files: dict[str, int] = field(default_factory=dict)
    # The margins that the opening totals gave every player.
    shared: dict[str, int] = field(default_factory=dict)
    bookmark: str | None = None
    # The last night's session column, or None if that night had format 1.
    session: str | None = None
    # The last night's `levels` and `totals`, or None for the formula.
    curve: dict[str, list[int]] | None = None

    def encoded(self) -> bytes:
        """The content of its file."""
        fields = {"format_version": FORMAT_VERSION, **asdict(self)}
        return json_text(fields | {"checksum": _checksum_of(fields)}).encode()

    def session_files(self) -> dict[int, str]:
        """The name of each night's file of sessions, from the first night on."""
        matches = filter(None, (re.fullmatch(_SESSIONS, name) for name in sorted(self.files)))
        return {int(match["night"]): match[0] for match in matches}


def _checksum_of(fields: dict[str, object]) -> int:
    return zlib.crc32(json.dumps(fields, sort_keys=True).encode())


def ledger_folder(path: str) -> Location:
    """The folder at that path, which need not exist yet."""
    folder = Location.of(path.rstrip("/") or path)
    if folder.store or path == "-":
        raise ScorepipeError("A ledger needs a folder on this machine, so that it can be locked.")
    return folder


class Ledger:
    """A ledger as its last night left it. A folder that is empty or missing has no nights."""

    def __init__(self, folder: Location) -> None:
        self.folder = folder
        self.manifest = self._read_manifest()

    def _names(self) -> set[str]:
        if not os.path.lexists(self.folder.path):
            return set()
        with failures("read", self.folder.name):
            return set(files_under(self.folder)) - {LOCK}

    def _damaged(self, why: str) -> ScorepipeError:
        return ScorepipeError(
            f"The ledger {self.folder.name} is damaged: {why}. "
            "Restore it from a backup, or start a new one from a full export."
        )

    def _read_manifest(self) -> Manifest:
        names = self._names()
        if MANIFEST not in names:
            if shown := sorted(name for name in names if not name.startswith(".")):
                raise ScorepipeError(
                    f'{self.folder.name} holds "{shown[0]}" but no {MANIFEST}, so it is no whole '
                    "ledger. Restore it, or use an empty folder."
                )
            return Manifest()
        content = (self.folder / MANIFEST).read()
        try:
            fields = json.loads(content)
            version = fields["format_version"]
        except (ValueError, KeyError, TypeError) as error:
            raise self._damaged(f"{MANIFEST} has changed") from error
        if version not in range(1, FORMAT_VERSION + 1):
            raise ScorepipeError(
                f"The ledger {self.folder.name} has format {version}; "
                f"this scorepipe reads formats up to {FORMAT_VERSION}."
            )
        if fields.pop("checksum", None) != _checksum_of(fields):
            raise self._damaged(f"{MANIFEST} has changed")
        del fields["format_version"]
        return Manifest(**fields)

    def check_files(self) -> None:
        """Stop if a file that the manifest lists is missing, or has changed."""
        files = self.manifest.files
        if missing := sorted(files.keys() - self._names()):
            # A reader takes no lock, so a run may have committed and swept since it began.
            if self._read_manifest() != self.manifest:
                raise ScorepipeError(
                    f"Another run has just changed the ledger {self.folder.name}. Try again."
                )
            raise self._damaged(f"{missing[0]} is missing")
        checksums = in_order((self.folder / name).checksum for name in files)
        for name, checksum in zip(files, checksums, strict=True):
            if checksum != files[name]:
                raise self._damaged(f"{name} has changed")

    def has(self, kind: str) -> bool:
        """Whether the last night wrote a file of that kind."""
        return file_name(kind, self.manifest.nights) in self.manifest.files

    def read(self, kind: str) -> pd.DataFrame:
        """The last night's `players`, `doubts` or `forgotten`. `views.py` lists their columns."""
        file = self.folder / file_name(kind, self.manifest.nights)
        with failures("read", file.name):
            return to_frame(pq.ParquetFile(file.path).read())

    def sweep(self) -> None:
        """Remove the files that a run wrote, and that the manifest does not list."""
        for name in self._names() - {MANIFEST, *self.manifest.files}:
            staged = re.fullmatch(_STAGED_NAME, name)
            if re.fullmatch(_OWN_NAME, staged["name"] if staged else name):
                with suppress(OSError):
                    os.remove((self.folder / name).path)
