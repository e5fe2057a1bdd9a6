"""Replays a folder of GCG files in one process, and only works out each play's score."""

import sys
from pathlib import Path

from tests.support.board import play_score


def scores(text: str) -> list[int]:
    board: dict[tuple[int, int], str] = {}
    new: dict[tuple[int, int], str] = {}
    found = []
    for line in text.splitlines():
        fields = line.split()
        if line[0] == ">" and fields[2] == "--":
            for square in new:
                del board[square]
        elif line[0] == ">" and len(fields) == 6:
            position, word = fields[2:4]
            across = position[0].isdigit()
            row, column = (
                (int(position[:-1]) - 1, ord(position[-1]) - 65)
                if across
                else (int(position[1:]) - 1, ord(position[0]) - 65)
            )
            squares = [(row, column + n) if across else (row + n, column) for n in range(len(word))]
            new = {
                square: letter
                for square, letter in zip(squares, word, strict=True)
                if square not in board
            }
            found.append(play_score(board, new, (0, 1) if across else (1, 0)))
            board |= new
    return found


if __name__ == "__main__":
    _, source, output = sys.argv[1:]
    with open(output, "w") as file:
        file.write("score\n")
        for path in sorted(Path(source).iterdir()):
            file.writelines(f"{score}\n" for score in scores(path.read_text()))
