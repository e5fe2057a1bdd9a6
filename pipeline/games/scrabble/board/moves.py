"""The schema of the frame of moves, the kinds of move, and the patterns that recognise them.

A frame of moves has a row for each move. A game's rows stand together and in order. A player-game
is one player in one game. Both readers give these columns:

    game_name         The game as the user knows it: a key, or a file's name
    player            Empty if it is not known
    line              Where the move is written, for messages
    event             One of the codes below, such as PLAY; or MALFORMED
    rack, position    Text, or null
    tiles             The word as written, the tiles exchanged, or the tiles left at the end
    recorded_score    The score that was written down; nullable
    recorded_total    The total that was written down; nullable
    may_be_play       True for a malformed move after which nobody can know the board
    board_layout      The name of the board that the game declares, or empty
    tile_set          Likewise, of its tile set

These are optional:

    turn              Orders a game's rows; nullable
    division          The tournament's division
    stated_round      The tournament's round, as the input gives it
    blanks            The positions of blanks in the word, such as `1;4`
    lone_dashes_pass  If present, a `--` that withdraws nothing is a pass, whatever its score
    id                The game's own id
    in_mail           Whether the game had quoted lines of mail around it
    idle_players      On a game's last row, a list of its players who never moved

The engine adds ROW_ORDER, the row's place in the input. It also adds `refused`, which is true if
the reader refused the row. Such a play is still laid on the board. Then `job.as_games` adds:

    game              The game's number
    player-game              The player-game's number, unique across games; or NOBODY
    duplicate         Whether the row repeats an earlier one, turn and all
    variant           The place of the game's board and tile set in a list of variants
    may_guess         True if neither the game nor the user names a tile set
    unsupported       Why the declared board or tile set cannot be used, or null
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, Mask, to_mask
from pipeline.columns.text import matches

PLAY = 0
EXCHANGE = 1
PASS = 2
# A play is taken back after a challenge.
WITHDRAWN = 3
CHALLENGE_BONUS = 4
# The player who went out gains the value of the opponent's rack.
END_RACK = 5
# A player loses the value of their own rack.
RACK_PENALTY = 6
TIME_PENALTY = 7
_EVENT_NAMES = {
    PLAY: "play",
    EXCHANGE: "exchange",
    PASS: "pass",
    WITHDRAWN: "withdrawn",
    CHALLENGE_BONUS: "challenge_bonus",
    END_RACK: "end_rack",
    RACK_PENALTY: "rack_penalty",
    TIME_PENALTY: "time_penalty",
}
# The names, indexed by code.
EVENTS = tuple(_EVENT_NAMES[code] for code in range(len(_EVENT_NAMES)))
MALFORMED = len(EVENTS)
# The player-game of a move whose player is not known.
NOBODY = -1
# The events that have `tiles`, and those whose `tiles` are a rack at the game's end.
WITH_TILES = (PLAY, EXCHANGE, END_RACK, RACK_PENALTY)
WITH_END_RACK = (END_RACK, RACK_PENALTY)

# Patterns for the parts of a move, such as the position `8D`, the rack `AE?[CH]`, and the word
# `(QU)Iz` or `..Iz`. Round brackets and dots mark letters that are on the board already.
POSITION_FORM = r"(\d{1,3}[A-Za-z]|[A-Za-z]\d{1,3})"
RACK_FORM = r"([\pL?_]|\[[\pL·]+\])+"
_IN_WORD = r"([\pL.]|\[[\pL.·]+\])"
WORD_FORM = rf"({_IN_WORD}|\({_IN_WORD}+\))+"

# The first pattern that matches decides.
_FORMS = {
    PASS: "-",
    WITHDRAWN: "--",
    EXCHANGE: rf"-({RACK_FORM}|\d)",
    CHALLENGE_BONUS: r"(?i)\(challenge\)",
    TIME_PENALTY: r"(?i)\(time\)",
    END_RACK: rf"\({RACK_FORM}\)",
}


def fits(text: pa.Array, form: str) -> Mask:
    """Test which texts match the pattern from start to end."""
    return matches(text, f"^(?:{form})$")


def events_without_position(moves: pa.Array) -> Ints:
    """Give the event code of each move such as `-AEI`, `--` or `(time)`, or else MALFORMED."""
    events = np.select([fits(moves, form) for form in _FORMS.values()], list(_FORMS), MALFORMED)
    # An end rack may spell TIME, but is then in capitals.
    events[to_mask(pc.equal(moves, "(TIME)"))] = END_RACK
    return events
