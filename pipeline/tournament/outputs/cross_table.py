"""The report's cross-table: the players' cards, with a column for each round."""

from pipeline.games.scrabble import option_names as options
from pipeline.games.scrabble.rules import RESULTS
from pipeline.report.model import MOST_GROUPS, Drawing, Findings, Priority, Row, Section
from pipeline.tables.sources import in_natural_order
from pipeline.tournament.event import Event
from pipeline.tournament.outputs.cards import (
    CardEntry,
    Division,
    Marks,
    Player,
    divisions_by_event,
)

# It is meant to be read, so a larger event gets none.
_MOST_PLAYER_GAMES, _MOST_ROUNDS = 20_000, 60
_RESULTS_BY_LETTER = {result[0].upper(): result for result in RESULTS}


def _heading(label: str, division: Division) -> str:
    if label[:1].isdigit():
        return f"round_{label}" if division.has_rounds else f"game_{label}"
    # The space keeps a round's name apart from the row's other keys, such as `rank`.
    return f"{label} "


def _outcome(game: CardEntry, division: Division) -> Row:
    return {
        "round": game.round,
        "opponent": ", ".join(other.name for other in game.opponents) or game.nobody,
        "result": _RESULTS_BY_LETTER.get(game.letter),
        "score": next(iter(game.totals), None),
        "opponent_score": max(game.totals[1:], default=None),
        "spread": game.spread if game.letter else None,
        "column": _heading(game.round, division),
        "text": f"{game.letter} {game.outcome}".strip(),
    }


def _row(player: Player, division: Division) -> Row:
    games = [_outcome(game, division) for game in player.games if game.round]
    cells: dict[str, list[str]] = {}
    for game in games:
        cells.setdefault(game["column"], []).append(f"{game['text']} {game['opponent']}")
    texts = {heading: "; ".join(own) for heading, own in cells.items()}
    place = {"division": division.key, "rank": player.rank, "player": player.name}
    return {**place, **texts, "games": games}


def cross_table(event: Event) -> Findings:
    """The cross-table, with a row for each tournament or night and player, in order of rank."""
    notice = (
        "The cross-table is left out, since it would be too large to read; "
        f"{options.GAMES.with_placeholder()} lists every game."
    )
    left_out = Findings(notices=[notice] if "round" in event.player_games else [])
    if len(event.player_games) > _MOST_PLAYER_GAMES or len(event.ranked) > MOST_GROUPS:
        return left_out
    events = event.player_games.filter(["event", "tournament", "night"]).drop_duplicates("event")
    events = events.set_index("event")
    rows = [
        {**events.loc[number], **_row(player, division)}
        for number, divisions in sorted(divisions_by_event(event, Marks(event), str).items())
        for division in divisions
        for player in division.players
    ]
    headings = {game["column"] for row in rows for game in row["games"]}
    if len(headings) > _MOST_ROUNDS:
        return left_out
    in_order = sorted(headings, key=lambda own: (own.endswith(" "), in_natural_order(own)))
    section = Section(
        "cross_table",
        "Cross-table",
        ("rank", "player", *in_order),
        rows,
        drawing=Drawing("pipeline.games.scrabble", "cross_table"),
        priority=Priority.OVERVIEW,
        rows_on_terminal=0,
        rows_in_markdown=len(rows),
        split_by=(*(name for name in events if events[name].nunique() > 1), "division"),
    )
    return Findings(sections=[section])
