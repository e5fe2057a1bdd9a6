"""The players' page as HTML or Markdown."""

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
    """The page in the form that was asked for."""
    page = build_page(event, boards)
    if event.tournament.page and event.tournament.page.is_markdown:
        return "\n\n".join(filter(None, _markdown(page))) + "\n"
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
    return f"{game.letter} {game.scores or f'{game.spread:+}'}" if game.letter else "pending"


def _table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(table_row(map(str, line)) for line in lines)


def _standings(division: Division, *, has_cards: bool) -> Iterator[str]:
    yield f"## {_text(division.name or 'Standings')}"
    yield PROVISIONAL * division.is_provisional
    name = _link if has_cards else lambda player: _text(player.name)
    yield _table(
        ("Place", "Player", "Record", "Spread", "Move"),
        (
            (
                player.rank,
                name(player) + " †" * player.is_provisional,
                player.record,
                f"{player.spread:+}",
                player.move,
            )
            for player in division.players
        ),
    )


def _details(division: Division) -> Iterator[str]:
    of_division = f": {_text(division.name)}" * bool(division.name)
    yield f"## Results{of_division}"
    for name, games in division.results.items():
        yield f"### {_text(round_title(name))}"
        rows = ((_link(player), _outcome(game), _against(game)) for player, game in games)
        yield _table(("Player", "Result", "Opponent"), rows)
    yield f"## Cross-table{of_division}"
    yield _table(
        ("Player", *map(_text, division.rounds)),
        (
            (
                _link(player),
                *(
                    "; ".join(
                        f"{_outcome(game)} {_against(game)}"
                        for game in player.games
                        if game.round == name
                    )
                    for name in division.rounds
                ),
            )
            for player in division.players
        ),
    )
    yield f"## Players{of_division}"
    for player in division.players:
        yield f'### <a id="{player.anchor}"></a>{player.rank}. {_text(player.name)}'
        yield _table(
            ("Round", "Opponent", "Result", "Record", "Spread"),
            (
                (
                    _text(game.round),
                    _against(game),
                    _outcome(game),
                    game.record_so_far,
                    f"{game.spread_so_far:+}",
                )
                for game in player.games
            ),
        )


def _markdown(page: Page) -> Iterator[str]:
    yield from (f"# {_text(page.title)}", _text(page.subtitle))
    if page.season:
        yield from _standings(page.season, has_cards=False)
    for division in page.divisions:
        yield from _standings(division, has_cards=True)
    for division in page.divisions:
        yield from _details(division)
    if page.records:
        names = ("record", "points", "player", "against", "round")
        yield "## Records"
        yield _table(
            [name.title() for name in names],
            ([_text(str(row[name])) for name in names] for row in page.records),
        )
    for row in page.records:
        if "board" in row:
            yield f"The best play was {_text(row['word'])}:"
            yield "\n".join(f"    {' '.join(squares)}" for squares in row["board"]["squares"])
