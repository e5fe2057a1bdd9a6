"""Describes an event for its director, as the findings of a run's summary.

The findings hold the figures, notices and sections that the terminal and --report show. They also
hold functions that make the side tables and the page, which are called only if an option asks.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from pipeline.columns.frames import TEXT, to_frame, to_table
from pipeline.report.counts import doubts_findings
from pipeline.report.model import MOST_EXAMPLES, MOST_GROUPS, Figure, Findings, Priority, Section
from pipeline.tournament.director import Tournament
from pipeline.tournament.event import Event
from pipeline.tournament.outputs.cards import move_text, record_text
from pipeline.tournament.outputs.cross_table import cross_table
from pipeline.tournament.outputs.page import Boards
from pipeline.tournament.outputs.page_text import render_page
from pipeline.tournament.outputs.prizes import prizes
from pipeline.tournament.outputs.progress import has_last_round, why_unfinished
from pipeline.tournament.outputs.ratings_file import submission
from pipeline.tournament.player_games import games_table, games_to_play
from pipeline.tournament.statistics import records
from pipeline.wording import counted, listed, was

_MOST_ON_TERMINAL = 40
# Ranking a season twice more would add a fifth to the run of a larger one, which has --season.
_MOST_PLAYER_GAMES_IN_SEASON = 200_000
_SHOWN_OF_SEASON = (
    *("rank", "player", "events", "games", "record", "win_percentage", "spread"),
    *("spread_per_game", "mean_score", "high_game", "move"),
)
# A section that lists players, with a table for each division.
_overview = partial(
    Section.of,
    most=MOST_GROUPS,
    priority=Priority.OVERVIEW,
    rows_in_markdown=MOST_GROUPS,
    split_by=("division",),
)


def tournament_findings(
    event: Event, *, has_records: bool, boards: Boards | None = None
) -> Findings:
    """Gather the figures, notices, sections and side tables of an event.

    `has_records` says whether the input had recorded totals beside the recomputed ones.
    """
    player_games, ranked, rulings = event.player_games, event.standings, event.rulings
    for_report = _for_report(event) if event.tournament.has_report else Findings()
    first_doubts = {
        "count": len(event.doubts),
        "examples": event.doubts_table(MOST_EXAMPLES).to_pylist(),
    }
    findings = doubts_findings(first_doubts)
    findings = findings + _changed_and_uncounted_games(player_games, has_records=has_records)
    findings.figures.insert(
        0, Figure("ranked_players", "Players", event.ranked["player"].nunique())
    )
    findings.notices += [
        *event.notices,
        *_notices(player_games, event.tournament),
        *for_report.notices,
    ]
    if event.absentees:
        findings.notices.append(f"Entered, with no game: {listed(event.absentees, 5)}.")
    findings += _pending_and_accepted(event)
    season = _season(event)
    findings.sections += [
        Section(
            "rulings",
            "Rulings",
            ("game", "players", "winner", "spread"),
            rulings,
            priority=Priority.OVERVIEW,
            rows_in_markdown=MOST_GROUPS,
        ),
        *season,
        _standings(event, is_main=not season),
        *for_report.sections,
        Section(
            "records",
            "Records",
            ("record", "points", "player", "against", "event", "round", "game"),
            [
                {**row, "event": event.names[row["event"]] if event.is_season else None}
                for row in records(player_games)
            ],
            priority=Priority.OVERVIEW,
        ),
    ]
    findings.tables = {
        "standings": partial(to_table, ranked),
        "season": lambda: to_table(event.season),
        "stats": lambda: to_table(event.statistics()),
        "games": partial(event.games, has_records=has_records),
        "doubts": event.doubts_table,
        "prizes": lambda: to_table(event.without_unused_division(prizes(event))),
    }
    if event.ranked.empty:
        findings.empty = ["standings", "season", "page", "prizes"]
    if event.tournament.page:
        findings.documents = {
            "page": partial(render_page, event, boards or {}, event.tournament.page)
        }
    findings.notices += _about_the_end(event)
    if event.tournament.tou:
        findings += submission(event, event.tournament.tou)
    return findings


def _about_the_end(event: Event) -> list[str]:
    """Say how the latest round was taken, where only that decides whether the event is over."""
    page, tou = event.tournament.page, event.tournament.tou
    if not (page or tou) or event.is_season:
        return []
    latest = event.player_games["round_number"].max()
    if pd.isna(latest) or has_last_round(event) or why_unfinished(event):
        return []
    if tou:
        return [f"--tou ends the event after round {latest}. If more are to come, pass --rounds N."]
    return [f'If round {latest} was the last, pass --rounds {latest}, and the page says "Final".']


def _standings(event: Event, *, is_main: bool) -> Section:
    """The standings. People are told of the entrants without a game in a notice instead."""
    table, rest = event.standings, "--standings PATH writes them all"
    section = partial(
        _overview,
        "standings",
        "Standings",
        rest=rest,
        rows_on_terminal=_MOST_ON_TERMINAL,
        is_main=is_main,
    )
    if not event.absentees:
        return section(table)
    return replace(
        section(table), for_people=section(table[~table["player"].isin(event.absentees)])
    )


def _season(event: Event) -> list[Section]:
    """A season's table, which on a terminal takes the place of the standings."""
    if not event.is_season or len(event.player_games) > _MOST_PLAYER_GAMES_IN_SEASON:
        return []
    section = _overview(
        "season",
        "Season",
        event.season,
        rest="--season PATH writes them all",
        rows_on_terminal=_MOST_ON_TERMINAL,
        is_main=True,
    )
    rows = [
        {
            **row,
            "record": record_text(row["wins"], row["losses"], row["ties"]),
            "move": move_text(row["move"]),
        }
        for row in section.rows
    ]
    return [replace(section, for_people=replace(section, columns=_SHOWN_OF_SEASON, rows=rows))]


