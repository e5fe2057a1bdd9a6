"""The options that Scrabble's messages name."""

from pipeline.option_names import Option

ACCEPT = Option("accept", "FILE")
BINGO_BONUS = Option("bingo_bonus")
BOARD = Option("board", "FILE")
BYE_SPREAD = Option("bye_spread", "N", in_api="`bye_spread` to standings")
BYES = Option("byes", "FILE")
CHALLENGE_BONUS = Option("challenge_bonus")
DOUBTS = Option("doubts", "FILE", in_api="tournament_doubts")
ENTRANTS = Option("entrants", "FILE")
GAMES = Option("games", "PATH", in_api="tournament_games")
MIN_GAMES = Option("min_games")
NAMES = Option("names", "FILE")
POSITION_BASE = Option("position_base")
RANK_BY = Option("rank_by")
RECORDS = Option("records")
RULES = Option("rules")
RULINGS = Option("rulings", "FILE")
SPREAD_CAP = Option("spread_cap")
TOURNAMENT = Option("tournament", "NAME", in_api="`tournament` to read_results")
WORD_LIST = Option("word_list")
