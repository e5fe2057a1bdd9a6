"""The columns of plays, and their headers. Tables of moves and result sheets share some."""

from dataclasses import replace

from pipeline.columns.text import VOID_WORDS
from pipeline.columns.unread import Unread
from pipeline.columns.wordings import Wording
from pipeline.engine.job import PLAYER, ROUND_HEADERS, Column
from pipeline.games.scrabble import option_names as options
from pipeline.games.tiles.letters import WORD_ALIASES
from pipeline.option_names import other_job

SCORE_WORDS = "score|scored|points|pts"
_NUMBER_WORDS = "no|nr|num|number|id"
# Beside one of SCORE_WORDS, these make it something else than the score of one play.
_OTHER_SCORES = (
    "total|running|cumulative|cum|final|game|match|opponent|opp|average|avg|mean|high|best|max"
    "|base|bonus|letter|double|triple|multiplier|mult|penalty|delta|diff|difference|error"
    "|expected|actual|keeper|id|rating|ranking|elo|left|remaining"
)
_QUALIFIER = rf"(?!({_OTHER_SCORES}|{SCORE_WORDS})$)\w+"
# In a header, these may mean a letter's premium or the word's.
_PREMIUM = "mult|bonus|premium|factor|×|^times$|^squares$|double.?triple|مضاعف"
_MULTIPLIER_WORDS = "multipliers?|mults?|premiums?|factors?|x|times|squares?"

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


def _or_plain_rules(way: str) -> str:
    return f"{way}. To score the words without it, pass {options.RULES.set_to('plain')}."


def _on_a_board() -> str:
    job = other_job("moves", "score_moves")
    return _or_plain_rules(f"To find the premiums and cross-words on the board, use {job}")


def _under_tournament_rules() -> str:
    return _or_plain_rules(f"To read it, pass {options.RULES.set_to('tournament')}")


def _as_blanks() -> str:
    return (
        'It must be called "blanks", and hold the position of each blank in the word, such as 0;3 '
        f"for the first and fourth letters. {_under_tournament_rules()}"
    )


def _as_adjustments() -> str:
    return _or_plain_rules(
        'To count it, write each as a negative number in a column called "adjustment", and pass '
        f"{options.RULES.set_to('tournament')}"
    )


def _without_such_plays() -> str:
    return "Delete the plays that it calls void or withdrawn. If they count, rename the column."


_SQUARES = Unread(
    "^(position|location|coord(inate)?s?|square)$",
    _on_a_board,
    r"(?i)^\s*(\d\d?[a-u]|[a-u]\d\d?)\s*$",
    settled_by=("letter_multipliers", "word_multiplier"),
)
_WITHDRAWALS = Unread(
    "^(status|challenged?|notes?|comments?)$",
    _without_such_plays,
    rf"(?i)^\s*({VOID_WORDS}|withdrawn|(challenged )?off)\W*$",
)
_PENALTIES = Unread("penalt", _as_adjustments, "[1-9]", settled_by=("adjustment",))
_FLAGGED_WITHDRAWALS = Unread("^(is)?(void|withdrawn|challengedoff)$", _without_such_plays, "[^0]")
BLANKS, BINGO, ADJUSTMENT, TURN = (
    Column(
        "blanks",
        "Positions of blank tiles, such as `1;4`",
        need="rule",
        aliases=("blank_positions",),
        resembles="blank|joker",
        is_notation=True,
    ),
    Column(
        "bingo",
        "True when the play used all seven tiles",
        need="rule",
        aliases=("is_bingo",),
        resembles="bingo|^bonus$",
        is_notation=True,
    ),
    Column(
        "adjustment",
        "Signed points from no word, added last",
        "whole number",
        "rule",
        wordings=(Wording(("adjustments?|adj",), "points|pts|score"),),
        resembles="^adj$|adjust",
    ),
    Column(
        "turn",
        "Rows with the same game, player and turn are one play",
        need="extra",
        aliases=("turn_number", "tour"),
    ),
)


WORD = Column(
    "word",
    "The word played",
    aliases=WORD_ALIASES,
    wordings=(Wording(("word",), "main|played|formed|made"),),
    hint=lambda: f"For moves with positions, use {other_job('moves', 'score_moves')}.",
)
LETTER_MULTIPLIERS = Column(
    "letter_multipliers",
    "`position:factor` pairs, such as `0:2;3:3`",
    need="rule",
    may_be_object=True,
    aliases=(
        *("letter_mult", "letter_mults", "letter_premium", "letter_premiums"),
        *("مضاعف الحرف", "مضاعفات الحروف"),
    ),
    wordings=(Wording(("letters?|tiles?", _MULTIPLIER_WORDS)),),
    is_notation=True,
    resembles=f"^(([dtq]ls?\\W?)+|lm)$|(double|triple)letter|^(?!.*word(?!letter)).*({_PREMIUM})",
)
OTHERS_OF_A_PLAY = (
    Column(
        "word_multiplier",
        "The word's factor; empty for 1",
        "whole number",
        "rule",
        default=1,
        aliases=("word_mult", "word_premium", "word_factor", "مضاعف الكلمة"),
        wordings=(Wording(("word", _MULTIPLIER_WORDS)),),
        is_notation=True,
        resembles=f"^(([dtq]ws?\\W?)+|wm)$|(double|triple)word|^(?!.*(letter|tile)).*({_PREMIUM})",
    ),
    replace(
        RECORDED_SCORE,
        aliases=("score", *RECORDED_SCORE.aliases),
        is_summed=True,
    ),
    replace(NAMED_PLAYER, meaning="Who played; the summary is grouped by it", need="label"),
    replace(GAME, meaning="With `player`, it gives standings", excused_by="table"),
    Column(
        "table",
        "Tells a round's games apart, beside `game` or in its place",
        need="extra",
        wordings=(Wording(("table|board|match",), "no|nr|number|id"),),
    ),
    ROUND,
    replace(DATE, fallbacks=("day", "session")),
    DIVISION,
    TOURNAMENT,
)

UNREAD_WITHOUT_RULES = (
    # Only among the blanks' positions does 0 say something.
    Unread(BLANKS.resembles, _as_blanks),
    Unread(BINGO.resembles, _under_tournament_rules, "[^0.]"),
    Unread(ADJUSTMENT.resembles, _under_tournament_rules, "[^0.]"),
    *(_PENALTIES, _SQUARES, _WITHDRAWALS, _FLAGGED_WITHDRAWALS),
)
UNREAD_IN_PLAIN = (_WITHDRAWALS, _FLAGGED_WITHDRAWALS)
UNREAD_IN_TOURNAMENT = (_PENALTIES, _SQUARES, _WITHDRAWALS, _FLAGGED_WITHDRAWALS)
