"""The ledger: a folder that remembers every session that was counted.

Each night adds one file of sessions, and replaces the files of players and of doubts. The manifest
lists them with their checksums, and replacing it is what commits the night.
"""

import json
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.batch import Scored
from pipeline.columns.arrays import Mask, mask_from_indices, to_arrow
from pipeline.columns.frames import to_frame, to_table
from pipeline.columns.hashes import possible_repeats
from pipeline.columns.keys import folded_keys
from pipeline.columns.numbers import LARGEST
from pipeline.columns.orders import ORDER
from pipeline.columns.partitions import ROW_ORDER, stacked
from pipeline.engine.folder import LOCK, locked
from pipeline.engine.grouped import Prior
from pipeline.engine.job import View
from pipeline.errors import ScorepipeError
from pipeline.games.wordz.history import recall
from pipeline.games.wordz.history.changes import levels_after
from pipeline.games.wordz.history.moves import Move
from pipeline.games.wordz.history.opening import known_totals
from pipeline.games.wordz.history.ordering import CUTOFF, RowStatus
from pipeline.games.wordz.history.ranges import OPEN, UNCLAIMED
from pipeline.games.wordz.settings import WordzSettings
from pipeline.render.reports import json_text
from pipeline.summary.tally import added
from pipeline.tables.locations import Location
from pipeline.tables.sources import files_under
from pipeline.tables.writing.parquet import ParquetSink
from pipeline.tables.writing.sinks import Sink
from pipeline.tables.writing.staging import Outputs, write_whole
from pipeline.threads import in_order

FORMAT_VERSION = 1
MANIFEST = "_ledger.json"
_OURS = re.compile(r"\.?(sessions|_players|_doubts)-\d{6}\.parquet.*|\.?_ledger\.json.*")
_FILES = {
    "sessions": "sessions-{:06}.parquet",
    "players": "_players-{:06}.parquet",
    "doubts": "_doubts-{:06}.parquet",
}
_ROWS_AT_ONCE = 1 << 20
_IDENTITY = ["player", "session", "points", "refused", *ORDER]
# The opening total's margins. The first ledgers had only their flags, which stay in the format.
_FLAG_OF_MARGIN = {"opening_may_gain": "was_too_low", "opening_may_lose": "was_too_high"}
# The total of a player who has passed 10^18, so that they stay past it.
_PAST_THE_LIMIT = 2 * LARGEST


def known_rows(rows: pd.DataFrame) -> Mask:
    """The rows that only repeat another, to the letter, and so tell a ledger nothing."""
    is_plain = ~rows["refused"] & (rows["status"] == RowStatus.COUNTS)
    has_odd_row = mask_from_indices(
        rows.loc[~is_plain, "player"], rows["player"].to_numpy().max(initial=0) + 1
    )
    suspects = rows[has_odd_row.take(rows["player"])].sort_values(ROW_ORDER)
    repeats = suspects.index[suspects.filter(_IDENTITY).duplicated()]
    return mask_from_indices(repeats, len(rows))


def _stamped(table: pa.Table) -> pa.Table:
    return table.replace_schema_metadata({"format_version": str(FORMAT_VERSION)})


def _sessions(scored: Scored) -> pa.Table:
    rows = scored.workings
    is_idle = rows["points"].isna() & ~rows["refused"]
    news = np.flatnonzero(~rows["is_known"] & ~is_idle)
    columns = {
        name: to_arrow(column).take(news)
        for name, column in rows.filter([*_IDENTITY, "may_subtract"]).items()
    }
    columns |= {name: scored.results[name].take(news) for name in ("error_code", "error_message")}
    return _stamped(pa.table(columns | scored.batch.places(news)))


def _players(scored: Scored) -> pa.Table:
    players = scored.groups["players"]
    flags = {flag: players[margin] > 0 for margin, flag in _FLAG_OF_MARGIN.items()}
    kept = players.filter(["player", *_FLAG_OF_MARGIN.keys(), *ORDER, *CUTOFF]).assign(
        **flags,
        is_listed=players["move"] != Move.no_player.value,
        total_points=players["total_points"],
        first_total=players.get("first_total", players["opening_total"]),
        stored_level=levels_after(players),
    )
    return _stamped(to_table(kept))


