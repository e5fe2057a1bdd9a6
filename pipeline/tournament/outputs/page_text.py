"""Renders the players' page, which `page.py` or `season_page.py` builds, as HTML or Markdown.

The HTML comes from `templates/page.html` and `templates/season.html`. The Markdown is written here,
by generators that yield one block at a time: a heading, a paragraph or a table.
"""

from collections.abc import Iterable, Iterator, Sequence

from pipeline.errors import ScorepipeError
from pipeline.report.model import Row
from pipeline.report.render.cells import cell
from pipeline.report.render.html import templates_of
from pipeline.report.render.markdown import escaped, table_row
from pipeline.tournament.director import PageRequest
from pipeline.tournament.event import Event
from pipeline.tournament.outputs.cards import CardEntry, Division, Player
from pipeline.tournament.outputs.page import Boards, Page, build_page, round_title
from pipeline.tournament.outputs.season_page import (
    SeasonPage,
    SeasonPlayer,
    build_season_page,
)

_MOST_PLAYER_GAMES = 100_000
_NO_PLACE = "\N{EN DASH}"
_SEASON_LABELS = (
    "Games",
    "Record",
    "Win %",
    "Spread",
    "Spread per game",
    "Average score",
    "High game",
)


def render_page(event: Event, boards: Boards, request: PageRequest) -> str:
    """The page as Markdown if --page named such a file, and otherwise as HTML."""
    if len(event.player_games) > _MOST_PLAYER_GAMES:
        raise ScorepipeError(f"--page holds at most {_MOST_PLAYER_GAMES // 2:,} games.")
    page: Page | SeasonPage
    if event.is_season:
        page = build_season_page(event, boards, request.title)
        blocks, template = _season_markdown(page), "season.html"
    else:
        page = build_page(event, boards, request.title)
        blocks, template = _markdown(page), "page.html"
    if request.is_markdown:
        return "\n\n".join(blocks) + "\n"
    colours = templates_of("pipeline.report.render").get_template("colours.css").render()
    html = templates_of("pipeline.tournament", "pipeline.games.scrabble").get_template(template)
    return html.render(
        page=page,
        colours=colours,
        round_title=round_title,
        provisional=_provisional,
        place=_place,
        season_figures=_season_figures,
        season_labels=_SEASON_LABELS,
    )


def _provisional(players: Sequence[Player | SeasonPlayer]) -> str:
    if any(player.is_provisional for player in players):
        return "Provisional: the results of the players marked † are still being checked."
    return "Provisional: the order is still being checked."


def _place(player: Player | SeasonPlayer) -> str:
    return str(player.rank or _NO_PLACE)


def _season_figures(player: SeasonPlayer) -> list[str]:
    """The cells of the season's table after the name. One who has not played has no averages."""
    totals = player.totals

    def figure(name: str, form: str) -> str:
        return "" if totals[name] is None else format(totals[name], form)

    return [
        figure("events", "d"),
        figure("games", "d"),
        player.record,
        figure("win_percentage", ".1f"),
        figure("spread", "+d"),
        figure("spread_per_game", "+.1f"),
        figure("mean_score", ".0f"),
        figure("high_game", "d"),
    ]


def _text(value: str) -> str:
    return escaped(cell(value))


def _link(player: Player | SeasonPlayer) -> str:
    return f"[{_text(player.name)}](#{player.anchor})"


def _marked_link(player: Player | SeasonPlayer) -> str:
    return f"{_link(player)} †" if player.is_provisional else _link(player)


def _against(game: CardEntry) -> str:
    return ", ".join(map(_link, game.opponents)) or game.nobody


def _outcome(game: CardEntry) -> str:
    return f"{game.letter} {game.outcome}".strip()


def _table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(table_row(map(str, line)) for line in lines)


def _standings(division: Division) -> Iterator[str]:
    if division.is_provisional:
        yield _provisional(division.players)
    header, rows = ["Place", "Player", "Record", "Spread", "Move"], []
    for player in division.players:
        row = [
            _place(player),
            _marked_link(player),
            player.record,
            f"{player.spread:+}",
            player.move,
        ]
        if division.has_percentages:
            row.insert(3, "" if player.win_percentage is None else f"{player.win_percentage:.1f}")
        if division.has_ratings:
            row.insert(2, str(player.rating or ""))
        rows.append(row)
    if division.has_percentages:
        header.insert(3, "Win %")
    if division.has_ratings:
        header.insert(2, "Rating")
    yield _table(header, rows)


