"""The tables of players, changes and doubts, and what a summary says of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import null_unless, to_arrow
from pipeline.columns.frames import TEXT, as_column, frame_of, leaders, taken, to_records, to_table
from pipeline.columns.numbers import LARGEST
from pipeline.columns.orders import order_texts
from pipeline.columns.partitions import ROW_ORDER, stacked
from pipeline.engine.grouped import rows_in_batch
from pipeline.games.wordz.rules import Curve, level, levels_of
from pipeline.levels import option_names as options
from pipeline.levels.changes import (
    ANYONE,
    HELD_BACK,
    Change,
    Conclusion,
    as_stored,
    changing,
    conclude,
)
from pipeline.levels.doubts import UNCLAIMED, Cause, directions, messages, total_range, wordings
from pipeline.levels.settings import LevelsSettings
from pipeline.report.aggregate import Counts, added
from pipeline.report.counts import doubts_findings, mismatches
from pipeline.report.model import (
    MOST_EXAMPLES,
    MOST_GROUPS,
    Drawing,
    Figure,
    Findings,
    Priority,
    Section,
)
from pipeline.report.spread import histogram, side_by_side, spread_findings
from pipeline.tables.batch import Scored
from pipeline.threads import in_order
from pipeline.wording import counted, was

CHANGE_FIGURES = ("players_up", "players_down", "player_count", "rows", "rows_to_mend", "refused")
WRONG_LEVELS = mismatches(
    "stored level",
    "wrong",
    "Wrong stored levels",
    ("player", "total_points", "recorded_level", "level", "level_delta"),
    "level_delta",
)
_ALL_PLAYERS = "--players PATH writes them all"
_PLAYERS_AT_ONCE = 1 << 17
# The columns of the players that the summary and the changes read.
_SUMMARIZED = [
    *("player", "spelling", "total_points", "has_total", "level", "complete", "change"),
    *("stored_level", "highest", "last", "drops"),
]
# The causes whose detail is the row's own error.
_OF_REFUSED_ROWS = [Cause.REFUSED_ROW, Cause.NO_PLAYER, Cause.CONFLICT]


@dataclass(frozen=True)
class PlayerTables:
    """Gathers the `players` and `doubts` of `history.py`, and concludes on them."""

    settings: LevelsSettings

    def measure(self, scored: Scored) -> Counts:
        doubts = scored.groups["doubts"]
        rows = rows_in_batch(doubts[ROW_ORDER])
        if len(rows):
            errors = as_column(scored.checks.messages_of(rows))
            details = doubts["detail"].mask(doubts["cause"].isin(_OF_REFUSED_ROWS), errors)
            doubts = doubts.assign(detail=details)
        table = to_table(doubts)
        for name, column in scored.batch.places(rows).items():
            table = table.append_column(name, column)
        return {
            "players": [
                to_table(scored.groups["players"].drop(columns=ROW_ORDER, errors="ignore"))
            ],
            "doubts": [table],
            "already_counted": scored.checks.count("already_counted"),
        }

    def merge(self, earlier: Counts, later: Counts) -> Counts:
        return added(earlier, later, most=None)

    def report(self, state: Counts) -> Findings:
        conclusion = self.concluded(state)
        return self.findings(conclusion, state) + Findings(tables=self.whole_tables(conclusion))

    def concluded(self, state: Counts) -> Conclusion:
        doubts = stacked(state.pop("doubts")).astype({"line": "Int64"})
        return conclude(stacked(state.pop("players")), doubts, self.settings)

    def whole_tables(self, conclusion: Conclusion) -> dict[str, Callable[[], pa.Table]]:
        return {
            "players": partial(_players_table, conclusion, self.settings),
            "doubts": partial(_doubts_table, conclusion, self.settings),
        }

    def findings(self, conclusion: Conclusion, state: Counts) -> Findings:
        """Summarize the conclusion, and give the table of changes."""
        settings = self.settings
        everyone = conclusion.players
        players = everyone.filter(_SUMMARIZED)
        if (is_nobody := everyone["change"] == Change.no_player.value).any():
            players = players[~is_nobody]

        first_doubts = _doubts_table(conclusion, settings, MOST_EXAMPLES).to_pylist()
        findings = doubts_findings({"count": len(conclusion.doubts), "examples": first_doubts})
        if settings.tracks_changes:
            findings += _held_back(players, settings) + _changes_findings(players)
            findings.figures.append(
                Figure("already_counted", "Already counted", state["already_counted"])
            )
        if settings.has_totals:
            findings += fallen_totals(players)
        findings += players_findings(players, settings.curve)
        if everyone["in_opening"].any():
            opening_totals = everyone["opening_total"][players.index].to_numpy()
            opening_levels = level(opening_totals.clip(0), settings.curve)
            changed = int((players["level"] != opening_levels).sum())
            findings.figures.append(Figure("levels_changed", "Levels changed", changed))
        if not everyone["counted"].any() and (settings.tracks_changes or not settings.has_totals):
            findings.failures.append("no row could be counted")
        findings.tables["changes"] = partial(changes_table, players)
        return findings


def player_columns(players: pd.DataFrame, curve: Curve | None) -> pd.DataFrame:
    """Give each `player` with their total, the level columns, and whether they are `complete`."""
    totals = players["total_points"]
    if not players["has_total"].all():
        totals = totals.astype("Int64").where(players["has_total"])
    levels = levels_of(totals, curve)
    return players[["player"]].assign(**levels, complete=players["complete"])


def _levels_after(players: pd.DataFrame) -> pd.Series:
    """Work out each player's stored level once the changes are applied."""
    keeps_stored = players["change"] >= Change.in_doubt.value
    return players["level"].astype("Int64").mask(keeps_stored, players["stored_level"])


