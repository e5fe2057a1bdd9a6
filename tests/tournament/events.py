"""Made-up events that are true, and the ways in which people spoil their sheets.

A row is a list with a cell for each name in HEADER.
"""

import re
from datetime import date, timedelta
from pathlib import Path

from tests.support.commands import read_rows

FIRST = [
    "Ada",
    "Basil",
    "Cleo",
    "Dmitri",
    "Esme",
    "Fergus",
    "Greta",
    "Hugo",
    "Imani",
    "Jonas",
    "Keiko",
    "Lionel",
]
LAST = [
    "Wren",
    "Otter",
    "Lynx",
    "Heron",
    "Marten",
    "Stoat",
    "Finch",
    "Newt",
    "Badger",
    "Curlew",
    "Plover",
    "Shrike",
]
HEADER = ["round", "division", "player", "player_score", "opponent", "opponent_score"]


def lines(*rows):
    """The text of a file with these lines."""
    return "".join(f"{row}\n" for row in rows)


def sheet(*rows):
    """The text of a sheet without divisions: round, player, score, opponent, score."""
    return lines("round,player,player_score,opponent,opponent_score", *rows)


def true_event(rng, players=12, rounds=7, divisions="AB", comings_and_goings=True):
    """Rows of a sound sheet, with odd fields, byes, late entries and withdrawals."""
    names = [f"{first} {last}" for first in FIRST for last in LAST]
    names += [f"{name} {last}" for name in names[: 2 * players] for last in LAST[:4]]
    names = rng.sample(names[: max(144, 2 * len(divisions) * players)], len(divisions) * players)
    rows = []
    for number in range(1, rounds + 1):
        for place, division in enumerate(divisions):
            field = names[place * players : (place + 1) * players]
            if comings_and_goings:
                # The last player misses the last two rounds, and the first the first two.
                if number > rounds - 2:
                    field = field[:-1]
                if number < 3:
                    field = field[1:]
            rng.shuffle(field)
            for one, other in zip(field[::2], field[1::2], strict=False):
                scores = rng.sample(range(260, 540), 2)
                rows.append([number, division, one, scores[0], other, scores[1]])
            if len(field) % 2:
                rows.append([number, division, field[-1], 50, "Bye", 0])
    return rows


def true_standings(rows):
    """Each division's and player's wins, losses and spread."""
    table = {}
    for _, division, one, score, other, other_score in rows:
        for name, spread in ((one, score - other_score), (other, other_score - score)):
            if name != "Bye":
                wins, losses, so_far = table.get((division, name), (0, 0, 0))
                if spread < 0:
                    losses += 1
                else:
                    wins += 1
                table[division, name] = [wins, losses, so_far + spread]
    return table


def mistyped(rng, name):
    place = rng.randrange(1, len(name) - 2)
    start, end = name[:place], name[place + 2 :]
    one, two = name[place : place + 2]
    first, last = name.split(" ", 1)
    typos = [start + middle + end for middle in (two + one, one, one + one + two, "x" + two)]
    return rng.choice([typo for typo in [*typos, name.lower(), f"{last}, {first}"] if typo != name])


def _with(row, **cells):
    return [cells.get(name, cell) for name, cell in zip(HEADER, row, strict=True)]