def _pending_and_accepted(event: Event) -> Findings:
    """Count the games that are still to be played, and the doubts that were accepted."""
    player_games, accepted = event.player_games, len(event.accepted)
    pending = games_to_play(player_games)
    findings = Findings(
        figures=[
            Figure("games_to_play", "Still to play", pending),
            Figure("doubts_accepted", "Doubts accepted", accepted),
        ]
    )
    if pending:
        findings.remarks.append(f"{counted(pending, 'game is', 'games are')} still to be played")
    is_void = (
        player_games["complete"]
        & ~player_games["counts"]
        & player_games.get("is_called_void", False)
    )
    if void := player_games.loc[is_void, "game_id"].nunique():
        findings.remarks.append(f"{counted(void, 'game is', 'games are')} void")
    if event.tournament.accepted:
        findings.remarks.append(f"{counted(accepted, 'doubt')} {was(accepted)} accepted")
    return findings


def _for_report(event: Event) -> Findings:
    """The cross-table and the players' statistics, which are too wide for a terminal."""
    statistics = _overview(
        "statistics",
        "Players' statistics",
        event.statistics(MOST_GROUPS),
        rest="--stats PATH writes them all",
        rows_on_terminal=0,
    )
    findings = cross_table(event)
    findings.sections.append(replace(statistics, count=len(event.ranked)))
    return findings


def _changed_and_uncounted_games(player_games: pd.DataFrame, *, has_records: bool) -> Findings:
    """List the games whose result changed, and those that count for nobody."""
    is_first_player_game = ~player_games["game_id"].duplicated()
    is_not_void = player_games["counts"] | ~player_games["complete"]
    games = player_games.loc[
        is_first_player_game & is_not_void, ["game", "complete", "spoilt", "result_changed"]
    ]
    changed = int(games["result_changed"].sum())
    changes = to_frame(
        games_table(player_games[player_games["result_changed"]], has_records=has_records)
    )
    changes = changes.drop(columns=["spread", "result_changed", "complete"])
    left_out = games[~games["complete"]]
    reasons = np.where(left_out["spoilt"], "has a refused row", "is unfinished")
    left_out = left_out[["game"]].assign(reason=pd.array(reasons, TEXT))

    rest = "--games PATH writes them all"
    urgent = partial(Section.of, most=MOST_EXAMPLES, rest=rest, priority=Priority.ACTION)
    uncounted = partial(urgent, "uncounted_games", "Games that count for nobody")
    findings = Findings(
        figures=[
            Figure("game_count", "Games", len(games)),
            Figure("games_not_counted", "Games not counted", len(left_out)),
            Figure("results_changed", "Results changed", changed),
        ],
        sections=[
            urgent("changed_results", "Results that change", changes),
            # Each has a doubt, which says the same.
            replace(uncounted(left_out), for_people=uncounted(left_out.head(0))),
        ],
    )
    if changed:
        findings.alerts.append(counted(changed, "result changes", "results change"))
    if len(left_out):
        findings.alerts.append(f"{counted(len(left_out), 'game counts', 'games count')} for nobody")
    return findings


def _notices(player_games: pd.DataFrame, tournament: Tournament) -> list[str]:
    """The notices about games of three or more and about caps, from decided player-games."""
    notices = []
    if crowded := player_games.loc[player_games["players"] > 2, "game"].unique().tolist():
        notices.append(
            "In games of three or more, each is measured against the best opponent: "
            f"{listed(crowded, 5)}."
        )

    caps = tournament.spread_caps
    if not caps and "spread_cap" in player_games:
        caps = tuple(player_games["spread_cap"].dropna().unique())
    if caps:
        most = " or ".join(map(str, caps))
        by_round = ", by round" if len(caps) > 1 else ""
        notices.append(f"No game counts for more than {most} points of spread{by_round}.")
    return notices
