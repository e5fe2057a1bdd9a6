"""Each player's opponent, score and result in each round."""

from collections import defaultdict
from typing import Any

import pandas as pd

from pipeline.columns.frames import TEXT, to_records
from pipeline.games.scrabble import option_names as options
from pipeline.games.scrabble.rules import RESULTS
from pipeline.summary.model import MOST_GROUPS, Drawing, Findings, Priority, Section
from pipeline.tables.sources import in_natural_order

_READ = ["game_id", "tournament", "division", "round", "player", "result", "total", "margin"]
_READ += ["spread", "counts", "played"]
_MOST_SEATS = 20_000
_MOST_ROUNDS = 60


def _too_large() -> str:
    return (
        "The cross-table is left out, since it would be too large to read; "
        f"{options.GAMES.with_placeholder()} lists every game."
    )


def _outcome(seat: dict[str, Any], others: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        "round": seat["round"],
        "opponent": ", ".join(other["player"] for other in others),
        "result": RESULTS[seat["result"]] if seat["counts"] else None,
        "score": seat["total"] if seat["played"] else None,
        "opponent_score": seat["total"] - seat["margin"] if seat["played"] else None,
        "spread": seat["spread"] if seat["counts"] else None,
    }


def outcome_text(game: dict[str, Any]) -> str:
    """Such as `W 454-338`, `W +50` for a bye or a ruling, and `void` if it counts for nobody."""
    if game["result"] is None:
        return "void"
    letter = game["result"][0].upper()
    if game["score"] is None:
        return f"{letter} {game['spread']:+}"
    return f"{letter} {game['score']}\N{EN DASH}{game['opponent_score']}"


def cross_table(seats: pd.DataFrame, ranked: pd.DataFrame) -> Findings:
    """A row for each tournament and player, in order of rank.

    Without rounds, games are numbered.
    """
    if len(seats) > _MOST_SEATS or len(ranked) > MOST_GROUPS:
        return Findings(notices=[_too_large()] if "round" in seats else [])
    noun = "round"
    if "round" not in seats or (seats["round"] == "").all():
        noun = "game"
        numbers = seats.groupby(["tournament", "division", "player"]).cumcount() + 1
        seats = seats.assign(round=numbers.astype(TEXT))
    numbers = seats["round_number"]
    seats = seats.assign(
        round=seats["round"].mask(numbers.notna(), numbers.astype("string").astype(TEXT))
    )
    # A player who has no game yet has a seat in no round.
    seats = seats[seats["counts"] | ~seats["complete"] | (seats["round"] != "").astype(bool)]
    rounds = sorted(seats["round"].unique(), key=in_natural_order)
    if len(rounds) > _MOST_ROUNDS:
        return Findings(notices=[_too_large()] if noun == "round" else [])
    headings = {
        name: f"{noun}_{name}" if name[:1].isdigit() else f"{name or 'other'} " for name in rounds
    }

    games, lines = defaultdict(list), defaultdict(list)
    for seat in to_records(seats[_READ]):
        games[seat["game_id"]].append(seat)
    for sides in games.values():
        for seat in sides:
            outcome = _outcome(seat, [other for other in sides if other is not seat])
            outcome |= {"column": headings[seat["round"]], "text": outcome_text(outcome)}
            lines[seat["tournament"], seat["division"], seat["player"]].append(outcome)

    events = seats[["tournament"]].drop_duplicates()
    entries = events.merge(ranked[["division", "rank", "player"]], how="cross")
    rows = []
    for entry in to_records(
        entries.merge(seats[["tournament", "division", "player"]].drop_duplicates())
    ):
        outcomes = lines[entry["tournament"], entry["division"], entry["player"]]
        cells = defaultdict(list)
        for outcome in outcomes:
            cells[outcome["column"]].append(f"{outcome['text']} {outcome['opponent']}")
        rows.append(
            entry | {name: "; ".join(texts) for name, texts in cells.items()} | {"games": outcomes}
        )
    section = Section(
        "cross_table",
        "Cross-table",
        ("rank", "player", *headings.values()),
        rows,
        drawing=Drawing("pipeline.games.scrabble", "cross_table"),
        priority=Priority.OVERVIEW,
        rows_on_terminal=0,
        rows_in_markdown=len(rows),
        split_by=("tournament", "division") if len(events) > 1 else ("division",),
    )
    return Findings(sections=[section])
