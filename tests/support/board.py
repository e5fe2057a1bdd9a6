"""A plain Scrabble board, one tile at a time, and seeded games played on it.

It shares no code with the package.
"""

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


def play_score(board, new, step):
    total = 50 if len(new) == 7 else 0
    for word in words_formed(board, new, step):
        points, factor = 0, 1
        for (row, column), letter in word.items():
            premium = LAYOUT[row][column] if (row, column) in new else "."
            points += ENGLISH.get(letter, 0) * {"d": 2, "t": 3}.get(premium, 1)
            factor *= {"D": 2, "T": 3}.get(premium, 1)
        total += points * factor
    return total


def notation(board, new, step, *, dots=True):
    run = run_through(board | new, next(iter(new)), step)
    row, column = run[0][0] + 1, chr(ord("A") + run[0][1])
    word = "".join(new.get(square) or ("." if dots else board[square]) for square in run)
    return f"{row}{column} {word}" if step == (0, 1) else f"{column}{row} {word}"


def _random_placement(random, board, rack):
    while True:
        step = random.choice([(0, 1), (1, 0)])
        row, column = (7, 7)
        if board:
            row, column = random.choice(list(board))
            row, column = row + random.randint(-1, 1), column + random.randint(-1, 1)
        letters, new = rack[: random.choice([1, 2, 3, 3, 4, 4, 5, 7] if board else [2, 5, 7])], {}
        while len(new) < len(letters) and 0 <= row < 15 and 0 <= column < 15:
            if (row, column) not in board:
                new[row, column] = letters[len(new)].replace("?", random.choice("aes"))
            row, column = row + step[0], column + step[1]
        near = {(r + dr, c + dc) for r, c in new for dr, dc in ((0, 1), (1, 0), (0, -1), (-1, 0))}
        if new and (not board or near & board.keys()):
            return new, step


def random_events(random):
    """A whole game of legal placements, though of no real words, as (nickname, text, score)."""
    bag, board, events, dots = random.sample(BAG, len(BAG)), {}, [], random.random() < 0.5
    racks = {"a": [bag.pop() for _ in range(7)], "b": [bag.pop() for _ in range(7)]}
    nick, other = "a", "b"
    while True:
        rack, luck = "".join(racks[nick]), random.random()
        new, step = _random_placement(random, board, racks[nick])
        play = (
            nick,
            f"{rack} {notation(board, new, step, dots=dots)}",
            play_score(board, new, step),
        )
        if luck < 0.04:
            events.append((nick, f"{rack} -{rack[: random.randint(0, 3)]}", 0))
        elif luck < 0.08 and play[2]:
            events += [play, (nick, f"{rack} --", -play[2])]
        else:
            events.append(play)
            board |= new
            racks[nick] = racks[nick][len(new) :] + [
                bag.pop() for _ in range(min(len(new), len(bag)))
            ]
        if not racks[nick]:
            left = "".join(racks[other])
            value = sum(ENGLISH.get(letter, 0) for letter in left)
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
