"""Decides a tournament's games, checks them, and ranks the players.

Result sheets, game records and lone plays all become a frame of player-games, with one row for each
game and player. Start with `player_games.py`, which describes that frame, and then read `event.py`.
"""