OTHER_DIVISION = {"A": "B", "B": "A"}
# Each gives the rows that stand in place of one.
ACCIDENTS = {
    "left out": lambda rng, row: [],
    "typed twice": lambda rng, row: [row, row],
    "twice, turned round": lambda rng, row: [row, [*row[:2], *row[4:], *row[2:4]]],
    "twice, one score off": lambda rng, row: [row, _with(row, player_score=row[3] + 9)],
    "twice, both scores off": lambda rng, row: [row, [*row[:3], 251, row[4], 252]],
    "twice, in the next round": lambda rng, row: [row, _with(row, round=row[0] + 1)],
    "twice, in a round in words": lambda rng, row: [row, _with(row, round="Five")],
    "twice, in a far round": lambda rng, row: [row, _with(row, round=row[0] * 11)],
    "twice, once in no round": lambda rng, row: [_with(row, round=""), row],
    "twice, once in no division": lambda rng, row: [row, _with(row, division="")],
    "twice, in the other division": lambda rng, row: [
        row,
        _with(row, division=OTHER_DIVISION[row[1]]),
    ],
    "twice, under a mistyped name": lambda rng, row: [
        row,
        _with(row, player=mistyped(rng, row[2])),
    ],
    "name mistyped": lambda rng, row: [_with(row, player=mistyped(rng, row[2]))],
    "first name only": lambda rng, row: [_with(row, opponent=row[4].split()[0])],
    "nickname": lambda rng, row: [_with(row, player="Sparky")],
    "own opponent": lambda rng, row: [_with(row, opponent=row[2])],
    "no opponent": lambda rng, row: [_with(row, opponent="")],
    "digit added": lambda rng, row: [_with(row, player_score=row[3] * 10)],
    "digit lost": lambda rng, row: [_with(row, opponent_score=row[5] // 10)],
    "minus sign": lambda rng, row: [_with(row, opponent_score=-row[5])],
    "letter for a digit": lambda rng, row: [_with(row, player_score=f"{row[3] // 10}O")],
    "no score": lambda rng, row: [_with(row, player_score="")],
    "no scores": lambda rng, row: [_with(row, player_score="", opponent_score="")],
    "zeroes": lambda rng, row: [_with(row, player_score=0, opponent_score=0)],
    "wrong round": lambda rng, row: [_with(row, round=row[0] - 1)],
    "far round": lambda rng, row: [_with(row, round=row[0] * 11)],
    "next round": lambda rng, row: [_with(row, round=row[0] + 1)],
    "round in words": lambda rng, row: [_with(row, round="Five")],
    "no round": lambda rng, row: [_with(row, round="")],
    "wrong division": lambda rng, row: [_with(row, division=OTHER_DIVISION[row[1]])],
    "mistyped division": lambda rng, row: [_with(row, division=row[1].lower())],
    "no division": lambda rng, row: [_with(row, division="")],
}


# How a second scorekeeper, or a paste from a web page, writes the same name.
RESPELLINGS = {
    "starred": lambda name: f"{name}*",
    "bold in Markdown": lambda name: f"**{name}**",
    "bold in HTML": lambda name: f"<b>{name}</b>",
    "quoted": lambda name: f"“{name}”",
    "with a seed": lambda name: f"{name}(#12)",
    "with accents": lambda name: name.replace("e", "é").replace("a", "á").replace("o", "ö") + "!",
    "nickname": lambda name: "Sparky",
}


def posted(cli, text, options="", name="in.csv"):
    """The sheet's page in Markdown, without its links, and with plain hyphens."""
    cli.on(text, f"results --page p.md {options}", name=name)
    page = re.sub(r"\[(.*?)\]\(#\w+\)|<a id.*?</a>", r"\1", Path("p.md").read_text("utf-8"))
    return page.replace("\N{EN DASH}", "-")


def by_player(path, *columns):
    """Those cells of each row of a table, joined by spaces, in the table's order."""
    return {row["player"]: " ".join(row[name] for name in columns) for row in read_rows(path)}


def club_season(rng, nights, members, rounds):
    """A club's games as date, round, player, score, opponent and score. Members come and go."""
    names = rng.sample([f"{first} {last}" for first in FIRST for last in LAST], members)
    games = []
    for week in range(nights):
        night = date(2026, 1, 5) + timedelta(weeks=week)
        present = rng.sample(names, 2 * rng.randint(members // 3, members // 2))
        for number in range(1, rounds + 1):
            rng.shuffle(present)
            for one, other in zip(present[::2], present[1::2], strict=True):
                scores = rng.choices(range(260, 540), k=2)
                games.append([night, number, one, scores[0], other, scores[1]])
    return games
