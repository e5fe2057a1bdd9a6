"""Vectorized operations on Arrow columns. Knows no game and no file."""
