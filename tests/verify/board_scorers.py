"""A board scorer written as its author might, with faults that can be switched on by name.

It shares no code with the diagnosis. Run as a script: CELL..., or with CSV on standard input.
"""

import csv
import math
import sys

GROUPS = {1: "AEILNORSTU", 2: "DG", 3: "BCMP", 4: "FHVWY", 5: "K", 8: "JX", 10: "QZ"}
VALUES = {letter: value for value, letters in GROUPS.items() for letter in letters}
# The top left quarter of each size of board. Capitals are word premiums.
QUARTERS = {
    15: [
        "T..d...T",
        ".D...t..",
        "..D...d.",
        "d..D...d",
        "....D...",
        ".t...t..",
        "..d...d.",
        "T..d...D",
    ],
    21: [
        "Q..d...T..d",
        ".D..t...D..",
        "..D..q...D.",
        "d..T..d...T",
        ".t..D...t..",
        "..q..D...d.",
        "...d..D...d",
        "T......D...",
        ".D..t...t..",
        "..D..d...d.",
        "d..T..d...D",
    ],
}
LETTER_FACTORS = {"d": 2, "t": 3, "q": 4}
WORD_FACTORS = {"D": 2, "T": 3, "Q": 4}
ACROSS, DOWN = (0, 1), (1, 0)
WRONG_SQUARES = {
    "centre": {(7, 7): "."},
    "corner": {(14, 14): "D"},
    "extra square": {(2, 4): "t"},
    "four squares": {(5, 5): "d", (5, 9): "d", (9, 5): "d", (9, 9): "d"},
}


def premium_at(square, size, bugs):
    """A bug may also be ("square", square, premium)."""
    for bug in bugs:
        if bug[:2] == ("square", square):
            return bug[2]
        if square in WRONG_SQUARES.get(bug, ()):
            return WRONG_SQUARES[bug][square]
    row, column = (min(place, size - 1 - place) for place in square)
    premium = QUARTERS[size][row][column] if min(row, column) >= 0 else "."
    if "half board" in bugs and square[0] > 5 and premium != "T":
        return "."
    return premium.swapcase() if "exchanged" in bugs else premium


def letter_table(bugs):
    """A bug may also be ("letter", letter, value)."""
    values = VALUES | {bug[1]: bug[2] for bug in bugs if bug[0] == "letter"}
    if "X" in bugs:
        values["X"] = 1
    if "no V" in bugs:
        del values["V"]
    return values


def line_through(square, step, letters):
    while (square[0] - step[0], square[1] - step[1]) in letters:
        square = (square[0] - step[0], square[1] - step[1])
    while square in letters:
        yield square
        square = (square[0] + step[0], square[1] + step[1])


def check(old, laid, size):
    new = laid.keys() - old.keys()
    neighbours = {
        (row + a, column + b) for row, column in new for a, b in ((0, 1), (1, 0), (0, -1), (-1, 0))
    }
    is_off_board = max(map(max, laid)) >= size
    clashes = any(old.get(square, tile).upper() != tile.upper() for square, tile in laid.items())
    if old:
        is_joined = bool(neighbours & old.keys())
    else:
        is_joined = (size // 2, size // 2) in new
    if is_off_board or clashes or not is_joined:
        raise ValueError("illegal")


def bingo_bonus(word, new_tiles, word_factor, bugs):
    if "7 letters" in bugs:
        is_bingo = len(word) == 7
    elif "long" in bugs:
        is_bingo = len(word) >= 7
    else:
        is_bingo = new_tiles == 7
    if not is_bingo or "no bingo" in bugs:
        return 0
    bonus = 35 if "bingo 35" in bugs else 50
    return bonus * word_factor if "bingo multiplied" in bugs else bonus


def board(board, row, column, direction, word, bugs=()):
    rows, down = board.split("/"), direction == "down"
    old = {
        (r, c): tile for r, line in enumerate(rows) for c, tile in enumerate(line) if tile != "."
    }
    if down:
        laid = {(row + place, column): tile for place, tile in enumerate(word)}
    else:
        laid = {(row, column + place): tile for place, tile in enumerate(word)}
    if "accepts anything" not in bugs:
        check(old, laid, len(rows))
    new = [square for square in laid if square not in old]
    letters = laid | old
    values = letter_table(bugs)

    def premium_of(square, is_main):
        read = square
        if "down across" in bugs and down and square in laid:
            read = (row, column + square[0] - row)
        premium = premium_at(read, len(rows), bugs)
        is_reused = "reused" in bugs or ("word reused" in bugs and premium in WORD_FACTORS)
        if square in old and not is_reused:
            return "."
        if not is_main and "plain cross" in bugs:
            return "."
        if not is_main and "no cross word premium" in bugs and premium in WORD_FACTORS:
            return "."
        return premium

    def value_of(square):
        is_blank = not letters[square].isupper()
        blank_bug = "old blank" if square in old else "new blank"
        if is_blank and blank_bug not in bugs:
            return 0
        return values[letters[square].upper()]

    def running_score(squares, is_main):
        """Multiply the sum so far at each word premium, from the start or from the end."""
        points = 0
        for square in squares if "premium at once" in bugs else list(squares)[::-1]:
            premium = premium_of(square, is_main)
            points += value_of(square) * LETTER_FACTORS.get(premium, 1)
            points *= WORD_FACTORS.get(premium, 1)
        return points

    def word_score(squares, is_main):
        """The sum of the letters, and the word's factor."""
        points, factors = 0, []
        for square in squares:
            premium = premium_of(square, is_main)
            letter_factor = 1 if "no letter premium" in bugs else LETTER_FACTORS.get(premium, 1)
            points += value_of(square) * letter_factor
            if premium in WORD_FACTORS:
                factors.append(WORD_FACTORS[premium])
        if "premium at once" in bugs or "premium from there on" in bugs:
            return running_score(squares, is_main), 1
        if "added" in bugs:
            return points, sum(factors) or 1
        if "first word premium" in bugs:
            factors = factors[:1]
        return points, math.prod(factors)

    points, main_factor = word_score(laid, is_main=True)
    total = points * main_factor if len(word) > 1 or "single" in bugs else 0
    lines = [list(line_through(square, ACROSS if down else DOWN, letters)) for square in new]
    cross_words = [squares for squares in lines if len(squares) > 1]
    if "no cross" in bugs:
        cross_words = []
    if "one cross" in bugs:
        cross_words = cross_words[:1]
    for squares in cross_words:
        points, factor = word_score(squares, is_main=False)
        total += points * factor
    if "single doubled" in bugs and len(new) == 1:
        total *= 2
    total += bingo_bonus(word, len(new), main_factor, bugs)
    if "last row" in bugs and max(laid)[0] == len(rows) - 1:
        raise IndexError("list index out of range")
    if "down plus one" in bugs and down:
        total += 1
    return total


def attempt(cells):
    try:
        return board(cells[0], int(cells[1]), int(cells[2]), *cells[3:5])
    except ValueError:
        return ""


if __name__ == "__main__":
    if sys.argv[1:]:
        print(attempt(sys.argv[1:]))
    else:
        header, *cases = csv.reader(sys.stdin)
        print("case_id,score", *(f"{case[0]},{attempt(case[1:])}" for case in cases), sep="\n")
