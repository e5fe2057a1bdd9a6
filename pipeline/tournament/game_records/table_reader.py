"""Reads a table with a move on each row into the frame of moves that `moves.py` describes.

Each row is parsed alone, and the ways in which people and programs spell a move are rewritten as
GCG spells it. `job.MOVES` lists the input's columns. Only `move` and `player` are required, and the
engine adds `file` and `line`.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, Mask, factorize, null_unless, to_arrow, to_mask
from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of
from pipeline.columns.keys import counting_keys, read_names
from pipeline.columns.notation import with_ascii_digits
from pipeline.columns.numbers import LARGEST, read_numbers, whole_numbers
from pipeline.columns.text import UNKNOWN, matches, read_choices, text_or_empty
from pipeline.games.scrabble.board.moves import (
    CHALLENGE_BONUS,
    END_RACK,
    MALFORMED,
    PLAY,
    POSITION_FORM,
    RACK_PENALTY,
    TIME_PENALTY,
    WITH_TILES,
    WORD_FORM,
    events_without_position,
    fits,
)
from pipeline.games.scrabble.rules import LARGEST_SCORE
from pipeline.tournament.settings import TournamentSettings

# Patterns for other spellings of a pass or an exchange, and GCG's spelling of each. `-0` stands for
# an exchange that names no tiles.
_SPELLINGS = {
    r"(?i)^\(?pass\)?$": "-",
    r"(?i)^\(?exch(?:ange|\.)?\)?$": "-0",
    r"(?i)^\(?exch(?:ange|\.)?[\s:]+([^\s)]+)\)?$": r"-\1",
}
_AS_WRITTEN, _ACROSS, _DOWN = 0, 1, 2
_DIRECTIONS = {
    "": _AS_WRITTEN,
    **dict.fromkeys(("across", "a", "horizontal", "h"), _ACROSS),
    **dict.fromkeys(("down", "d", "vertical", "v"), _DOWN),
}
_NO_MOVE = (
    '" is no move; write a word and its position, -TILES to exchange, pass, or -- to withdraw'
)


def _text(frame: pd.DataFrame, name: str) -> pa.Array:
    """Read a column as trimmed, normalized text. An absent column is all empty."""
    if name not in frame:
        return pa.repeat("", len(frame))
    text = pc.utf8_trim_whitespace(text_or_empty(frame[name]))
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        text = pc.replace_substring(pc.utf8_normalize(text, "NFC"), "\xa0", " ")
    return text


def _positions_and_words(frame: pd.DataFrame) -> tuple[pa.Array, pa.Array]:
    """Read `position` and `move`. A move such as `8D WORD` is split, and gives the position."""
    positions, moves = _text(frame, "position"), with_ascii_digits(_text(frame, "move"))
    has_position = matches(moves, rf"^{POSITION_FORM}\s")
    if has_position.any():
        parts = pc.utf8_split_whitespace(moves.filter(has_position), max_splits=1)
        positions = pc.replace_with_mask(positions, has_position, pc.list_element(parts, 0))
        moves = pc.replace_with_mask(moves, has_position, pc.list_element(parts, 1))
    return positions, moves


def _directed(positions: pa.Array, frame: pd.DataFrame, checks: Checks) -> tuple[pa.Array, Mask]:
    """Rewrite positions as GCG has them, `8D` across and `D8` down, and test which are valid.

    The frame's optional `direction` overrides the order in which a position is written.
    """
    # Positions repeat a great deal, so each distinct spelling is parsed once.
    spellings, codes = factorize(positions)
    spellings = pc.ascii_upper(pc.replace_substring_regex(spellings, r"[\s-]", ""))
    positions = spellings.take(codes)
    is_position = fits(spellings, POSITION_FORM).take(codes)
    if "direction" in frame:
        directions = read_choices(frame["direction"], _DIRECTIONS)
        unknown = is_position & (directions == UNKNOWN)
        why = ('direction "', frame["direction"], '" must be across or down')
        checks.refuse(unknown, "malformed_event", "direction", *why)
        across = pc.replace_substring_regex(spellings, r"^(\D)(\d+)$", r"\2\1").take(codes)
        down = pc.replace_substring_regex(spellings, r"^(\d+)(\D)$", r"\2\1").take(codes)
        choices = {_AS_WRITTEN: positions, _ACROSS: across, _DOWN: down}
        directions = np.where(directions == UNKNOWN, _AS_WRITTEN, directions)
        positions = pc.choose(directions, *(choices[code] for code in sorted(choices)))
    return positions, is_position


def _recorded(
    frame: pd.DataFrame, name: str, checks: Checks, settings: TournamentSettings
) -> pd.Series:
    """Read an optional column of scores or totals. What is no whole number becomes null."""
    if name not in frame:
        return pd.Series(pd.NA, frame.index, "Int64")
    numbers = read_numbers(frame[name], settings.number_format)
    readable = numbers.within(LARGEST_SCORE)
    checks.notice(f"A {name} that is no whole number was not checked", ~readable & ~numbers.missing)
    return pd.Series(pd.arrays.IntegerArray(numbers.values, ~readable))


def _events(moves: pa.Array, plays: Mask) -> tuple[Ints, pa.Array]:
    """Give each move's event code, and its word or tiles. `plays` marks the known plays."""
    spellings, codes = factorize(moves.filter(~plays))
    for pattern, plain in _SPELLINGS.items():
        spellings = pc.replace_substring_regex(spellings, pattern, plain)
    events = np.full(len(moves), PLAY, np.int8)
    events[~plays] = events_without_position(spellings).take(codes)
    tiles = pc.if_else(pc.equal(spellings, "-0"), None, pc.ascii_trim(spellings, "-()"))
    return events, pc.replace_with_mask(moves, ~plays, tiles.take(codes))


