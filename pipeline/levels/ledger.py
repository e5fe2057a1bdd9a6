"""Exports a ledger, the folder in which releases up to 0.4 kept sessions between runs.

`_ledger.json` lists the ledger's files with their checksums. Each night has a file of sessions, and
the last night one of players. Format 2 adds a file of the rows that were replaced or erased, and
yet stayed in their night's file.
"""

import json
import os
import zlib
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.columns.arrays import offsets_of, to_arrow
from pipeline.columns.frames import TEXT, as_column, to_frame, to_table
from pipeline.columns.orders import NO_ORDER, ORDER, TIME, is_later, order_texts
from pipeline.columns.partitions import stacked
from pipeline.errors import ScorepipeError
from pipeline.levels.doubts import MARGINS, OPEN, UNCLAIMED, directions, total_range
from pipeline.levels.ids import session_fingerprints
from pipeline.levels.known import IdIndex
from pipeline.tables.locations import Location, failures
from pipeline.tables.reading.base import UNCOUNTED_ROW
from pipeline.tables.writing.sinks import open_sink, write_table
from pipeline.tables.writing.staging import Outputs
from pipeline.wording import counted, listed

_MANIFEST = "_ledger.json"
_FORMATS = (1, 2)
_UNCOUNTED = "a ledger did not count the row, and clearing its error_code does. The reason was: "


def export_ledger(path: str, output: str) -> list[str]:
    """Write the ledger's sessions and opening totals into a folder. Returns what to tell."""
    folder, target = (Location.of(own.rstrip("/") or own) for own in (path, output))
    if target.real_path.is_relative_to(folder.real_path):
        raise ScorepipeError(f"{target.name} is inside the ledger. Write somewhere else.")
    manifest = _checked_manifest(folder)
    players = _read(folder, f"_players-{manifest['nights']:06}.parquet")
    rows = _remembered_rows(folder, manifest)
    rows["owner"] = IdIndex(players["player"]).positions(rows["player"])
    rows = _with_verdicts(rows, players, corrections=manifest["corrections"])

    tables = {"sessions.parquet": _sessions(rows), "opening.parquet": _opening(players, manifest)}
    if manifest.get("curve"):
        steps = manifest["curve"]
        tables["curve.parquet"] = pa.table(
            {"level": steps["levels"], "total_points": steps["totals"]}
        )
    if not target.store:
        with failures("write", target.name):
            os.makedirs(target.path, exist_ok=True)
    with Outputs() as outputs:
        for name, table in tables.items():
            sink = open_sink(outputs.open(target / name))
            write_table(sink, table)
            sink.close()
        outputs.commit()

    sessions, opening, *curve = ((target / name).name for name in tables)
    command = f"scorepipe wordz levels {sessions} --opening {opening}"
    command += "".join(f" --curve {name}" for name in curve)
    said = [f"Wrote {counted(len(rows), 'row')} of {counted(len(players), 'player')}. Now run:"]
    said.append(f"{command} --players players.csv --no-rows")
    if manifest.get("bookmark"):
        said.append(f"The ledger's bookmark was {manifest['bookmark']}.")
    if len(miscounted := _miscounted(rows, players)):
        said.append(f"The ledger's totals of {listed(miscounted)} were not the sums of their rows.")
    return said


def _checked_manifest(folder: Location) -> dict[str, Any]:
    """Read the manifest. Stop unless it and the files that it lists are as they were written."""

    def damaged(name: str) -> ScorepipeError:
        return ScorepipeError(
            f"The ledger {folder.name} is damaged: {name} has changed. Restore it from a backup."
        )

    with failures("read", (folder / _MANIFEST).name), (folder / _MANIFEST).open() as file:
        content = file.read()
    try:
        manifest = json.loads(content)
        checksum, version = manifest.pop("checksum"), manifest["format_version"]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise damaged(_MANIFEST) from error
    if version not in _FORMATS or checksum != zlib.crc32(
        json.dumps(manifest, sort_keys=True).encode()
    ):
        raise damaged(_MANIFEST)
    if not manifest["nights"]:
        raise ScorepipeError(f"The ledger {folder.name} has no nights yet.")
    for name, own_checksum in manifest["files"].items():
        if (folder / name).checksum() != own_checksum:
            raise damaged(name)
    return manifest


def _read(folder: Location, name: str) -> pd.DataFrame:
    with failures("read", (folder / name).name), (folder / name).open() as file:
        return to_frame(pq.ParquetFile(file).read())


def _remembered_rows(folder: Location, manifest: dict[str, Any]) -> pd.DataFrame:
    """Read every night's rows but the forgotten ones, in the order in which they counted."""
    forgotten = pd.DataFrame(columns=["night", "row_group", "row"], dtype="int64")
    if (name := f"_forgotten-{manifest['nights']:06}.parquet") in manifest["files"]:
        forgotten = _read(folder, name)
    tables = []
    for name in sorted(name for name in manifest["files"] if name.startswith("sessions-")):
        with failures("read", (folder / name).name), (folder / name).open() as stored:
            file = pq.ParquetFile(stored)
            sizes = [file.metadata.row_group(own).num_rows for own in range(file.num_row_groups)]
            table = file.read()
        own = forgotten[forgotten["night"] == int(name.removeprefix("sessions-")[:6])]
        is_kept = np.ones(len(table), bool)
        is_kept[offsets_of(np.array(sizes, int)).take(own["row_group"]) + own["row"]] = False
        tables.append(table.filter(is_kept).replace_schema_metadata())
    rows = stacked(tables).astype({"points": "Int64"})
    if manifest["order_by"]:
        rows = rows.sort_values(["order_kind", "order", "order_fraction"], kind="stable")
    return rows.reset_index(drop=True)


