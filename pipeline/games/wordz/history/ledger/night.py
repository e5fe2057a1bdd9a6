"""One run on a ledger: it learns what the ledger knows, and adds tonight's rows to it.

All that the night writes is staged first. The ledger changes only when the staged files are
committed, together with the run's own outputs.
"""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from types import TracebackType

import pandas as pd
import pyarrow as pa

from pipeline.batch import Scored
from pipeline.columns.names import name_key
from pipeline.engine.folder import locked
from pipeline.engine.grouped import Prior
from pipeline.errors import ScorepipeError
from pipeline.games.wordz import option_names as options
from pipeline.games.wordz.history.ledger import recall
from pipeline.games.wordz.history.ledger.replacing import Replacement, erasure_notices
from pipeline.games.wordz.history.ledger.sessions import Sessions
from pipeline.games.wordz.history.ledger.storage import (
    MANIFEST,
    Ledger,
    Manifest,
    file_name,
    ledger_folder,
)
from pipeline.games.wordz.history.ledger.views import FILE_KINDS, IDENTITY, LEDGER_VIEWS
from pipeline.games.wordz.history.moves import lacks_sessions
from pipeline.games.wordz.history.opening import known_totals
from pipeline.games.wordz.history.ranges import UNCLAIMED
from pipeline.games.wordz.settings import WordzSettings
from pipeline.summary.tally import Counts, added
from pipeline.tables.locations import Location
from pipeline.tables.writing.parquet import ParquetSink
from pipeline.tables.writing.sinks import Sink, write_table
from pipeline.tables.writing.staging import Output, Outputs, write_whole


@dataclass(frozen=True)
class LedgerRequest:
    """What the user asks of a ledger tonight."""

    path: str
    # The names of the players whose whole history is in tonight's input.
    replaced: pd.Series | None = None
    bookmark: str | None = None
    dry_run: bool = False


