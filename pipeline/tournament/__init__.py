"""Decides a tournament's games, checks them, and ranks the players.

Result sheets, game records and lone plays all become a frame of seats, with one row for each game
and player. Start with `seats.py`, which describes that frame, and then read `event.py`.
"""
