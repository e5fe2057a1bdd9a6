"""A plain Scrabble board, one tile at a time, and seeded games played on it.

It shares no code with the package.
"""

from dataclasses import dataclass, field

from tests.support.oracle import ENGLISH

_TOP_HALF = [
    "T..d...T...d..T",
    ".D...t...t...D.",
    "..D...d.d...D..",
    "d..D...d...D..d",
    "....D.....D....",
    ".t...t...t...t.",
    "..d...d.d...d..",
    "T..d...D...d..T",
]
LAYOUT = _TOP_HALF + _TOP_HALF[-2::-1]
BAG = "E" * 12 + "AI" * 9 + "O" * 8 + "NRT" * 6 + "LSUD" * 4 + "G" * 3 + "BCMPFHVWY?" * 2 + "KJXQZ"


@dataclass
class Rules:
    """In a layout, d t q multiply a letter, and D T Q a word. A tile may have several letters."""

    layout: list = field(default_factory=lambda: LAYOUT)
    start: tuple = (7, 7)
    values: dict = field(default_factory=lambda: ENGLISH)
    bag: list = field(default_factory=lambda: list(BAG))
    bingo_bonus: int = 50
    # What a blank may stand for.
    blanks_as: tuple = ("a", "e", "s")


CLASSIC = Rules()


def random_rules(random):
    """A board that is neither square nor symmetric, and tiles of our own."""
    height, width = random.randint(11, 26), random.randint(11, 26)
    layout = [
        "".join(random.choices(".dtqDTQ", [30, 4, 2, 1, 3, 1, 1], k=width)) for _ in range(height)
    ]
    letters = random.sample([*"ABCDEHLNOSÄŻЖ", "CH", "LL", "L·L", "SCH"], 9)
    values = {letter: random.randint(1, 30) for letter in letters}
    bag = ["?", "?", *letters, *random.choices(letters, k=random.randint(10, 40))]
    start = (random.randint(0, height - 7), random.randint(0, width - 7))
    return Rules(
        layout, start, values, bag, random.choice([0, 35, 50]), tuple(map(str.lower, letters))
    )


def rules_files(rules):
    """The text of a board file, and of a tile set file."""
    names = {".": "", "d": "DL", "t": "TL", "q": "QL", "D": "DW", "T": "TW", "Q": "QW"}
    grid = [[names[square] for square in row] for row in rules.layout]
    grid[rules.start[0]][rules.start[1]] += "*"
    tiles = [
        f"{tile},{rules.values.get(tile, 0)},{rules.bag.count(tile)}"
        for tile in dict.fromkeys(rules.bag)
    ]
    return "\n".join(map(",".join, grid)), "\n".join(["letter,value,count", *tiles])


def written(tiles):
    return "".join(f"[{tile}]" if len(tile) > 1 else tile for tile in tiles)


def run_through(tiles, square, step):
    row, column = square
    while (row - step[0], column - step[1]) in tiles:
        row, column = row - step[0], column - step[1]
    squares = []
    while (row, column) in tiles:
        squares.append((row, column))
        row, column = row + step[0], column + step[1]
    return squares


def words_formed(board, new, step):
    tiles = board | new
    runs = [
        run_through(tiles, next(iter(new)), step),
        *(run_through(tiles, square, step[::-1]) for square in new),
    ]
    return [{square: tiles[square] for square in run} for run in runs if len(run) > 1]


def play_score(board, new, step, rules=CLASSIC):
    total = rules.bingo_bonus if len(new) == 7 else 0
    for word in words_formed(board, new, step):
        points, factor = 0, 1
        for (row, column), letter in word.items():
            premium = rules.layout[row][column] if (row, column) in new else "."
            points += rules.values.get(letter, 0) * {"d": 2, "t": 3, "q": 4}.get(premium, 1)
            factor *= {"D": 2, "T": 3, "Q": 4}.get(premium, 1)
        total += points * factor
    return total