def _players_table(conclusion: Conclusion, settings: LevelsSettings) -> pa.Table:
    """Build the rows of --players, with all that a later run needs to read them as --opening."""
    everyone = conclusion.players
    has_debts = (everyone["balance"] < 0).any()

    def rows_from(start: int) -> pa.Table:
        players = as_stored(everyone[start : start + _PLAYERS_AT_ONCE])
        # A name that is no player's has a range, for a later run to add to, but no total or level.
        is_nobody = players["change"] == Change.no_player.value
        if is_nobody.any():
            may_have_played = players["may_have_played"] | ~players["has_rows"]
            players = players[~is_nobody | (may_have_played & ~players["complete"])]
        has_total = players["has_total"] & (players["change"] != Change.no_player.value)
        table = player_columns(players.assign(has_total=has_total), settings.curve)
        if "order" in players:
            table["counted_through"] = as_column(order_texts(players))
        table["doubt"] = as_column(directions(players))
        if settings.tracks_changes:
            table["stored_level"] = _levels_after(players)
        if has_debts:
            table["points_owed"] = (-players["balance"]).clip(0, LARGEST)
        if any(conclusion.unclaimed.values()):
            table = table.assign(
                **{UNCLAIMED[name]: own for name, own in conclusion.unclaimed.items()}
            )
        return to_table(table.assign(**total_range(players, conclusion.unclaimed)))

    starts = range(0, max(len(everyone), 1), _PLAYERS_AT_ONCE)
    return pa.concat_tables(in_order(partial(rows_from, start) for start in starts))


def changes_table(players: pd.DataFrame) -> pa.Table:
    """Build the rows of --changes."""
    changed = changing(players, Change.up, Change.down, Change.new)
    changed = changed.rename(columns={"stored_level": "previous_level"})
    return to_table(changed[["player", "previous_level", "level", "total_points", "complete"]])


def _doubts_table(
    conclusion: Conclusion, settings: LevelsSettings, most: int | None = None
) -> pa.Table:
    """Build the rows of --doubts, or only the first `most`."""
    doubts = conclusion.doubts[:most]
    is_own = (doubts["player"] != ANYONE).to_numpy()
    owners = as_stored(taken(conclusion.players, doubts["player"].to_numpy()[is_own]))
    owners = owners.set_axis(doubts.index[is_own])
    names = owners["player"].reindex(doubts.index, fill_value="")
    owners = owners[owners["change"] != Change.no_player.value]
    figures = total_range(owners, conclusion.unclaimed).assign(
        previous_level=owners["stored_level"],
        level=owners["level"].astype("Int64").where(owners["has_total"]),
    )
    figures = figures.reindex(doubts.index)
    codes = {cause.value: wording.code for cause, wording in wordings().items()}
    texts = messages(doubts.assign(name=names), settings.headers.get("total_points", ""))
    table = {
        "code": pa.array(doubts["cause"].map(codes).tolist(), pa.string()),
        "player": to_arrow(names),
        "message": pa.array(texts, pa.string()),
        "file": to_arrow(doubts["file"].astype(TEXT)),
        "line": to_arrow(doubts["line"]),
        "previous_level": to_arrow(figures["previous_level"]),
        "level": to_arrow(figures["level"]),
        "direction": directions(doubts),
        "lowest_total": to_arrow(figures["lowest_total"]),
        "highest_total": to_arrow(figures["highest_total"]),
    }
    return pa.table(table)