def _absentees(page: Page | SeasonPage) -> Iterator[str]:
    if page.absentees:
        yield f"Entered, with no game: {'; '.join(map(_text, page.absentees))}."


def _prizes(page: Page) -> Iterator[str]:
    for division in (own for own in page.divisions if own.key in page.prizes):
        yield _heading("Prizes" if page.is_final else "Prizes so far", division)
        rows = [
            (_text(own.name), _link(own.player), _text(own.feat))
            for own in page.prizes[division.key]
        ]
        yield _table(("Prize", "Player", "For"), rows)


def _heading(title: str, division: Division) -> str:
    return f"## {title}: {_text(division.name)}" if division.name else f"## {title}"


def _results(division: Division, level: str) -> Iterator[str]:
    for name, games in division.results.items():
        yield f"{level} {_text(round_title(name))}"
        rows = [(_link(player), _outcome(game), _against(game)) for player, game in games]
        yield _table(("Player", "Result", "Opponent"), rows)


def _cross_table(division: Division) -> Iterator[str]:
    yield _heading("Cross-table", division)
    rows = []
    for player in division.players:
        cells = [_games_in_round(player, name) for name in division.rounds]
        rows.append((_link(player), *cells))
    yield _table(("Player", *map(_text, division.rounds)), rows)


def _games_in_round(player: Player, name: str) -> str:
    games = [game for game in player.games if game.round == name]
    return "; ".join(f"{_outcome(game)} {_against(game)}" for game in games)


def _card_heading(player: Player | SeasonPlayer) -> str:
    place = f"{player.rank}. " if player.rank else ""
    return f'### <a id="{player.anchor}"></a>{place}{_text(player.name)}'


def _cards(division: Division) -> Iterator[str]:
    yield _heading("Players", division)
    for player in division.players:
        yield _card_heading(player)
        rows = [
            (
                _text(game.round),
                _against(game),
                _outcome(game),
                game.record_so_far,
                f"{game.spread_so_far:+}",
            )
            for game in player.games
        ]
        yield _table(("Round", "Opponent", "Result", "Record", "Spread"), rows)


def _records(records: Sequence[Row]) -> Iterator[str]:
    if not records:
        return
    yield "## Records"
    names = ("record", "points", "player", "against", "when")
    rows = [[_text(str(record[name])) for name in names] for record in records]
    yield _table([name.title() for name in names], rows)
    for record in records:
        if "board" in record:
            yield f"The best play was {_text(record['word'])}:"
            yield "\n".join(f"    {' '.join(squares)}" for squares in record["board"]["squares"])


def _markdown(page: Page) -> Iterator[str]:
    yield f"# {_text(page.title)}"
    yield _text(page.subtitle)
    for division in page.divisions:
        yield f"## {_text(division.name or 'Standings')}"
        yield from _standings(division)
    yield from _absentees(page)
    if page.is_final:
        yield from _prizes(page)
    for division in page.divisions:
        yield _heading("Results", division)
        yield from _results(division, "###")
        yield from _cross_table(division)
        yield from _cards(division)
    if not page.is_final:
        yield from _prizes(page)
    yield from _records(page.records)


def _season_markdown(page: SeasonPage) -> Iterator[str]:
    noun = page.noun.title()
    yield f"# {_text(page.title)}"
    yield f"{page.subtitle}. {page.order}"
    if page.is_provisional:
        yield _provisional(page.players)
    rows = [
        (_place(own), _marked_link(own), *_season_figures(own), own.move) for own in page.players
    ]
    yield _table(("Place", "Player", f"{noun}s", *_SEASON_LABELS, "Move"), rows)
    yield from _absentees(page)
    yield from _records(page.records)

    yield f"## {noun}s"
    yield "\n".join(f"- [{_text(event.name)}](#{event.anchor})" for event in page.events)
    for event in page.events:
        yield f'## <a id="{event.anchor}"></a>{_text(event.name)}'
        for division in event.divisions:
            yield f"### {_text(division.name or 'Standings')}"
            yield from _standings(division)
            yield from _results(division, "####")

    yield "## Players"
    for player in page.players:
        yield _card_heading(player)
        results = [
            (f"[{_text(event.name)}](#{event.anchor})", _place(own), own.record, f"{own.spread:+}")
            for event, own in player.results
        ]
        yield _table((noun, "Place", "Record", "Spread"), results)
        rivals = [(_link(own.opponent), own.record, f"{own.spread:+}") for own in player.rivals]
        yield _table(("Opponent", "Record", "Spread"), rivals)
