"""What `wordz sync` says and writes of its changes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Mask
from pipeline.columns.frames import to_table
from pipeline.levels.changes import Change, Conclusion, changing
from pipeline.levels.report import PlayerTables, changes_table
from pipeline.report.aggregate import Counts
from pipeline.report.model import MOST_EXAMPLES, Figure, Findings, Section
from pipeline.wording import counted, was


@dataclass(frozen=True)
class SyncTables(PlayerTables):
    """Concludes as `PlayerTables` does, and then applies the changes."""

    # Says which columns were joined, over the list of changes.
    title: str
    # Takes the players whose level must change, and tells whose did. None only shows them.
    update: Callable[[pd.DataFrame], Mask] | None

    def report(self, state: Counts) -> Findings:
        conclusion = self.concluded(state)
        # These may be large, so they are written before the update takes its locks.
        return Findings(
            tables=self.whole_tables(conclusion), then=partial(self._applied, conclusion, state)
        )

    def _applied(self, conclusion: Conclusion, state: Counts) -> Findings:
        players = conclusion.players
        changed = changing(players, Change.up, Change.down, Change.new)
        overtaken = changed[:0]
        if self.update:
            is_updated = self.update(changed)
            changed, overtaken = changed[is_updated], changed[~is_updated]
            players.loc[overtaken.index, "change"] = Change.overtaken.value

        findings = self._outcome(changed) + self.findings(conclusion, state)
        findings += _overtaken_findings(len(overtaken)) + _strangers_findings(players)
        findings.tables["level-ups"] = partial(_level_ups_table, changed)
        if in_doubt := int((players["change"] == Change.in_doubt.value).sum()):
            findings.failures.append(f"doubts held back {counted(in_doubt, 'change')}")
        return findings

    def _outcome(self, changed: pd.DataFrame) -> Findings:
        """Say how many levels changed, or would, and list the first."""
        count = len(changed)
        lead, advice = f"{counted(count, 'level')} {was(count)} changed", ""
        if not self.update:
            lead = f"{counted(count, 'level')} would change"
            advice = "Nothing was changed yet. --apply makes these changes."
        section = Section(
            "changes",
            self.title,
            ("player", "previous_level", "level", "total_points"),
            changes_table(changed.head(MOST_EXAMPLES)).to_pylist(),
            count,
            "--changes PATH writes them all",
            is_main=True,
            advice=advice,
        )
        applied = Figure("levels_applied", "Applied", count if self.update else 0)
        return Findings(leads=[lead], figures=[applied], sections=[section])


def _overtaken_findings(count: int) -> Findings:
    findings = Findings(figures=[Figure("players_overtaken", "Changed meanwhile", count)])
    if count:
        said = f"{counted(count, 'level')} {was(count)} not updated"
        findings.leads.append(f"{said}, since the game wrote first")
        findings.warnings.append(f"{said}, since the game changed or deleted the row meanwhile.")
    return findings


def _strangers_findings(players: pd.DataFrame) -> Findings:
    """Count the ids that have sessions and are no user's, such as those of erased users."""
    count = int((players["has_rows"] & ~players["in_stored"]).sum())
    findings = Findings(figures=[Figure("unknown_ids", "Unknown users", count)])
    if count:
        findings.remarks.append(f"the sessions of {counted(count, 'unknown user')} were left alone")
    return findings


def _level_ups_table(changed: pd.DataFrame) -> pa.Table:
    rises = changed[changed["change"] == Change.up.value]
    rises = rises.rename(columns={"stored_level": "from_level", "level": "to_level"})
    return to_table(rises[["player", "from_level", "to_level", "total_points"]])