def notation(board, new, step, *, dots=True):
    run = run_through(board | new, next(iter(new)), step)
    row, column = run[0][0] + 1, chr(ord("A") + run[0][1])
    word = written(new.get(square) or ("." if dots else board[square]) for square in run)
    return f"{row}{column} {word}" if step == (0, 1) else f"{column}{row} {word}"


def _random_placement(random, board, rack, rules):
    while True:
        step = random.choice([(0, 1), (1, 0)])
        row, column = rules.start
        if board:
            row, column = random.choice(list(board))
            row, column = row + random.randint(-1, 1), column + random.randint(-1, 1)
        letters, new = rack[: random.choice([1, 2, 3, 3, 4, 4, 5, 7] if board else [2, 5, 7])], {}
        while (
            len(new) < len(letters)
            and 0 <= row < len(rules.layout)
            and 0 <= column < len(rules.layout[0])
        ):
            if (row, column) not in board:
                new[row, column] = letters[len(new)].replace("?", random.choice(rules.blanks_as))
            row, column = row + step[0], column + step[1]
        near = {(r + dr, c + dc) for r, c in new for dr, dc in ((0, 1), (1, 0), (0, -1), (-1, 0))}
        if new and (not board or near & board.keys()):
            return new, step


def random_events(random, rules=CLASSIC):
    """A whole game of legal placements, though of no real words, as (nickname, text, score)."""
    bag, board, events, dots = (
        random.sample(rules.bag, len(rules.bag)),
        {},
        [],
        random.random() < 0.5,
    )
    racks = {"a": [bag.pop() for _ in range(7)], "b": [bag.pop() for _ in range(7)]}
    nick, other = "a", "b"
    while True:
        rack, luck = written(racks[nick]), random.random()
        new, step = _random_placement(random, board, racks[nick], rules)
        play = (
            nick,
            f"{rack} {notation(board, new, step, dots=dots)}",
            play_score(board, new, step, rules),
        )
        if luck < 0.04:
            events.append((nick, f"{rack} -{written(racks[nick][: random.randint(0, 3)])}", 0))
        elif luck < 0.08 and play[2]:
            events += [play, (nick, f"{rack} --", -play[2])]
        else:
            events.append(play)
            board |= new
            racks[nick] = racks[nick][len(new) :] + [
                bag.pop() for _ in range(min(len(new), len(bag)))
            ]
        if not racks[nick]:
            left = written(racks[other])
            value = sum(rules.values.get(letter, 0) for letter in racks[other])
            if random.random() < 0.5 and value:
                return [*events, (nick, f"({left})", value), (other, f"{left} ({left})", -value)]
            return [*events, (nick, f"({left})", 2 * value)]
        nick, other = other, nick


def with_totals(events):
    totals, rows = {}, []
    for nick, text, score in events:
        totals[nick] = totals.get(nick, 0) + score
        rows.append([nick, text, score, totals[nick]])
    return rows


def gcg_text(rows, players):
    """`players` maps nicknames to names. With two of them, the first event is on line 3."""
    header = [
        f"#player{number} {nick} {name}" for number, (nick, name) in enumerate(players.items(), 1)
    ]
    return "\n".join(
        [*header, *(f">{nick}: {text} {score:+} {total}" for nick, text, score, total in rows), ""]
    )


KAGGLE = ["game_id", "turn_number", "nickname", "rack", "location", "move", "points", "score"]
MACONDO = ["playerID", "gameID", "turn", "rack", "play", "score", "totalscore"]


def _parts(text):
    *before, move = text.split()
    position = before.pop() if before and any(map(str.isdigit, before[-1])) else ""
    return "".join(before), position, move


def kaggle_rows(game, rows, players):
    return [
        [game, turn, players[nick], *_parts(text), score, total]
        for turn, (nick, text, score, total) in enumerate(rows, 1)
    ]


def macondo_rows(game, rows, players):
    table = []
    for _, turn, player, rack, position, move, score, total in kaggle_rows(game, rows, players):
        if move[0] == "-" and move != "--":
            move = f"(exch {move[1:]})" if move[1:] else "(Pass)"
        table.append(
            [player, game, turn, rack, f"{position:>3} {move}" if position else move, score, total]
        )
    return table
