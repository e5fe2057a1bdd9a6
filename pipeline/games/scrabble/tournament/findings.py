"""What a summary says of the games and the standings."""

import numpy as np
import pandas as pd

from pipeline.columns.frames import TEXT, to_frame, to_table
from pipeline.games.scrabble.tournament.games import decide_games, games_table
from pipeline.games.scrabble.tournament.repeats import without_repeats
from pipeline.games.scrabble.tournament.settings import Tournament
from pipeline.games.scrabble.tournament.standings import standings
from pipeline.summary.model import MOST_EXAMPLES, MOST_GROUPS, Figure, Findings, Priority, Section
from pipeline.wording import counted, listed

_MOST_ON_TERMINAL = 40


def tournament_findings(
    seats: pd.DataFrame, tournament: Tournament, *, has_records: bool
) -> Findings:
    """The figures, lists and tables of a tournament, from all its seats in input order."""
    seats = decide_games(seats)
    repeats: list[str] = []
    if "fingerprint" in seats:
        seats, repeats = without_repeats(seats)
    games = seats.drop_duplicates("game_id")
    byes = [bye._replace(player=tournament.respell(bye.player)) for bye in tournament.byes]
    ranked = standings(seats, byes)

    changed = int(games["result_changed"].sum())
    changes = to_frame(games_table(seats[seats["result_changed"]], has_records=has_records))
    changes = changes.drop(columns=["spread", "result_changed", "complete"])
    left_out = games[~games["complete"]]
    reasons = np.where(left_out["spoilt"], "has a refused row", "is unfinished")
    left_out = left_out[["game"]].assign(reason=pd.array(reasons, TEXT))

    def urgent(key: str, title: str, rows: pd.DataFrame) -> Section:
        rest = "--games PATH writes them all"
        return Section.of(key, title, rows, MOST_EXAMPLES, rest=rest, priority=Priority.ACTION)

    findings = Findings(
        figures=[
            Figure("game_count", "Games", len(games)),
            Figure("games_not_counted", "Games not counted", len(left_out)),
            Figure("results_changed", "Results changed", changed),
        ],
        sections=[
            urgent("changed_results", "Results that change", changes),
            urgent("uncounted_games", "Games that count for nobody", left_out),
            Section.of(
                "standings",
                "Standings",
                ranked,
                MOST_GROUPS,
                rest="--standings PATH writes them all",
                priority=Priority.ACTION,
                rows_on_terminal=_MOST_ON_TERMINAL,
            ),
        ],
        notices=repeats,
        tables={
            "standings": lambda: to_table(ranked),
            "games": lambda: games_table(seats, has_records=has_records),
        },
    )
    if changed:
        findings.alerts.append(counted(changed, "result changes", "results change"))
    if len(left_out):
        findings.alerts.append(f"{counted(len(left_out), 'game counts', 'games count')} for nobody")
    if crowded := games.loc[games["players"] > 2, "game"].tolist():
        findings.notices.append(
            "In games of three or more, each is measured against the best opponent: "
            f"{listed(crowded, 5)}."
        )
    with_bye = pd.Series([bye.player for bye in byes], dtype=TEXT)
    if len(with_bye) and (strangers := with_bye[~with_bye.isin(seats["player"].unique())].tolist()):
        findings.notices.append(f"These players have a bye but no game: {listed(strangers, 5)}.")
    return findings
