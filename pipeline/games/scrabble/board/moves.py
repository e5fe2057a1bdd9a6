"""The frame of moves that every reader makes, and the board takes.

It has a row for each move. A game's rows stand together and in order.

    game, seat       Whole numbers. A seat is one player in one game, or NOBODY.
    line             Where the move is written, for messages
    event            Its place in EVENTS, or MALFORMED
    rack, position   Text, or null
    tiles            The word as written, the tiles exchanged, or the tiles left at the end
    recorded_score   Nullable, as is recorded_total
    may_be_play      True for a malformed move after which nobody can know the board
    blanks           Optional: the positions of blanks in the word, such as `1;4`
    lone_dashes_pass Optional: if present, a `--` that withdraws nothing passes, whatever its score
    id, in_mail      Optional: the game's own id, and whether it had lines of mail around it
    idle_players     Optional: on a game's last row, a list of its players who never moved
    refused          True if the reader refused it. Such a play is still laid.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, Mask, to_mask
from pipeline.columns.text import matches

EVENTS = (
    "play",
    "exchange",
    "pass",
    "withdrawn",
    "challenge_bonus",
    "end_rack",
    "rack_penalty",
    "time_penalty",
)
PLAY, EXCHANGE, PASS, WITHDRAWN, CHALLENGE_BONUS, END_RACK, RACK_PENALTY, TIME_PENALTY = range(
    len(EVENTS)
)
MALFORMED = len(EVENTS)
NOBODY = -1
WITH_TILES = (PLAY, EXCHANGE, END_RACK, RACK_PENALTY)
WITH_END_RACK = (END_RACK, RACK_PENALTY)

# Patterns for the parts of a move.
POSITION_FORM = r"(\d{1,3}[A-Za-z]|[A-Za-z]\d{1,3})"
RACK_FORM = r"([\pL?_]|\[[\pL·]+\])+"
_IN_WORD = r"([\pL.]|\[[\pL.·]+\])"
WORD_FORM = rf"({_IN_WORD}|\({_IN_WORD}+\))+"

_FORMS = {
    PASS: "-",
    WITHDRAWN: "--",
    EXCHANGE: rf"-({RACK_FORM}|\d)",
    CHALLENGE_BONUS: r"(?i)\(challenge\)",
    TIME_PENALTY: r"(?i)\(time\)",
    END_RACK: rf"\({RACK_FORM}\)",
}


def fits(text: pa.Array, form: str) -> Mask:
    """Which texts are wholly of that form."""
    return matches(text, f"^(?:{form})$")


def events_without_position(moves: pa.Array) -> Ints:
    """The event of each move such as `-AEI`, `--` or `(time)`. Any other text is MALFORMED."""
    events = np.select([fits(moves, form) for form in _FORMS.values()], list(_FORMS), MALFORMED)
    # An end rack may spell TIME, but is then in capitals.
    events[to_mask(pc.equal(moves, "(TIME)"))] = END_RACK
    return events