def _doubts(scored: Scored) -> pa.Table:
    return _stamped(to_table(scored.groups["doubts"][["player", "session"]].dropna()))


LEDGER_VIEWS = {
    f"ledger {name}": View(table, has_text_keys=True)
    for name, table in zip(_FILES, (_sessions, _players, _doubts), strict=True)
}


class Ledger:
    """One run at a time may be inside it, as a context. Nothing changes until `commit`."""

    def __init__(self, path: str, settings: WordzSettings, others: Iterable[str] = ()) -> None:
        self._folder = Location.of(path.rstrip("/") or path)
        self._rules = {
            "corrections": settings.corrections,
            "order_by": settings.order_by is not None,
        }
        if self._folder.store or not path:
            raise ScorepipeError(
                "--ledger needs a folder on this machine, so that it can be locked."
            )
        for other in map(Location.of, others):
            if other.real_path.is_relative_to(self._folder.real_path):
                raise ScorepipeError(f"{other.name} is inside the ledger. Keep it somewhere else.")

    def __enter__(self) -> "Ledger":
        with ExitStack() as stack:
            stack.enter_context(locked(self._folder))
            self._manifest = self._checked_manifest()
            self._night = self._manifest["nights"] + 1
            self._outputs = stack.enter_context(Outputs())
            staged = {
                name: self._outputs.open(self._folder / file.format(self._night))
                for name, file in _FILES.items()
            }
            # Take the LEDGER_VIEWS.
            self.sinks: dict[str, Sink] = {
                f"ledger {name}": ParquetSink(output) for name, output in staged.items()
            }
            self._held = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def _damaged(self, why: str) -> ScorepipeError:
        return ScorepipeError(
            f"The ledger {self._folder.name} is damaged: {why}. "
            "Restore it from a backup, or start a new one from a full export."
        )

    def _checked_manifest(self) -> dict[str, Any]:
        names = set(files_under(self._folder)) - {LOCK}
        if MANIFEST not in names:
            if shown := sorted(name for name in names if not name.startswith(".")):
                raise ScorepipeError(
                    f'{self._folder.name} holds "{shown[0]}" but no {MANIFEST}, so it is no whole '
                    "ledger. Restore it, or use an empty folder."
                )
            return {
                "format_version": FORMAT_VERSION,
                "nights": 0,
                **self._rules,
                "files": {},
                "shared": {},
            }
        try:
            manifest = json.loads((self._folder / MANIFEST).read())
            if (version := manifest["format_version"]) != FORMAT_VERSION:
                raise ScorepipeError(
                    f"The ledger {self._folder.name} has format {version}; "
                    f"this scorepipe reads format {FORMAT_VERSION}."
                )
            is_whole = manifest.pop("checksum") == _checksum_of(manifest)
        except ScorepipeError:
            raise
        except (ValueError, KeyError, TypeError):
            is_whole = False
        if not is_whole:
            raise self._damaged(f"{MANIFEST} has changed")
        for rule, value in self._rules.items():
            if manifest["nights"] and manifest[rule] != value:
                raise ScorepipeError(
                    f"The ledger {self._folder.name} was begun with{'out' * value} "
                    f"--{rule.replace('_', '-')}, and every night must be counted alike."
                )
        files = manifest["files"]
        if missing := sorted(files.keys() - names):
            raise self._damaged(f"{missing[0]} is missing")
        checksums = in_order((self._folder / name).checksum for name in files)
        for name, checksum in zip(files, checksums, strict=True):
            if checksum != files[name]:
                raise self._damaged(f"{name} has changed")
        return manifest | self._rules

    def _read(self, kind: str) -> pd.DataFrame:
        return to_frame(pq.read_table((self._folder / _FILES[kind].format(self._night - 1)).path))

    def prior(self, given: Prior, notices: list[str]) -> Prior:
        """What the run knows beforehand. Only the first night takes the `given` opening totals."""
        if self._night == 1:
            unclaimed = given.shared.keys() & UNCLAIMED.values()
            self._manifest["shared"] = {name: given.shared[name] for name in sorted(unclaimed)}
            return given
        if "opening" in given.tables:
            notices.append("--opening was not used: the ledger keeps that of its first night.")
        players = self._read("players")
        players["opening_total"] = (
            players.pop("total_points").fillna(_PAST_THE_LIMIT).astype("int64")
        )
        players["has_stored"] = players["stored_level"].notna()
        players["is_listed"] = players.get("is_listed", True)
        misspelt = pa.array([], pa.string())
        if "opening_may_gain" not in players:
            for margin, flag in _FLAG_OF_MARGIN.items():
                players[margin] = np.where(players[flag], OPEN, 0)
            # The first ledgers did not note the sessions on which two spellings disagree.
            folded = folded_keys(to_arrow(players["player"]))
            misspelt = folded.filter(possible_repeats(folded))
        tables = {"opening": players} | {
            name: table for name, table in given.tables.items() if name != "opening"
        }
        return Prior(tables, recall=partial(self._recall, tables, misspelt))

    def _recall(
        self, tables: dict[str, pd.DataFrame], misspelt: pa.Array, parsed: Iterable[pd.DataFrame]
    ) -> Prior:
        """Add the `earlier` rows of the sessions that come again tonight, or are in doubt.

        Any earlier row can decide whether a correction overdraws, so with corrections those
        players' other sessions come too. So do all those of the `misspelt` folded names.
        """
        tonight = pd.concat([rows.filter(_IDENTITY) for rows in parsed], ignore_index=True)
        doubts = self._read("doubts")
        sessions = pd.concat([tonight[["player", "session"]], doubts])
        keys = ["player"] if self._rules["corrections"] else ["session", "player"]
        wanted = recall.lookup_keys(sessions, keys)
        found = in_order(
            partial(recall.matching_rows, groups, wanted, misspelt) for groups in self._row_groups()
        )
        empty = pq.read_schema((self._folder / _FILES["sessions"].format(1)).path).empty_table()
        earlier = recall.without_claimed(stacked([empty, *found]), tonight, doubts)
        earlier = recall.as_read_today(earlier, self._rules["corrections"])
        unclaimed = recall.still_unclaimed(earlier, tonight)
        shared = added(self._manifest["shared"], unclaimed) | known_totals(tables)
        # The plan lasts for the whole run, and must not keep millions of players in memory.
        recalled = {name: tables.pop(name) for name in list(tables)}
        return Prior(recalled | {"earlier": earlier}, shared)

    def _row_groups(self) -> Iterator[list[tuple[str, int]]]:
        """The files' row groups, in runs large enough to be worth looking up a night's keys in."""
        run, rows = [], 0
        for night in range(1, self._night):
            path = (self._folder / _FILES["sessions"].format(night)).path
            metadata = pq.read_metadata(path)
            for group in range(metadata.num_row_groups):
                run.append((path, group))
                rows += metadata.row_group(group).num_rows
                if rows >= _ROWS_AT_ONCE:
                    yield run
                    run, rows = [], 0
        if run:
            yield run

    def commit(self) -> None:
        """Add the night, once its views are written and closed."""
        manifest = self._manifest
        if not manifest["nights"]:
            # A run that is killed in the next step must not leave files without a manifest.
            self._write_manifest(manifest)
        self._outputs.commit()
        files = {
            name: checksum
            for name, checksum in manifest["files"].items()
            if name.startswith("sessions")
        }
        for file in _FILES.values():
            files[file.format(self._night)] = (self._folder / file.format(self._night)).checksum()
        self._write_manifest(manifest | {"nights": self._night, "files": files})
        for name in set(filter(_OURS.fullmatch, files_under(self._folder))) - {MANIFEST, *files}:
            with suppress(OSError):
                os.remove((self._folder / name).path)

    def _write_manifest(self, manifest: dict[str, Any]) -> None:
        text = json_text(manifest | {"checksum": _checksum_of(manifest)})
        write_whole(self._folder / MANIFEST, text.encode())


def _checksum_of(manifest: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(manifest, sort_keys=True).encode())
