"""Replays Scrabble games on a board, scores each move, and checks what the players wrote down.

In the order in which the data flows:

    table_reader.py, gcg/   Read tables and GCG files into the frame that `moves.py` describes.
    job.py                  Groups the moves by game, and hands them to `audit.py`.
    replay.py               Scores the moves, with `notation.py`, `placement.py` and `words.py`.
    audit.py                Checks the replay, with `guessing.py`, `endings.py`, `slips.py` and
                            `racks.py`. `seats.py` then sums it up for each game and player.
    report.py, explain.py   Describe a whole run, or one move.

Nothing loops over games. An array holds all the games of a batch, with one item for each move, tile
or word. Items of varying number, such as the tiles of each move, lie end to end in one "flat"
array, as in an Arrow list: those of move `i` run from `offsets[i]` up to `offsets[i + 1]`.
"""
