"""The columns of a game's export, under their usual headers."""

from collections.abc import Mapping
from dataclasses import replace

from pipeline.columns.matching import OTHER, name_key
from pipeline.engine.job import PLAYER, ROUND_HEADERS, Column
from pipeline.errors import ScorepipeError
from pipeline.games.wordz.score_totals import LEVELS, RECORDED_LEVEL
from pipeline.levels import option_names as options
from pipeline.option_names import column_from, other_job

# Headers that could stand over each session's points, or over cumulative totals.
POINTS_OR_TOTALS = ("score", "xp")

OWNER = replace(PLAYER, meaning="Whose row it is", need="required")
POINTS = Column(
    "points",
    "The points earned in that session; a negative amount is a refund",
    "whole number",
    aliases=(
        *("session_points", "points_earned", "earned_points", "points_gained", "points_awarded"),
        *("xp_earned", "xp_gained", "round_points", "pts", "النقاط"),
    ),
    fallbacks=POINTS_OR_TOTALS,
    is_in_every_row=True,
)
TOTAL_POINTS = replace(
    LEVELS.column("total_points"),
    hint=lambda: (
        f"If a column holds each session's points, to be added up, pass {column_from('points')}. "
        f"If it holds cumulative totals, pass {column_from('total_points')}."
    ),
)
SESSION = Column(
    "session",
    "Names a session within its player, so that a repeat counts once",
    need="extra",
    hint=lambda: f"{options.SESSION} must name a column.",
    aliases=(
        *("session_id", "session_uuid", "session_key", "game_session_id", "play_session_id"),
        *("session_number", "session_no", "session", "game_session", "الجلسة"),
    ),
    is_ranked=True,
    is_in_every_row=True,
    is_row_id=True,
    is_key=True,
)
TIME = Column(
    "time",
    "When it was played: a date, a time, or a count of seconds or milliseconds since 1970",
    need="extra",
    hint=lambda: f"{options.ORDER_BY} must name a column.",
    aliases=(
        *("played_at", "played_on", "finished_at", "ended_at", "completed_at", "end_time"),
        *("started_at", "start_time", "timestamp", "datetime", "event_time", "created_at"),
        *("created", "ts", "date", "day", "time", "updated_at", "التاريخ", "الوقت"),
    ),
    is_ranked=True,
    is_notation=True,
)
DELETED = Column(
    "deleted",
    "True, or a time, if the row was deleted and so does not count",
    need="extra",
    aliases=(
        *("is_deleted", "deleted", "deleted_at", "deleted_on", "date_deleted", "deleted_flag"),
        *("del_flag", "soft_deleted", "is_removed", "removed_at", "discarded_at"),
    ),
    is_ranked=True,
    is_in_every_row=True,
    is_notation=True,
)
# The optional columns of every table of histories.
OF_HISTORIES = (RECORDED_LEVEL, SESSION, TIME, DELETED)
# The name by which --column chooses the unread column that may call a row a refund, or none.
STATUS = "status"


def is_round(header: str) -> bool:
    """Whether this is a usual header of a round's number."""
    return name_key(header) in map(name_key, ("round", *ROUND_HEADERS))


def may_name_sessions(header: str) -> bool:
    """Whether an unread column with this header could be the session under an unusual name."""
    return is_round(header) or name_key(header).endswith(("id", "token", "key", "ref"))


def refuse_words(headers: Mapping[str, str]) -> None:
    """Stop if the table's rows are words. `headers` has those of the columns that were found."""
    others = {name_key(header) for name, header in headers.items() if name.startswith(OTHER)}
    is_of_rounds = "requiredtotal" in others or any(map(is_round, others))
    if "lettersum" in others or ("word" in others and is_of_rounds):
        raise ScorepipeError(
            "The rows are words, whose points lack each round's mastery bonus. "
            f"Give them to {other_job('wordz replay', 'score_wordz_replay')}, which adds it. To "
            f"add up the words' points alone, pass {column_from('points', headers['points'])}."
        )
