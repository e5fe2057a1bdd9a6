"""Replays Scrabble games on a board, and scores each move.

`moves.py` describes the frame of moves. `replay.py` scores it, with `notation.py`, `placement.py`
and `words.py`. `endings.py`, `mistakes.py` and `racks.py` then check what was written down.

Nothing loops over games. An array holds all the games of a batch, with one item for each move, tile
or word. Items of varying number, such as the tiles of each move, lie end to end in one "flat"
array, as in an Arrow list: those of move `i` run from `offsets[i]` up to `offsets[i + 1]`.
"""
