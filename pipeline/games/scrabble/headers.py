"""The columns that logs of words, tables of moves and result sheets share, and their headers."""

from pipeline.columns.wordings import Wording
from pipeline.engine.job import PLAYER, ROUND_HEADERS, Column

SCORE_WORDS = "score|scored|points|pts"
_NUMBER_WORDS = "no|nr|num|number|id"
# Beside one of SCORE_WORDS, these make it something else than the score of one play.
_OTHER_SCORES = (
    "total|running|cumulative|cum|final|game|match|opponent|opp|average|avg|mean|high|best|max"
    "|base|bonus|letter|double|triple|multiplier|mult|penalty|delta|diff|difference|error"
    "|expected|actual|keeper|id|rating|ranking|elo|left|remaining"
)
_QUALIFIER = rf"(?!({_OTHER_SCORES}|{SCORE_WORDS})$)\w+"

WORDS_OF_LISTS = frozenset(
    ("rating", "rtg", "elo", "class", "first", "last", "email", "mail", "phone", "club", "seed")
)

# A name comes before an id or a user name, which may be an address that must not be posted.
NAMED_PLAYER = Column(
    "player",
    "Who played",
    aliases=("name", "played_by", "joueur", "اللاعب", "لاعب"),
    wordings=(Wording(("name",), "full|player|member"), Wording(("players?",))),
    fallbacks=PLAYER.aliases,
    is_key=True,
)
RECORDED_SCORE = Column(
    "recorded_score",
    "The score that was written down",
    "whole number",
    "extra",
    aliases=("points", "pts", "claimed", "recorded", "النقاط"),
    wordings=(Wording((SCORE_WORDS, _QUALIFIER)),),
)
GAME = Column(
    "game",
    "The game's name or number",
    need="extra",
    aliases=("game_id", "partie"),
    wordings=(Wording(("games?",), f"{_NUMBER_WORDS}|name"),),
    is_key=True,
)
ROUND = Column(
    "round",
    "A player has one game in each that is numbered",
    need="extra",
    aliases=ROUND_HEADERS,
    wordings=(Wording(("rounds?|rd|rnd",), _NUMBER_WORDS),),
    is_key=True,
)
DATE = Column(
    "date",
    "Tells club nights apart",
    need="extra",
    aliases=("game_date", "date_played", "played_on", "night", "week", "التاريخ"),
    wordings=(Wording(("dates?|night|week",), f"{_NUMBER_WORDS}|game|match|club|play|played"),),
    fallbacks=("timestamp", "session"),
)
DIVISION = Column(
    "division",
    "Each is ranked alone",
    need="extra",
    aliases=("div", "div.", "section", "القسم"),
    wordings=(Wording(("divisions?|div|section",), f"{_NUMBER_WORDS}|name"),),
    fallbacks=("group", "pool", "flight"),
)
TOURNAMENT = Column(
    "tournament",
    "Several are a season",
    need="extra",
    aliases=("tourneyid",),
    wordings=(Wording(("tournament|tourney",), "name|id"),),
    is_key=True,
)
