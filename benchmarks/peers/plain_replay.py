"""Replays GCG files, or a table of moves, in one process. It only works out each play's score."""

import csv
import sys
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from tests.support.board import play_score

# A game's positions and moves. Only a play has a position.
Game = Iterable[tuple[str, str]]


def scores(game: Game) -> Iterator[int]:
    board: dict[tuple[int, int], str] = {}
    new: dict[tuple[int, int], str] = {}
    for position, word in game:
        if word == "--":
            for square in new:
                del board[square]
        elif position:
            across = position[0].isdigit()
            if across:
                row, column = int(position[:-1]) - 1, ord(position[-1]) - 65
            else:
                row, column = int(position[1:]) - 1, ord(position[0]) - 65
            squares = [(row, column + n) if across else (row + n, column) for n in range(len(word))]
            new = {
                square: letter
                for square, letter in zip(squares, word, strict=True)
                if square not in board
            }
            yield play_score(board, new, (0, 1) if across else (1, 0))
            board |= new


def recorded_games(folder: str) -> Iterator[Game]:
    for path in sorted(Path(folder).iterdir()):
        events = (line.split() for line in path.read_text().splitlines() if line[0] == ">")
        yield [(fields[2], fields[3]) if len(fields) == 6 else ("", fields[2]) for fields in events]


def tabled_games(path: str) -> Iterator[Game]:
    with open(path, newline="") as file:
        rows = csv.reader(file)
        next(rows)
        for _, game in groupby(rows, itemgetter(0)):
            yield [(row[4], row[5]) for row in game]


if __name__ == "__main__":
    kind, source, output = sys.argv[1:]
    with open(output, "w") as file:
        file.write("score\n")
        for game in recorded_games(source) if kind == "gcg" else tabled_games(source):
            file.writelines(f"{score}\n" for score in scores(game))
