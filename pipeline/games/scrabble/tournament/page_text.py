"""Renders the players' page, which `page.py` builds, as HTML or Markdown.

The HTML comes from `templates/page.html`. The Markdown is written here, by generators that yield
one block at a time: a heading, a paragraph or a table.
"""

from collections.abc import Iterable, Iterator, Sequence

from pipeline.games.scrabble.tournament.event import Event
from pipeline.games.scrabble.tournament.page import (
    Boards,
    Division,
    Game,
    Page,
    Player,
    build_page,
    round_title,
)
from pipeline.render.cells import cell
from pipeline.render.html import templates_of
from pipeline.render.markdown import escaped, table_row

PROVISIONAL = "Provisional: the results of the players marked † are still being checked."


def render_page(event: Event, boards: Boards) -> str:
    """The page as Markdown if --page named such a file, and otherwise as HTML."""
    page = build_page(event, boards)
    if event.tournament.page and event.tournament.page.is_markdown:
        return "\n\n".join(_markdown(page)) + "\n"
    colours = templates_of("pipeline.render").get_template("colours.css").render()
    template = templates_of("pipeline.games.scrabble").get_template("page.html")
    return template.render(
        page=page, colours=colours, round_title=round_title, provisional=PROVISIONAL
    )


def _text(value: str) -> str:
    return escaped(cell(value))


def _link(player: Player) -> str:
    return f"[{_text(player.name)}](#{player.anchor})"


def _against(game: Game) -> str:
    return ", ".join(map(_link, game.opponents)) or "Bye"


def _outcome(game: Game) -> str:
    if not game.letter:
        return "pending"
    if game.scores:
        return f"{game.letter} {game.scores}"
    return f"{game.letter} {game.spread:+}"


def _table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(table_row(map(str, line)) for line in lines)


def _standings(division: Division, *, has_cards: bool) -> Iterator[str]:
    yield f"## {_text(division.name or 'Standings')}"
    if division.is_provisional:
        yield PROVISIONAL
    rows = []
    for player in division.players:
        name = _link(player) if has_cards else _text(player.name)
        if player.is_provisional:
            name += " †"
        rows.append((player.rank, name, player.record, f"{player.spread:+}", player.move))
    yield _table(("Place", "Player", "Record", "Spread", "Move"), rows)


def _heading(title: str, division: Division) -> str:
    return f"## {title}: {_text(division.name)}" if division.name else f"## {title}"


def _results(division: Division) -> Iterator[str]:
    yield _heading("Results", division)
    for name, games in division.results.items():
        yield f"### {_text(round_title(name))}"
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


def _cards(division: Division) -> Iterator[str]:
    yield _heading("Players", division)
    for player in division.players:
        yield f'### <a id="{player.anchor}"></a>{player.rank}. {_text(player.name)}'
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


def _records(page: Page) -> Iterator[str]:
    yield "## Records"
    names = ("record", "points", "player", "against", "round")
    rows = []
    for record in page.records:
        rows.append([_text(str(record[name])) for name in names])
    yield _table([name.title() for name in names], rows)
    for record in page.records:
        if "board" in record:
            yield f"The best play was {_text(record['word'])}:"
            yield "\n".join(f"    {' '.join(squares)}" for squares in record["board"]["squares"])


def _markdown(page: Page) -> Iterator[str]:
    yield f"# {_text(page.title)}"
    yield _text(page.subtitle)
    if page.season:
        yield from _standings(page.season, has_cards=False)
    for division in page.divisions:
        yield from _standings(division, has_cards=True)
    for division in page.divisions:
        yield from _results(division)
        yield from _cross_table(division)
        yield from _cards(division)
    if page.records:
        yield from _records(page)
