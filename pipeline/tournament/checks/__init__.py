"""Finds an event's doubts. Start with `review.py`, which runs every check in order.

A check narrows the player-games down in pandas, and then words a doubt for each of the few that are
left. Each message ends with advice, which the tests follow. `attendance.py` defines the words
section, entry, irregular and gap.
"""