def read_moves(frame: pd.DataFrame, checks: Checks, settings: TournamentSettings) -> pd.DataFrame:
    """Parse the input into a frame of moves. Rows that cannot be read are refused in `checks`."""
    written_positions, moves = _positions_and_words(frame)
    positions, has_position = _directed(written_positions, frame, checks)
    # The cells of a row that its file spoilt may have shifted.
    spoilt = checks.refused.copy()
    events, tiles = _events(moves, has_position & fits(moves, WORD_FORM))
    events[spoilt] = MALFORMED
    unreadable = events == MALFORMED

    is_empty = to_mask(pc.equal(moves, ""))
    checks.refuse(is_empty, "missing_value", "move", "move is empty; for a pass, write pass or -")
    # A word that could not be read as a play must have a bad position.
    is_word = unreadable.copy()
    is_word[unreadable] = fits(moves.filter(unreadable), WORD_FORM)
    bad_position = '"; it must be like 8D for across, or D8 for down'
    why = (moves, ' has the position "', written_positions, bad_position)
    checks.refuse(is_word, "malformed_event", "position", *why)
    checks.refuse(unreadable, "malformed_event", "move", 'move "', moves, _NO_MOVE)

    racks = _text(frame, "rack")
    scores = _recorded(frame, "recorded_score", checks, settings)
    # `(TILES)` is a penalty if the tiles are the player's own rack, or the score is negative.
    is_loss = to_mask(pc.equal(racks, tiles)) | (scores < 0).to_numpy(bool, na_value=False)
    events[(events == END_RACK) & is_loss] = RACK_PENALTY
    unstated = np.isin(events, (CHALLENGE_BONUS, TIME_PENALTY)) & scores.isna().to_numpy()
    why_unstated = "a bonus or a penalty counts as it is recorded, and this row records none"
    checks.refuse(unstated, "missing_value", "recorded_score", why_unstated)

    if "game" in frame:
        games = read_names(frame["game"], "game", checks)
    else:
        games = to_arrow(frame["file"])
    optional = {}
    if "turn" in frame:
        turns = whole_numbers(
            frame["turn"], "turn", checks, settings.number_format, 0, LARGEST, optional=True
        )
        optional["turn"] = turns.nullable()
    players = read_names(frame["player"], "player", checks)
    if "blanks" in frame:
        optional["blanks"] = _text(frame, "blanks")
    if "round" in frame:
        optional["stated_round"] = counting_keys(frame["round"])
    return frame_of(
        {
            "game_name": games,
            "player": settings.tournament.named(players),
            "division": counting_keys(frame.get("division", pa.nulls(len(frame)))),
            "lone_dashes_pass": np.ones(len(frame), bool),
            "line": frame["line"],
            "event": events,
            "rack": racks,
            "position": null_unless(positions, events == PLAY),
            "tiles": null_unless(tiles, np.isin(events, WITH_TILES)),
            "recorded_score": scores,
            "recorded_total": _recorded(frame, "recorded_total", checks, settings),
            "may_be_play": unreadable & (has_position | ~is_empty),
            "board_layout": _text(frame, "board_layout"),
            "tile_set": _text(frame, "tile_set"),
            **optional,
        }
    )
