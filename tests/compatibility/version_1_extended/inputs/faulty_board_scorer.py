"""A made-up board scorer with two faults, to try: scorepipe verify board --valid-only --call ..."""

import json

GROUPS = {1: "AEILNORSTU", 2: "DG", 3: "BCMP", 4: "FHVWY", 5: "K", 8: "JX", 10: "QZ"}
VALUES = {letter: value for value, letters in GROUPS.items() for letter in letters}
# The top left quarter of the board. Capitals multiply the word.
QUARTER = [
    "T..d...T",
    ".D...t..",
    "..D...d.",
    "d..D...d",
    "....D...",
    ".t...t..",
    "..d...d.",
    "T..d....",
]

Square = tuple[int, int]


def word_score(squares: list[Square], letters: dict[Square, str], new: dict[Square, str]) -> int:
    points, factor = 0, 1
    for row, column in squares:
        premium = QUARTER[min(row, 14 - row)][min(column, 14 - column)]
        if (row, column) not in new:
            premium = "."
        points += VALUES.get(letters[row, column], 0) * {"d": 2, "t": 3}.get(premium, 1)
        factor *= {"D": 2, "T": 3}.get(premium, 1)
    return points * factor if len(squares) > 1 else 0


def word_through(square: Square, step: Square, letters: dict[Square, str]) -> list[Square]:
    while (square[0] - step[0], square[1] - step[1]) in letters:
        square = (square[0] - step[0], square[1] - step[1])
    squares = []
    while square in letters:
        squares.append(square)
        square = (square[0] + step[0], square[1] + step[1])
    return squares


def score(board: str, direction: str, tiles: str) -> int:
    new = {(row, column): letter for row, column, letter in json.loads(tiles)}
    letters = new | {
        (row, column): letter
        for row, line in enumerate(board.split("/"))
        for column, letter in enumerate(line)
        if letter != "."
    }
    along, across = ((0, 1), (1, 0)) if direction == "across" else ((1, 0), (0, 1))
    main = word_through(min(new), along, letters)
    words = [main, *(word_through(square, across, letters) for square in new)]
    return sum(word_score(word, letters, new) for word in words) + 50 * (len(main) >= 7)
