"""Reads GCG, the text format in which Scrabble programs record games.

Lines that start with `#` are metadata, and lines that start with `>` are events:

    #player1 al Al Otter
    >al: ACEHRTZ 8G CAT +10 10

`files.py` gets the bytes, `records.py` splits them into games, and `input.py` batches those.
`events.py` parses a batch's event lines, and `reader.py` makes them a frame of moves.
"""
