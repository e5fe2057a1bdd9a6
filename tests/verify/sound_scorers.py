"""Two scorers without a fault, which `test_mutants.py` spoils one place at a time.

They have no `while`, so that no mutant runs for ever.
"""

import json

VALUES = "1 3 3 2 1 4 2 4 1 8 5 1 3 1 1 3 10 1 1 1 1 4 4 8 4 10"
PREMIUMS = (
    "T..d...T...d..T",
    ".D...t...t...D.",
    "..D...d.d...D..",
    "d..D...d...D..d",
    "....D.....D....",
    ".t...t...t...t.",
    "..d...d.d...d..",
    "T..d...D...d..T",
    "..d...d.d...d..",
    ".t...t...t...t.",
    "....D.....D....",
    "d..D...d...D..d",
    "..D...d.d...D..",
    ".D...t...t...D.",
    "T..d...T...d..T",
)


def value_of(letter):
    return int(VALUES.split()[ord(letter) - ord("A")])


def need(condition):
    if not condition:
        raise ValueError


def scrabble(word, letter_multipliers, word_multiplier):
    need(word.isascii())
    need(word.isalpha())
    need(word_multiplier in (1, 2, 3))
    factors = {}
    for pair in filter(None, letter_multipliers.split(";")):
        position, factor = map(int, pair.split(":"))
        need(position >= 0)
        need(position < len(word))
        need(position not in factors)
        need(factor in (2, 3))
        factors[position] = factor
    total = 0
    for position, letter in enumerate(word.upper()):
        total += value_of(letter) * factors.get(position, 1)
    return total * word_multiplier


def word_through(row, column, is_down, letters):
    squares = [(row, column)]
    for way in (-1, 1):
        for distance in range(1, 15):
            steps = way * distance
            square = (row + steps, column) if is_down else (row, column + steps)
            if square not in letters:
                break
            squares.append(square)
    return tuple(sorted(squares))


def word_score(squares, letters, new):
    total, word_factor = 0, 1
    for row, column in squares:
        letter = letters[row, column]
        value = value_of(letter.upper())
        if letter.islower():
            value = 0
        if (row, column) in new:
            # A square off the board raises here.
            premium = PREMIUMS[row][column]
            value *= {"d": 2, "t": 3}.get(premium, 1)
            word_factor *= {"D": 2, "T": 3}.get(premium, 1)
        total += value
    return total * word_factor


def check_placement(old, new):
    is_joined = not old and (7, 7) in new
    for row, column in new:
        for near in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
            is_joined = is_joined or near in old
    need(is_joined)
    need(set(old).isdisjoint(new))


def board(board, tiles):
    old = {}
    for row, line in enumerate(board.split("/")):
        for column, letter in enumerate(line):
            if letter != ".":
                old[row, column] = letter
    new = {(row, column): letter for row, column, letter in json.loads(tiles)}
    check_placement(old, new)
    letters = old | new
    words = set()
    for row, column in new:
        words.add(word_through(row, column, False, letters))
        words.add(word_through(row, column, True, letters))
    total = 0
    for squares in words:
        if len(squares) > 1:
            total += word_score(squares, letters, new)
    if len(new) == 7:
        total += 50
    return total
