"""The columns of result sheets, tables of moves and the director's files, and their headers.

Those that a log of words has too, such as `round`, are in `games/scrabble/headers.py`.
"""

from dataclasses import replace

from pipeline.columns.matching import ColumnSpec
from pipeline.columns.wordings import Wording
from pipeline.engine.job import Column
from pipeline.engine.side_files import needing
from pipeline.games.scrabble import headers as columns
from pipeline.games.scrabble import option_names as options
from pipeline.games.tiles.letters import WORD_ALIASES
from pipeline.option_names import column_from, other_job

# The words of a header that name each side.
_FIRST, _SECOND = "1|a|one|home|my|your", "opponents?|opp|2|b|two|away|their"
_PENALTY = "penalty|penalties|overtime|deduction"
_OF_PENALTY = "time|clock|points|pts|player|p"

SHEET = (
    replace(
        columns.NAMED_PLAYER,
        meaning="One side; `Bye` is a bye",
        aliases=("player1", *columns.NAMED_PLAYER.aliases),
        wordings=(*columns.NAMED_PLAYER.wordings, Wording(("player|p|name", _FIRST))),
        excused_by="winner",
        hint=lambda: f"A column that says who won is read with {column_from('winner')}.",
    ),
    Column(
        "winner",
        "Who is said to have won; it may stand in for `player`",
        need="extra",
        aliases=("winnername", "won_by", "who_won", "awarded_to"),
        wordings=(Wording(("winner",), "game|match|name"),),
        is_key=True,
    ),
    Column(
        "opponent",
        "The other side",
        aliases=("player2", "loser", "losername", "opp", "الخصم"),
        wordings=(Wording(("opponents?|opp",), "name"), Wording(("player|p|name", _SECOND))),
        excused_by="game",
        is_key=True,
    ),
    Column(
        "winner_score",
        "The named winner's score, in place of `player_score`",
        "whole number",
        "extra",
        aliases=("winners_score", "winner's score", "winning_score"),
    ),
    Column(
        "player_score",
        "The player's score, or `W` or `F` in a forfeit",
        "whole number",
        aliases=("score1", "player1_score", "p1_score", "نقاط اللاعب"),
        wordings=(Wording((columns.SCORE_WORDS, f"players?|{_FIRST}"), "p|final|game"),),
        fallbacks=("score", "points", "pts", "final_score", "النقاط"),
        excused_by="winner_score",
        belongs_to=(("player", "winner"), ("opponent",)),
    ),
    Column(
        "opponent_score",
        "The other side's score",
        "whole number",
        aliases=(
            *("score2", "player2_score", "opponents_score", "opponent's score", "opp_score"),
            *("loser_score", "losers_score", "loser's score", "losing_score"),
            *("p2_score", "نقاط الخصم"),
        ),
        wordings=(Wording((columns.SCORE_WORDS, _SECOND), "player|p|final|game"),),
        fallbacks=("score", "final_score", "النقاط"),
        excused_by="game",
    ),
    columns.ROUND,
    columns.DATE,
    columns.DIVISION,
    replace(columns.TOURNAMENT, meaning="Without it, each file is one"),
    replace(
        columns.GAME,
        meaning="The game's name. Without `opponent`, each row is one player of the game",
    ),
    Column(
        "recorded_result",
        "The player's result, such as `W`, which is checked against the scores",
        need="extra",
        aliases=("w/l", "wl", "w/l/t", "w/l/d", "win/loss", "won", "win"),
        wordings=(Wording(("results?|outcome",), f"player|game|{_FIRST}"),),
        belongs_to=(("player", "winner"), ("opponent",)),
    ),
    Column(
        "status",
        "A game that is `void` or `cancelled` does not count",
        need="extra",
        aliases=("game_status",),
    ),
    Column(
        "void",
        "The game does not count if this is true",
        need="extra",
        aliases=("is_void", "voided", "cancelled", "canceled"),
    ),
    Column(
        "penalty_points",
        "The player's penalty, which the score may include",
        need="extra",
        wordings=(Wording((_PENALTY,), f"{_OF_PENALTY}|winner|{_FIRST}"),),
        belongs_to=(("player", "winner"), ("opponent",)),
    ),
    Column(
        "opponent_penalty_points",
        "The other side's",
        need="extra",
        wordings=(Wording((_PENALTY, f"loser|{_SECOND}"), _OF_PENALTY),),
        fallbacks=("penalty", "time_penalty", "overtime"),
    ),
)

UNREADABLE_LAYOUTS = {
    "(player|score|name)[3-9]": (
        "For more than two players, give each a row of their own, with game, player and score."
    )
}