class Night:
    """A context in which no other run can write to the ledger. `notices` is added to."""

    def __init__(
        self,
        request: LedgerRequest,
        settings: WordzSettings,
        notices: list[str],
        other_paths: Iterable[str] = (),
    ) -> None:
        self._request, self._settings, self._notices = request, settings, notices
        self._folder = ledger_folder(request.path)
        for other in map(Location.of, other_paths):
            if other.real_path.is_relative_to(self._folder.real_path):
                raise ScorepipeError(f"{other.name} is inside the ledger. Keep it somewhere else.")
        # They take the LEDGER_VIEWS. A dry run has none.
        self.sinks: dict[str, Sink] = {}
        self._staged: dict[str, Output] = {}
        self._is_staged = False
        # `prior` finds these out.
        self._tonights_opening: pd.DataFrame | None = None
        self._misspelt = pa.array([], pa.string())

    def __enter__(self) -> "Night":
        with ExitStack() as stack:
            if not self._request.dry_run:
                stack.enter_context(locked(self._folder))
            self._ledger = Ledger(self._folder)
            self._manifest = self._tonights_manifest()
            self._ledger.check_files()
            self._sessions = Sessions(self._ledger) if self._ledger.manifest.nights else None
            self._outputs = stack.enter_context(Outputs())
            if self._request.dry_run:
                self._notices.append("This is a dry run, so the ledger stays as it was.")
            else:
                self.sinks = {view: self._open(kind) for view, kind in FILE_KINDS.items()}
            self._held = stack.pop_all()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        with self._held:
            if self._is_staged and error is None:
                Ledger(self._folder).sweep()

    def _open(self, kind: str) -> Sink:
        name = file_name(kind, self._manifest.nights)
        self._staged[name] = self._outputs.open(self._folder / name)
        return ParquetSink(self._staged[name])

    def _tonights_manifest(self) -> Manifest:
        """The manifest after tonight, as yet with the last night's files."""
        last, settings, curve = self._ledger.manifest, self._settings, self._settings.curve
        tonight = replace(
            last,
            nights=last.nights + 1,
            corrections=settings.corrections,
            order_by=settings.order_by is not None,
            bookmark=self._request.bookmark or last.bookmark,
            session=settings.session,
            curve={"levels": list(curve.levels), "totals": list(curve.totals)} if curve else None,
        )
        if last.nights:
            _refuse_other_rules(last, tonight, self._folder)
            self._notices += _differences(last, tonight)
        return tonight

    def prior(self, given: Prior) -> Prior:
        """What the run knows beforehand. Only the first night takes the `given` opening totals.

        Later nights open with the ledger's players. The rest depends on tonight's rows, and so is
        left to `_recall`, which the engine calls once it has parsed them.
        """
        tables = dict(given.tables)
        if self._sessions is None:
            unclaimed = sorted(given.shared.keys() & UNCLAIMED.values())
            shared = {name: given.shared[name] for name in unclaimed}
            self._manifest = replace(self._manifest, shared=shared)
        else:
            self._tonights_opening = tables.pop("opening", None)
            players, self._misspelt = recall.as_opening(self._ledger.read("players"))
            tables = {"opening": players} | tables
            self._notices += self._opening_notices()
        return Prior(tables, recall=partial(self._recall, tables))

    def _opening_notices(self) -> list[str]:
        """What a later night says of the opening totals."""
        notices = []
        if self._tonights_opening is not None:
            if self._request.replaced is None:
                use = "was not used"
            else:
                use = f"serves only {options.REPLACE}"
            notices.append(f"{options.OPENING} {use}: the ledger keeps that of its first night.")
        if any(self._manifest.shared.values()):
            notices.append(
                "The ledger began with opening totals that have a doubt about every player. "
                "That can hold changes back until you start a new ledger from a full export."
            )
        return notices

    def _recall(
        self, first_tables: dict[str, pd.DataFrame], parsed: Iterable[pd.DataFrame], found: Counts
    ) -> Prior:
        """The whole prior, given tonight's `parsed` rows and what the engine `found` in them.

        It has the `first_tables`, and the tables `replaced` and `earlier` if there are such.
        """
        # They are moved, not copied: the first prior lasts for the whole run, and would keep
        # millions of players in memory.
        tables = dict(first_tables)
        first_tables.clear()
        shared = self._manifest.shared | known_totals(tables)
        if lacks_sessions(added(shared, found), self._settings):
            # The export has probably failed, so the next one must reach as far back.
            self._manifest = replace(self._manifest, bookmark=self._ledger.manifest.bookmark)

        if self._request.replaced is None and self._sessions is None:
            return Prior(tables, shared)
        columns = ["player"] if self._sessions is None else IDENTITY
        tonight = pd.concat([rows.filter(columns) for rows in parsed], ignore_index=True)
        if self._request.replaced is not None:
            replacement = Replacement.of(self._request.replaced, tonight["player"])
            tables |= self._forget(replacement, tables.get("opening"))
        if self._sessions is not None:
            doubts, corrections = self._ledger.read("doubts"), self._settings.corrections
            tables["earlier"] = recall.earlier_rows(
                self._sessions, tonight, doubts, self._misspelt, corrections
            )
            shared = added(shared, recall.still_unclaimed(tables["earlier"], tonight))
        return Prior(tables, shared)

    def _forget(
        self, replacement: Replacement, players: pd.DataFrame | None
    ) -> dict[str, pd.DataFrame]:
        """Forget those players' rows. Gives the table `replaced`, and `opening` restarted."""
        had_rows = replacement.forget_rows(self._sessions) if self._sessions else set()
        tables = {"replaced": replacement.table(players)}
        self._notices += erasure_notices(tables["replaced"], had_rows)
        if players is not None:
            tables["opening"] = replacement.restarted(players, self._tonights_opening)
        return tables

    def add(self, batches: Sequence[Scored]) -> None:
        """Write and commit a night that was scored in memory, and so has no other outputs."""
        for name, sink in self.sinks.items():
            for scored in batches:
                write_table(sink, LEDGER_VIEWS[name].table(scored))
            sink.close()
        self.stage().commit()

    def stage(self) -> Outputs:
        """Finish the night's files, once its sinks are closed. Committing them adds the night."""
        if self._request.dry_run:
            return self._outputs
        last = self._ledger.manifest
        files = {name: last.files[name] for name in last.session_files().values()}
        if self._sessions is None:
            # A run that is killed while it commits must not leave files without a manifest.
            write_whole(self._folder / MANIFEST, last.encoded())
        else:
            nights, tonight = self._sessions.nights_to_rewrite(), self._manifest.nights
            rewritten = self._sessions.rewrite(nights, tonight, self._folder, self._outputs)
            old_names = last.session_files()
            for night, output in rewritten.items():
                del files[old_names[night]]
                self._staged[os.path.basename(output.location.path)] = output
            if len(forgotten := self._sessions.forgotten_rows(nights)):
                sink = self._open("forgotten")
                write_table(sink, forgotten)
                sink.close()
        self._outputs.seal()
        files |= {name: output.checksum() for name, output in self._staged.items()}
        manifest = replace(self._manifest, files=dict(sorted(files.items())))
        self._outputs.open(self._folder / MANIFEST, last=True).write(manifest.encoded())
        self._outputs.seal()
        self._is_staged = True
        return self._outputs


def _refuse_other_rules(last: Manifest, tonight: Manifest, folder: Location) -> None:
    rules = {
        options.CORRECTIONS: (last.corrections, tonight.corrections),
        options.ORDER_BY: (last.order_by, tonight.order_by),
    }
    for option, (had, has) in rules.items():
        if had != has:
            raise ScorepipeError(
                f"The ledger {folder.name} was begun {'with' if had else 'without'} {option}, "
                "and every night must be counted alike."
            )


def _differences(last: Manifest, tonight: Manifest) -> list[str]:
    """A notice for each choice that may change from night to night, and has."""
    if last.session is None or tonight.session is None:
        return []
    notices = []
    if name_key(last.session) != name_key(tonight.session):
        notices.append(
            f'The session column is "{tonight.session}", but the last night\'s was '
            f'"{last.session}". If their ids differ, a session that comes again counts twice: '
            "then start a new ledger."
        )
    if last.curve != tonight.curve:
        before = "another curve" if last.curve and tonight.curve else _source_of_levels(last)
        notices.append(
            f"Levels come from {_source_of_levels(tonight)}, but the last night's came from "
            f"{before}. So players may move although they did not play."
        )
    return notices


def _source_of_levels(manifest: Manifest) -> str:
    return "a curve" if manifest.curve else "the formula"
