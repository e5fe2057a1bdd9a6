"""Tile sets and letter sums, for Scrabble and Wordz."""
