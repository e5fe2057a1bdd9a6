"""What a game is played with, beside the tiles: the board's premium squares, and a word list."""
