"""Wordz: word points, the mastery bonus of a round, and players' levels."""
