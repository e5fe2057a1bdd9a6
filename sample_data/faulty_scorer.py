"""A Scrabble scorer with two faults put there on purpose, for `scorepipe verify` to find."""

import csv
import re
import sys

LETTERS = {1: "AEILNORSTUJ", 2: "DG", 3: "BCMP", 4: "FHVWY", 5: "K", 8: "X", 10: "QZ"}
VALUES = {letter: value for value, letters in LETTERS.items() for letter in letters}


def score(word: str, letter_multipliers: str, word_multiplier: int | str) -> int:
    pairs = [tuple(map(int, pair.split(":"))) for pair in letter_multipliers.split(";") if pair]
    premiums = {
        position: factor
        for position, factor in pairs
        if 0 <= position < len(word) and factor in (2, 3)
    }
    if (
        not re.fullmatch("[A-Za-z]+", word)
        or len(premiums) < len(pairs)
        or int(word_multiplier) not in (1, 2, 3)
    ):
        raise ValueError("not a legal play")
    tiles = [VALUES[letter] for letter in word.upper()]
    bonus = sum(tiles[position] * (factor - 1) for position, factor in premiums.items())
    return sum(tiles) * int(word_multiplier) + bonus


if __name__ == "__main__":
    print("case_id,score")
    for case in csv.DictReader(line.decode() for line in sys.stdin.buffer):
        case_id = case.pop("case_id")
        try:
            print(f"{case_id},{score(**case)}")
        except ValueError:
            print(f"{case_id},")
