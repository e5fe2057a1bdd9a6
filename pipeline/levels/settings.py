"""What a run on players' histories goes by: the user's choices, and what the table is."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pipeline.games.wordz.settings import WordzSettings
from pipeline.levels.known import KnownPlayers


@dataclass(frozen=True)
class LevelsSettings(WordzSettings):
    known: KnownPlayers = field(default_factory=KnownPlayers, repr=False)
    # The header of each of the job's columns that the input has.
    headers: Mapping[str, str] = field(default_factory=dict)
    # The columns that the user named. The others were found by their headers.
    named: tuple[str, ...] = ()
    # The unread columns that may call a row a refund, void or cancelled.
    marking: tuple[str, ...] = ()
    # The unread columns that tell the rounds of one session apart.
    rounds: tuple[str, ...] = ()
    # In a table without a session column: those that may be one under an unusual name.
    possible_sessions: tuple[str, ...] = ()
    # Whether the rows hold cumulative totals. Otherwise they hold amounts to add up.
    has_totals: bool = False
    # True if the header of the points could as well stand for totals, and nothing says which.
    may_be_totals: bool = False
    # Of cumulative totals: whether the latest counts, in place of the highest.
    corrections: bool = False
    # Whether the stored levels are a database's users, beside whom there are no players.
    is_database: bool = False
    # Whether its sessions and users have ids of one type, which then have one spelling.
    has_exact_ids: bool = False

    # Whether the run needs the total after each row, and whether it lists where a level rose.
    needs_running_totals: bool = True
    lists_level_ups: bool = False
    # Whether an output or a rule needs the time column to be parsed.
    needs_times: bool = True
    # Whether the summary and the players file say whose stored level changes.
    tracks_changes: bool = False
    # How many players may go down, as a count or a share. None is no limit.
    max_down: str | None = None
    # Whether the run fails past that limit. It holds the demotions back either way.
    fails_past_max_down: bool = True
    # Whether the changes go to a file whose cells are guarded against formulas.
    guards_changes: bool = False
