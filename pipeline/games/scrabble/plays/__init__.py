"""Plays that are scored one by one, from their word and multipliers, with no board."""