def _with_verdicts(rows: pd.DataFrame, players: pd.DataFrame, *, corrections: bool) -> pd.DataFrame:
    """Add whether each row `counts` in the ledger, and why not, where `levels` would count it.

    A row's own error is that of its night, and a later row may have changed the verdict.
    """
    reasons = rows["error_message"].astype(TEXT).where(rows["refused"])
    counts = ~rows["refused"]
    if "order" in rows:
        cutoffs = _cutoffs(players).take(rows["owner"]).set_axis(rows.index)
        has_time = (
            (rows["order_kind"].where(counts) == TIME).groupby(rows["owner"]).transform("any")
        )
        kinds = rows["order_kind"].mask(has_time, TIME)
        kinds = kinds.mask(cutoffs["order_kind"] != NO_ORDER, cutoffs["order_kind"])
        is_other_kind = counts & (rows["order_kind"] != kinds)
        reasons[is_other_kind] = "numbers and times are mixed"
        counts &= ~is_other_kind

    sessions = [rows["owner"][counts], session_fingerprints(rows["session"])[0][counts]]
    by_session = rows.loc[counts, "points"].groupby(sessions)
    first = by_session.transform("first").reindex(rows.index)
    is_later_copy = (by_session.cumcount() > 0).reindex(rows.index, fill_value=False)
    is_refund = (rows["points"] != first) & ((rows["points"] < 0) | (first < 0))
    reasons[is_later_copy & is_refund.fillna(False)] = "a refund shares its session's id"
    counts &= ~is_later_copy
    if "order" in rows:
        counts &= is_later(rows, cutoffs)

    if corrections:
        overdrafts = _overdrafts(rows[counts], players["first_total"].tolist())
        reasons[overdrafts] = "it would take the total below 0"
        counts[overdrafts] = False
    # Copies of a row that did not count must not count in its place.
    copies = [rows["owner"], rows["session"], rows["points"]]
    reasons = reasons.fillna(reasons.mask(rows["refused"]).groupby(copies).transform("first"))
    return rows.assign(counts=counts, reason=reasons)


def _overdrafts(rows: pd.DataFrame, totals: list[int]) -> list[int]:
    """Find the refunds that would have taken a total below 0, which a ledger did not count."""
    rows = rows[rows["owner"].isin(rows.loc[rows["points"] < 0, "owner"])]
    overdrafts = []
    for place, owner, points in zip(
        rows.index, rows["owner"], rows["points"].tolist(), strict=True
    ):
        if totals[owner] + points < 0:
            overdrafts.append(place)
        else:
            totals[owner] += points
    return overdrafts


def _cutoffs(players: pd.DataFrame) -> pd.DataFrame:
    """The time through which each opening total had counted, as ORDER."""
    return pd.DataFrame({name: players.get(f"cutoff_{name}", 0) for name in ORDER}, players.index)


def _sessions(rows: pd.DataFrame) -> pa.Table:
    sessions = rows[["player", "session"]].rename(columns={"session": "session_id"})
    if "order" in rows:
        sessions["played_at"] = as_column(order_texts(rows))
    is_malformed = (rows["error_code"] == "malformed_row").fillna(False)
    # A row that is merely nobody's is refused again by itself.
    is_nobodys = (rows["player"] == "") & (rows["error_code"] == "missing_value").fillna(False)
    reasons = rows["reason"].mask(is_nobodys)
    codes = pd.Series(UNCOUNTED_ROW, rows.index, TEXT).mask(is_malformed, "malformed_row")
    return to_table(
        sessions.assign(
            # A line that may hide a second row is known by having an amount.
            points=rows["points"].mask(
                is_malformed & (rows["session"] != ""), rows["points"].fillna(0)
            ),
            source_file=rows["file"],
            source_line=rows["line"],
            error_code=codes.where(reasons.notna()),
            error_column=pd.Series(None, rows.index, TEXT),
            error_message=_UNCOUNTED + reasons,
        )
    )


def _opening(players: pd.DataFrame, manifest: dict[str, Any]) -> pa.Table:
    """Give the totals from before the ledger's first row, with their doubts and today's levels."""
    flags = {"may_gain": "was_too_low", "may_lose": "was_too_high"}
    margins = pd.DataFrame(
        {name: players.get(f"opening_{name}", players[flags[name]] * OPEN) for name in MARGINS}
    )
    unclaimed = {name: manifest["shared"].get(UNCLAIMED[name], 0) for name in MARGINS}
    is_listed = players.get("is_listed", pd.Series(True, players.index))
    ends = total_range(margins.assign(balance=players["first_total"], has_total=True), unclaimed)
    opening = players[["player"]].assign(
        total_points=players["first_total"].astype("Int64").where(is_listed),
        complete=is_listed & ~margins.any(axis=1),
        doubt=as_column(directions(margins)),
        stored_level=players["stored_level"].astype("Int64"),
        **ends,
        **{UNCLAIMED[name]: margin for name, margin in unclaimed.items() if margin},
    )
    if (cutoffs := _cutoffs(players))["order_kind"].any():
        opening["counted_through"] = as_column(order_texts(cutoffs))
    return to_table(opening[is_listed | margins.any(axis=1)])


def _miscounted(rows: pd.DataFrame, players: pd.DataFrame) -> list[str]:
    """Name the players whose total in the ledger is not what its own rules give."""
    earned = (
        rows[rows["counts"]].groupby("owner")["points"].sum().reindex(players.index, fill_value=0)
    )
    differs = players["total_points"].astype("Int64") != players["first_total"] + earned
    return to_arrow(players["player"][differs.fillna(False)]).to_pylist()
