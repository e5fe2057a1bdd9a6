"""The options that Scrabble's messages name."""

from pipeline.option_names import Option

BINGO_BONUS = Option("bingo_bonus")
BOARD = Option("board", "FILE")
BYES = Option("byes")
CHALLENGE_BONUS = Option("challenge_bonus")
GAMES = Option("games", "PATH", in_api="tournament_games")
NAMES = Option("names", "FILE")
POSITION_BASE = Option("position_base")
RULES = Option("rules")
SPREAD_CAP = Option("spread_cap")
TOURNAMENT = Option("tournament", "NAME", in_api="`tournament` to read_results")
WORD_LIST = Option("word_list")
