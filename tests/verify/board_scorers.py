"""A board scorer written as its author might, with faults that can be switched on by name.

It shares no code with the diagnosis. Run as a script: CELL..., or with CSV on standard input.
"""

import csv
import sys

GROUPS = {1: "AEILNORSTU", 2: "DG", 3: "BCMP", 4: "FHVWY", 5: "K", 8: "JX", 10: "QZ"}
VALUES = {letter: value for value, letters in GROUPS.items() for letter in letters}
QUARTERS = {
    15: "T..d...T .D...t.. ..D...d. d..D...d ....D... .t...t.. ..d...d. T..d...D",
    21: "Q..d...T..d .D..t...D.. ..D..q...D. d..T..d...T .t..D...t.. ..q..D...d. "
    "...d..D...d T......D... .D..t...t.. ..D..d...d. d..T..d...D",
}
WRONG_SQUARES = {
    "centre": {(7, 7): "."},
    "corner": {(14, 14): "D"},
    "extra square": {(2, 4): "t"},
    "four squares": {(5, 5): "d", (5, 9): "d", (9, 5): "d", (9, 9): "d"},
}


def premium_at(square, size, bugs):
    for bug in bugs:
        if square in WRONG_SQUARES.get(bug, ()):
            return WRONG_SQUARES[bug][square]
    row, column = (min(place, size - 1 - place) for place in square)
    return QUARTERS[size].split()[row][column] if min(row, column) >= 0 else "."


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
    if (
        max(map(max, laid)) >= size
        or any(old.get(square, letter).upper() != letter.upper() for square, letter in laid.items())
        or not (neighbours & old.keys() if old else (size // 2, size // 2) in new)
    ):
        raise ValueError("illegal")


def board(board, row, column, direction, word, bugs=()):
    rows, down = board.split("/"), direction == "down"
    old = {
        (r, c): tile for r, line in enumerate(rows) for c, tile in enumerate(line) if tile != "."
    }
    laid = {
        (row + place * down, column + place * (not down)): tile for place, tile in enumerate(word)
    }
    if "accepts anything" not in bugs:
        check(old, laid, len(rows))
    new, letters = [square for square in laid if square not in old], laid | old
    values = VALUES | {"X": 1} if "X" in bugs else VALUES
    values = {tile: value for tile, value in values.items() if tile != "V" or "no V" not in bugs}

    def word_score(squares, is_main):
        points, factors = 0, []
        for square in squares:
            read = square
            if "down across" in bugs and down and square in laid:
                read = (row, column + square[0] - row)
            premium = premium_at(read, len(rows), bugs)
            is_spent = (
                square in old
                and "reused" not in bugs
                and not ("word reused" in bugs and premium.isupper())
            )
            if is_spent or ("plain cross" in bugs and not is_main):
                premium = "."
            if "no cross word premium" in bugs and not is_main and premium.isupper():
                premium = "."
            counts = (
                letters[square].isupper() or ("old blank" if square in old else "new blank") in bugs
            )
            value = values[letters[square].upper()] if counts else 0
            points += value * (
                1 if "no letter premium" in bugs else {"d": 2, "t": 3, "q": 4}.get(premium, 1)
            )
            factors += [{"D": 2, "T": 3, "Q": 4}[premium]] if premium.isupper() else []
        product = 1
        for factor in factors[: 1 if "first word premium" in bugs else None]:
            product *= factor
        return points, (sum(factors) or 1) if "added" in bugs else product

    points, factor = word_score(laid, True)
    total = points * factor if len(word) > 1 or "single" in bugs else 0
    crossing = [list(line_through(square, (not down, down), letters)) for square in new]
    crossing = [] if "no cross" in bugs else [squares for squares in crossing if len(squares) > 1]
    for squares in crossing[: 1 if "one cross" in bugs else None]:
        points, own = word_score(squares, False)
        total += points * own
    total *= 1 + ("single doubled" in bugs and len(new) == 1)
    is_bingo = (
        len(word) == 7
        if "7 letters" in bugs
        else len(word) >= 7
        if "long" in bugs
        else len(new) == 7
    )
    bonus = 0 if "no bingo" in bugs else 35 if "bingo 35" in bugs else 50
    total += is_bingo * bonus * (factor if "bingo multiplied" in bugs else 1)
    if "last row" in bugs and max(laid)[0] == len(rows) - 1:
        raise IndexError("list index out of range")
    return total + ("down plus one" in bugs and down)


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
