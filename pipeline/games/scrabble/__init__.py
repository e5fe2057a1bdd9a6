"""Scrabble: lone plays, games on a board, and tournaments."""
