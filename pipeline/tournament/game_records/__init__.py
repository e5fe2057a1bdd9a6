"""The `moves` and `gcg` jobs: replay recorded games, and check what the players wrote down.

`table_reader.py` and `gcg/` read the moves, and `job.py` groups them by game. `audit.py` replays
each on the board, `player_games.py` sums it up, and `report.py` describes the run.
"""