def _held_back(players: pd.DataFrame, settings: LevelsSettings) -> Findings:
    """List the changes that are held back, and say how to get them."""
    held = changing(players, *HELD_BACK)
    # Without stored levels, the summary does not even say that none is held back.
    if held.empty and players["stored_level"].isna().all():
        return Findings()
    is_past_limit = held["change"] == Change.past_max_down.value
    first = held.head(MOST_EXAMPLES)
    examples = frame_of(
        {
            "player": first["player"].array,
            "previous_level": first["stored_level"].array,
            "level": null_unless(first["level"], first["has_total"].to_numpy()),
            "total_points": null_unless(first["total_points"], first["has_total"].to_numpy()),
            "reason": pa.array(np.where(is_past_limit[first.index], "goes down", "in doubt")),
        }
    )
    rest = "--players PATH writes every player's level and stored_level"
    section = Section(
        "held_back",
        "Held back",
        tuple(examples),
        to_records(examples),
        len(held),
        rest,
        priority=Priority.ACTION,
    )
    findings = Findings(sections=[section])
    if len(held):
        findings.alerts.append(f"{counted(len(held), 'change')} {was(len(held))} held back")
    if in_doubt := int((~is_past_limit).sum()):
        findings.warnings.append(
            f"{counted(in_doubt, 'change')} {was(in_doubt)} held back by doubts, "
            f"which {options.DOUBTS.with_placeholder()} lists."
        )
    if down := int(is_past_limit.sum()):
        limit = str(settings.max_down)
        given = options.MAX_DOWN.set_to(int(limit) if limit.isdigit() else limit)
        said = (
            f"{counted(down, 'player')} would go down, more than {given}, so none does. "
            f"If no sessions are missing, pass {options.MAX_DOWN.set_to(down)}"
        )
        if settings.fails_past_max_down:
            findings.failures.append(said)
        else:
            findings.warnings.append(f"{said}.")
    return findings


def _changes_findings(players: pd.DataFrame) -> Findings:
    """Count the players by change, and by level before and after."""
    sizes = np.bincount(players["change"], minlength=len(Change)).tolist()
    up, down, same, new, *_ = sizes
    held = sum(sizes[change] for change in HELD_BACK)
    counts = {"up": up, "down": down, "same": same, "new": new, "held_back": held}
    findings = Findings()
    for name, count in counts.items():
        findings.figures.append(
            Figure(f"players_{name}", name.replace("_", " ").capitalize(), count)
        )
    before = histogram(players["stored_level"].dropna().to_numpy("int64"))
    if before:
        findings.leads.append(f"{up:,} up, {down:,} down and {same:,} unchanged")
    if new:
        findings.leads.append(f"{counted(new, 'player')} had no stored level")
    if not before:
        return findings

    phrases = ("go up", "go down", "stay", "had none stored", "are held back")
    rows = [
        {"players": phrase, "count": count}
        for phrase, count in zip(phrases, counts.values(), strict=True)
        if count
    ]
    after = histogram(_levels_after(players).dropna().to_numpy("int64"))
    levels = side_by_side("level", before=before, after=after)
    findings.sections += [
        Section(
            "moves",
            "Level changes",
            ("players", "count"),
            rows,
            bars="count",
            priority=Priority.OVERVIEW,
        ),
        Section(
            "levels_before_and_after",
            "Players at each level, before and after",
            ("level", "before", "after"),
            levels,
            drawing=Drawing("pipeline.levels", "before_and_after"),
            priority=Priority.OVERVIEW,
            rows_on_terminal=len(levels),
        ),
    ]
    return findings


def fallen_totals(players: pd.DataFrame) -> Findings:
    """List the players whose cumulative total fell. Reads `drops`, `highest` and `last`."""
    names = {"player": "player", "drops": "times", "highest": "highest_total", "last": "last_total"}
    fallen = players.loc[players["drops"] > 0, list(names)].rename(columns=names)
    drops = int(fallen["times"].sum())
    section = Section.of(
        "decreases",
        "Totals that went down",
        fallen,
        MOST_EXAMPLES,
        rest="the results hold every row",
        priority=Priority.ACTION,
    )
    return Findings(
        alerts=[f"{counted(drops, 'total')} went down"] if drops else [],
        figures=[Figure("totals_decreased", "Totals that went down", drops)],
        sections=[section],
    )


def players_findings(players: pd.DataFrame, curve: Curve | None) -> Findings:
    """Say whose total is in doubt, how many players there are at each level, and who leads.

    Reads `player`, `total_points`, `has_total`, `level` and `complete`.
    """
    players = players[["player", "total_points", "has_total", "level", "complete"]]
    incomplete = np.flatnonzero(~players["complete"])
    first_incomplete = player_columns(taken(players, incomplete[:MOST_EXAMPLES]), curve)
    top = player_columns(leaders(players, "total_points", "player", MOST_GROUPS), curve)
    levels = histogram(players["level"].to_numpy()[players["has_total"]])
    in_doubt = Section(
        "incomplete",
        "Players whose total is in doubt",
        ("player", "total_points", "level"),
        to_records(first_incomplete),
        len(incomplete),
        _ALL_PLAYERS,
    )
    findings = Findings(
        figures=[
            Figure("incomplete_players", "Players in doubt", len(incomplete)),
            Figure("player_count", "Players", len(players)),
        ],
        sections=[in_doubt],
    )
    findings += spread_findings(levels, "level", "Players at each level", "players")
    findings.sections.append(
        Section(
            "players",
            "Players",
            tuple(top),
            to_records(top),
            len(players),
            _ALL_PLAYERS,
            bars="total_points",
        )
    )
    return findings
