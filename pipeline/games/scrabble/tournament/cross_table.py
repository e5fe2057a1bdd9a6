"""The report's cross-table: a row for each player, with their result and opponent in each round.

It is built from plain rows and is meant to be read, so a large event gets none.
"""

from collections import defaultdict
from typing import Any

import pandas as pd

from pipeline.columns.frames import TEXT, to_records
from pipeline.games.scrabble import option_names as options
from pipeline.games.scrabble.rules import RESULTS
from pipeline.games.scrabble.tournament.event import Event
from pipeline.games.scrabble.tournament.seats import is_forfeit, is_to_play
from pipeline.summary.model import MOST_GROUPS, Drawing, Findings, Priority, Section
from pipeline.tables.sources import in_natural_order

_ENTRY = ["event", "division", "player"]
_READ = [*_ENTRY, "game_id", "round", "result", "total", "margin", "spread", "counts", "played"]
_READ += ["is_forfeit", "is_to_play"]
_MOST_SEATS = 20_000
_MOST_ROUNDS = 60


def _too_large() -> str:
    return (
        "The cross-table is left out, since it would be too large to read; "
        f"{options.GAMES.with_placeholder()} lists every game."
    )


def _outcome(seat: dict[str, Any], others: list[dict[str, Any]]) -> dict[str, Any]:
    """One game as this seat's player saw it. `others` are the game's other seats."""
    return {
        "round": seat["round"],
        "opponent": ", ".join(other["player"] for other in others),
        "result": RESULTS[seat["result"]] if seat["counts"] else None,
        "score": seat["total"] if seat["played"] else None,
        "opponent_score": seat["total"] - seat["margin"] if seat["played"] else None,
        "spread": seat["spread"] if seat["counts"] else None,
    }


def _outcome_text(game: dict[str, Any], seat: dict[str, Any]) -> str:
    """Word an outcome: `W 454-338`, `W +50` for a bye or a ruling, or `void` if uncounted."""
    if game["result"] is None:
        return "to play" if seat["is_to_play"] else "void"
    letter = game["result"][0].upper()
    if seat["is_forfeit"]:
        return f"{letter} {game['spread']:+} forfeit"
    if game["score"] is None:
        return f"{letter} {game['spread']:+}"
    return f"{letter} {game['score']}\N{EN DASH}{game['opponent_score']}"


def cross_table(event: Event) -> Findings:
    """The cross-table, with a row for each tournament or night and player, in order of rank.

    Where the seats have no `round`, each player's games are numbered instead.
    """
    seats, ranked = event.seats, event.ranked
    if len(seats) > _MOST_SEATS or len(ranked) > MOST_GROUPS:
        return Findings(notices=[_too_large()] if "round" in seats else [])
    has_rounds = "round" in seats and not (seats["round"] == "").all()
    seats = seats.assign(
        round=_round_labels(seats, has_rounds=has_rounds),
        is_forfeit=is_forfeit(seats),
        is_to_play=is_to_play(seats),
    )
    # Leave out the seat that only puts a player without games into the standings.
    seats = seats[seats["counts"] | ~seats["complete"] | (seats["round"] != "").astype(bool)]
    rounds = sorted(seats["round"].unique(), key=in_natural_order)
    if len(rounds) > _MOST_ROUNDS:
        return Findings(notices=[_too_large()] if has_rounds else [])
    headings = {label: _heading(label, has_rounds=has_rounds) for label in rounds}
    outcomes = _outcomes_by_entry(seats, headings)

    events = seats.filter(["event", "tournament", "night"]).drop_duplicates().sort_values("event")
    entries = events.merge(ranked[["division", "rank", "player"]], how="cross")
    entries = entries.merge(seats[_ENTRY].drop_duplicates())
    rows = []
    for entry in to_records(entries):
        games = outcomes[entry.pop("event"), entry["division"], entry["player"]]
        rows.append({**entry, **_cells(games), "games": games})
    varying = [name for name in events.columns[1:] if events[name].nunique() > 1]
    section = Section(
        "cross_table",
        "Cross-table",
        ("rank", "player", *headings.values()),
        rows,
        drawing=Drawing("pipeline.games.scrabble", "cross_table"),
        priority=Priority.OVERVIEW,
        rows_on_terminal=0,
        rows_in_markdown=len(rows),
        split_by=(*varying, "division"),
    )
    return Findings(sections=[section])


def _round_labels(seats: pd.DataFrame, *, has_rounds: bool) -> pd.Series:
    """Each seat's `round_number` as text. Failing that, its `round` or its game's number."""
    if has_rounds:
        labels = seats["round"]
    else:
        labels = (seats.groupby(_ENTRY).cumcount() + 1).astype(TEXT)
    numbers = seats["round_number"]
    return labels.mask(numbers.notna(), numbers.astype("string").astype(TEXT))


def _heading(label: str, *, has_rounds: bool) -> str:
    if label[:1].isdigit():
        return f"round_{label}" if has_rounds else f"game_{label}"
    # The space keeps a round's name apart from the row's other keys, such as `rank`.
    return f"{label or 'other'} "


def _outcomes_by_entry(
    seats: pd.DataFrame, headings: dict[str, str]
) -> dict[tuple[int, str, str], list[dict[str, Any]]]:
    """The outcomes by event, division and player, each with its `column` and `text`."""
    games = defaultdict(list)
    for seat in to_records(seats[_READ]):
        games[seat["game_id"]].append(seat)
    outcomes = defaultdict(list)
    for sides in games.values():
        for seat in sides:
            outcome = _outcome(seat, [other for other in sides if other is not seat])
            outcome |= {"column": headings[seat["round"]], "text": _outcome_text(outcome, seat)}
            outcomes[seat["event"], seat["division"], seat["player"]].append(outcome)
    return outcomes


def _cells(outcomes: list[dict[str, Any]]) -> dict[str, str]:
    """One player's text under each heading. A round may hold several games."""
    texts = defaultdict(list)
    for outcome in outcomes:
        texts[outcome["column"]].append(f"{outcome['text']} {outcome['opponent']}")
    return {heading: "; ".join(games) for heading, games in texts.items()}
