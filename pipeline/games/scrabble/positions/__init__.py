"""Lone positions, each a board and one play on it, for testing board scorers."""
