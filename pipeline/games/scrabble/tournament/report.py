"""What a summary says of the games and the standings."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import combinations, islice

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.frames import TEXT, to_frame, to_table
from pipeline.games.scrabble.director import Tournament
from pipeline.games.scrabble.tournament.cross_table import cross_table
from pipeline.games.scrabble.tournament.rulings import apply_rulings
from pipeline.games.scrabble.tournament.seats import (
    decide_games,
    games_table,
    with_every_column,
    without_repeats,
)
from pipeline.games.scrabble.tournament.standings import capped, rank_players, records, statistics
from pipeline.summary.model import MOST_EXAMPLES, MOST_GROUPS, Figure, Findings, Priority, Section
from pipeline.wording import clipped, counted, listed

_MOST_ON_TERMINAL = 40

# Past this many they are surely ids.
_MOST_NAMES = 5_000
_MOST_WORDS = 5
_MOST_SHOWN = 5
_MOST_PAIRS_TRIED = 50


def tournament_findings(
    seats: pd.DataFrame, tournament: Tournament, *, has_records: bool
) -> Findings:
    """The figures, lists and tables of a tournament, from all its seats in input order."""
    seats = decide_games(with_every_column(seats, tournament))
    repeats: list[str] = []
    if "fingerprint" in seats:
        seats, repeats = without_repeats(seats)
    seats, rulings = apply_rulings(seats, tournament)
    seats["spread"] = capped(seats["spread"], tournament)
    ranked = rank_players(seats, tournament)
    stats = statistics(seats, ranked)
    crossed = cross_table(seats, ranked)

    findings = _open_questions(seats, has_records=has_records)
    findings.figures.insert(0, Figure("ranked_players", "Players", ranked["player"].nunique()))
    findings.notices += [*repeats, *_notices(seats, tournament), *crossed.notices]
    findings.notices += lookalike_notices(seats, ranked["player"])
    if (ranked["division"] == "").all():
        ranked = ranked.drop(columns="division")
        stats = stats.drop(columns="division")
    overview = partial(
        Section.of,
        most=MOST_GROUPS,
        priority=Priority.OVERVIEW,
        rows_in_markdown=MOST_GROUPS,
        split_by=("division",),
    )
    findings.sections += [
        Section(
            "rulings",
            "Rulings",
            ("game", "players", "winner", "spread"),
            rulings,
            priority=Priority.OVERVIEW,
            rows_in_markdown=MOST_GROUPS,
        ),
        overview(
            "standings",
            "Standings",
            ranked,
            rest="--standings PATH writes them all",
            rows_on_terminal=_MOST_ON_TERMINAL,
        ),
        *crossed.sections,
        overview(
            "statistics",
            "Players' statistics",
            stats,
            rest="--stats PATH writes them all",
            rows_on_terminal=0,
        ),
        Section(
            "records",
            "Records",
            ("record", "points", "player", "against", "round", "game"),
            records(seats),
            priority=Priority.OVERVIEW,
        ),
    ]
    findings.tables = {
        "standings": partial(to_table, ranked),
        "stats": partial(to_table, stats),
        "games": partial(_games_table, seats, has_records, "division" in ranked),
    }
    return findings


def _games_table(seats: pd.DataFrame, has_records: bool, has_divisions: bool) -> pa.Table:
    table = games_table(seats, has_records=has_records)
    for name in ["division"] * has_divisions + ["round"] * ("round" in seats):
        table = table.append_column(name, to_table(seats.loc[seats["named"], [name]])[name])
    return table


def _open_questions(seats: pd.DataFrame, *, has_records: bool) -> Findings:
    """The games whose result changed, and those that count for nobody."""
    games = seats.loc[
        ~seats["game_id"].duplicated(), ["game", "complete", "spoilt", "result_changed"]
    ]
    changed = int(games["result_changed"].sum())
    changes = to_frame(games_table(seats[seats["result_changed"]], has_records=has_records))
    changes = changes.drop(columns=["spread", "result_changed", "complete"])
    left_out = games[~games["complete"]]
    reasons = np.where(left_out["spoilt"], "has a refused row", "is unfinished")
    left_out = left_out[["game"]].assign(reason=pd.array(reasons, TEXT))

    rest = "--games PATH writes them all"
    urgent = partial(Section.of, most=MOST_EXAMPLES, rest=rest, priority=Priority.ACTION)
    findings = Findings(
        figures=[
            Figure("game_count", "Games", len(games)),
            Figure("games_not_counted", "Games not counted", len(left_out)),
            Figure("results_changed", "Results changed", changed),
        ],
        sections=[
            urgent("changed_results", "Results that change", changes),
            urgent("uncounted_games", "Games that count for nobody", left_out),
        ],
    )
    if changed:
        findings.alerts.append(counted(changed, "result changes", "results change"))
    if len(left_out):
        findings.alerts.append(f"{counted(len(left_out), 'game counts', 'games count')} for nobody")
    return findings


def _notices(seats: pd.DataFrame, tournament: Tournament) -> list[str]:
    notices = []
    if crowded := seats.loc[seats["players"] > 2, "game"].unique().tolist():
        notices.append(
            "In games of three or more, each is measured against the best opponent: "
            f"{listed(crowded, 5)}."
        )
    with_bye = pd.Series([tournament.player(bye.player) for bye in tournament.byes], dtype=TEXT)
    if len(with_bye) and (strangers := with_bye[~with_bye.isin(seats["player"].unique())].tolist()):
        notices.append(f"These players have a bye but no game: {listed(strangers, 5)}.")
    if tournament.spread_cap is not None:
        notices.append(f"No game counts for more than {tournament.spread_cap:,} points of spread.")
    return notices


def _alike(names: list[str]) -> Iterator[tuple[str, str]]:
    """Pairs that differ only in case, spacing or word order, or where one is words of the other."""
    words = {
        name: re.findall(r"[^\s_,.]+", unicodedata.normalize("NFKC", name).casefold())
        for name in names
    }
    by_key = defaultdict(list)
    for name, own in words.items():
        for key in dict.fromkeys(["".join(own), "".join(sorted(own))]):
            by_key[key].append(name)
    for same in by_key.values():
        yield from combinations(same, 2)
    for name, own in words.items():
        for size in range(1, min(len(own), _MOST_WORDS)):
            for part in combinations(own[:_MOST_WORDS], size):
                yield from ((short, name) for short in by_key.get("".join(part), ()))


def lookalike_notices(seats: pd.DataFrame, players: pd.Series) -> list[str]:
    """A notice that points to --names. Two who played each other are two people."""
    if len(players) > _MOST_NAMES:
        return []
    pairs = []
    for pair in dict.fromkeys(islice(_alike(players.unique().tolist()), _MOST_PAIRS_TRIED)):
        if not seats.loc[seats["player"].isin(pair), "game_id"].duplicated().any():
            pairs.append(" and ".join(f'"{clipped(name, 40)}"' for name in pair))
        if len(pairs) > _MOST_SHOWN:
            pairs[-1] = "and more"
            break
    if not pairs:
        return []
    return [
        (
            f"These may be one person, but were kept apart: {'; '.join(pairs)}. "
            "--names FILE joins them."
        )
    ]