# Columns that are not read, but may raise a doubt.
CLUB_WORDS = {"club", "venue"}
# The headers of columns that overrule a row's scores by holding anything, or by saying no.
OVERRULES = Wording(("forfeit(ed|s)?|excluded?|ignored?|disqualified|dq",), "by|is|game")
CONFIRMS = Wording(("counts|counted|valid|included?",), "is|game|it|does")
OF_OPPONENT = "opponents?|opp|loser|2|b"
IDS = Wording(("id|membership", f"player|member|membership|user|winner|1|a|{OF_OPPONENT}"), "no")

MOVES = (
    Column(
        "move",
        (
            "The word, with dots for tiles played through or not; or any other event. "
            "It may start with the position"
        ),
        aliases=("play", "coup"),
        fallbacks=("word", *WORD_ALIASES),
        hint=lambda: f"For one row for each game, use {other_job('results', 'score_results')}.",
    ),
    replace(columns.NAMED_PLAYER, meaning="Who moved"),
    Column(
        "position",
        "`8D` runs across, and `D8` down",
        need="extra",
        aliases=("location", "coord", "coordinate", "square"),
        resembles="^pos$|coord|موقع",
        is_notation=True,
    ),
    Column(
        "direction",
        "`across` or `down`, whatever the position's order",
        need="rule",
        aliases=("dir",),
        is_notation=True,
    ),
    replace(
        columns.GAME,
        meaning="Without it, each file is one game",
        resembles="^match(id)?$|مبارا",
    ),
    Column(
        "turn",
        "Orders a game's rows; without it, input order does",
        "whole number",
        "extra",
        aliases=("turn_number", "tour"),
    ),
    Column("rack", "The rack before the move", need="extra"),
    Column(
        "blanks",
        "Positions of blanks in the word, such as `1;4`",
        need="rule",
        aliases=("blank_positions",),
        resembles="blank|joker",
        is_notation=True,
    ),
    replace(columns.RECORDED_SCORE, fallbacks=("score",)),
    Column(
        "recorded_total",
        "The total that was written down",
        "whole number",
        "extra",
        aliases=("total", "total_score", "مجموع النقاط التراكمي"),
        wordings=(Wording(("total|running|cumulative",), "score|points|recorded|claimed"),),
        fallbacks=("score",),
    ),
    columns.DIVISION,
    replace(columns.ROUND, meaning="Tells games of one name apart, and is shown on the page"),
    Column("board_layout", "The name of the game's board", need="extra"),
    Column("tile_set", "The name of the game's tile set", need="extra"),
)

_OF_A_RATING = (
    r"wespa|naspa|absp|wgpo|nwl|twl|csw|coco|scrabble|club|national|world|official|player"
    r"|current|latest|old|initial|start|starting|entry|pre|event|tournament|\d{4}"
)
ENTRANTS = ColumnSpec(
    ("name",),
    ("rating", "division", "class", "first_round", "last_round"),
    hints={"name": "Entrants need name, with each whole name in one cell."},
    of_other_tables=("opp(onent)?s?(name|score)?|loser|player2|game",),
    resembling={"rating": "^(?!.*(new|date|system|change|rank|id$|no$)).*rating"},
    aliases={
        "name": ("player", "entrant", "الاسم", "اللاعب"),
        "division": columns.DIVISION.aliases,
    },
    wordings={
        "name": columns.NAMED_PLAYER.wordings,
        "rating": (Wording(("ratings?|rtg|elo",), _OF_A_RATING),),
        "division": columns.DIVISION.wordings,
        "class": (Wording(("class",), "prize|name"),),
        "first_round": (Wording(("first|from|start|starts|starting|joins", "round|rd"), "in"),),
        "last_round": (Wording(("last|to|until|end|ends|leaves", "round|rd"), "after"),),
    },
)

_ARABIC_HEADERS = {
    "player": ("اللاعب",),
    "opponent": ("الخصم",),
    "winner": ("الفائز",),
    "name": ("الاسم",),
    "result": ("النتيجة",),
    "spread": ("الفارق",),
    "division": ("القسم",),
    "round": ("الجولة",),
}
BYES = replace(
    needing(("player", "result", "spread"), ("division", "round"), what="Byes need"),
    aliases=_ARABIC_HEADERS,
    notation=("result",),
)
GAME_COLUMNS = ("game", "tournament", "date", "division", "round", "player", "opponent")
RULINGS = ColumnSpec(
    ("winner",),
    (*GAME_COLUMNS, "spread"),
    hints={"winner": "Rulings need winner, and round, player and opponent, or else game."},
    aliases={**_ARABIC_HEADERS, "date": ("night", "التاريخ")},
    resembling={"spread": "margin|diff"},
)
NAMES = replace(needing(("name", "player"), what="Names need"), aliases=_ARABIC_HEADERS)


def doubt_columns() -> ColumnSpec:
    hint = f"{options.ACCEPT} takes rows that {options.DOUBTS} gives, with their id."
    return ColumnSpec(("id",), hints={"id": hint})
