"""Scrabble on the command line."""
