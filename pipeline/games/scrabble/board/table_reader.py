"""The reader of tables that have a move on each row."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, Mask, factorize, null_unless, to_arrow, to_mask
from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of
from pipeline.columns.keys import counting_keys, read_keys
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
from pipeline.games.scrabble.settings import ScrabbleSettings

# Other programs' and people's spellings, as GCG has them. An exchange of 0 tiles does not say
# which.
_SPELLINGS = {
    r"(?i)^\(?pass\)?$": "-",
    r"(?i)^\(?exch(?:ange|\.)?\)?$": "-0",
    r"(?i)^\(?exch(?:ange|\.)?[\s:]+([^\s)]+)\)?$": r"-\1",
}
_DIRECTIONS = {
    "": 0,
    "across": 1,
    "a": 1,
    "horizontal": 1,
    "h": 1,
    "down": 2,
    "d": 2,
    "vertical": 2,
    "v": 2,
}
_FORM = '" is no move; write a word and its position, -TILES to exchange, pass, or -- to withdraw'


def _text(frame: pd.DataFrame, name: str) -> pa.Array:
    """An optional column without its padding."""
    if name not in frame:
        return pa.repeat("", len(frame))
    text = pc.utf8_trim_whitespace(text_or_empty(frame[name]))
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        text = pc.replace_substring(pc.utf8_normalize(text, "NFC"), "\xa0", " ")
    return text


def _positions_and_words(frame: pd.DataFrame) -> tuple[pa.Array, pa.Array]:
    """A move may start with its position."""
    positions, moves = _text(frame, "position"), _text(frame, "move")
    leads = matches(moves, rf"^{POSITION_FORM}\s")
    if leads.any():
        parts = pc.utf8_split_whitespace(moves.filter(leads), max_splits=1)
        positions = pc.replace_with_mask(positions, leads, pc.list_element(parts, 0))
        moves = pc.replace_with_mask(moves, leads, pc.list_element(parts, 1))
    return positions, moves


def _directed(positions: pa.Array, frame: pd.DataFrame, checks: Checks) -> tuple[pa.Array, Mask]:
    """Positions as GCG writes them, `8D` across and `D8` down; and which are positions at all."""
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
        positions = pc.choose(np.maximum(directions, 0), positions, across, down)
    return positions, is_position


def _recorded(
    frame: pd.DataFrame, name: str, checks: Checks, settings: ScrabbleSettings
) -> pd.Series:
    if name not in frame:
        return pd.Series(pd.NA, frame.index, "Int64")
    numbers = read_numbers(frame[name], settings.number_format)
    readable = numbers.within(LARGEST_SCORE)
    checks.notice(f"A {name} that is no whole number was not checked", ~readable & ~numbers.missing)
    return pd.Series(pd.arrays.IntegerArray(numbers.values, ~readable))


def _events(moves: pa.Array, plays: Mask) -> tuple[Ints, pa.Array]:
    """Each move's event, and its word or tiles."""
    spellings, codes = factorize(moves.filter(~plays))
    for pattern, plain in _SPELLINGS.items():
        spellings = pc.replace_substring_regex(spellings, pattern, plain)
    events = np.full(len(moves), PLAY, np.int8)
    events[~plays] = events_without_position(spellings).take(codes)
    tiles = pc.if_else(pc.equal(spellings, "-0"), None, pc.ascii_trim(spellings, "-()"))
    return events, pc.replace_with_mask(moves, ~plays, tiles.take(codes))


def read_moves(frame: pd.DataFrame, checks: Checks, settings: ScrabbleSettings) -> pd.DataFrame:
    """The rows as moves that do not know their game's other rows yet."""
    written_positions, moves = _positions_and_words(frame)
    positions, has_position = _directed(written_positions, frame, checks)
    # The cells of a row that its file spoilt may have shifted.
    spoilt = checks.refused.copy()
    events, tiles = _events(moves, has_position & fits(moves, WORD_FORM))
    events[spoilt] = MALFORMED
    unreadable = events == MALFORMED

    is_empty = to_mask(pc.equal(moves, ""))
    checks.refuse(is_empty, "missing_value", "move", "move is empty; for a pass, write pass or -")
    is_word = unreadable.copy()
    is_word[unreadable] = fits(moves.filter(unreadable), WORD_FORM)
    why = (
        moves,
        ' has the position "',
        written_positions,
        '"; it must be like 8D for across, or D8 for down',
    )
    checks.refuse(is_word, "malformed_event", "position", *why)
    checks.refuse(unreadable, "malformed_event", "move", 'move "', moves, _FORM)

    racks = _text(frame, "rack")
    scores = _recorded(frame, "recorded_score", checks, settings)
    is_loss = to_mask(pc.equal(racks, tiles)) | (scores < 0).to_numpy(bool, na_value=False)
    events[(events == END_RACK) & is_loss] = RACK_PENALTY
    unstated = np.isin(events, (CHALLENGE_BONUS, TIME_PENALTY)) & scores.isna().to_numpy()
    why_unstated = "a bonus or a penalty counts as it is recorded, and this row records none"
    checks.refuse(unstated, "missing_value", "recorded_score", why_unstated)

    if "game" in frame:
        games = read_keys(counting_keys(frame["game"]), "game", checks)
    else:
        games = to_arrow(frame["file"])
    optional = {}
    if "turn" in frame:
        turns = whole_numbers(
            frame["turn"], "turn", checks, settings.number_format, 0, LARGEST, optional=True
        )
        optional["turn"] = turns.nullable()
    if "blanks" in frame:
        optional["blanks"] = _text(frame, "blanks")
    return frame_of(
        {
            "game_name": games,
            "player": settings.tournament.named(read_keys(frame["player"], "player", checks)),
            "division": counting_keys(frame.get("division", pa.nulls(len(frame)))),
            **({"stated_round": counting_keys(frame["round"])} if "round" in frame else {}),
            "lone_dashes_pass": np.ones(len(frame), bool),
            "line": frame["line"],
            "event": events,
            "rack": racks,
            "position": null_unless(positions, events == PLAY),
            "tiles": null_unless(tiles, np.isin(events, WITH_TILES)),
            "recorded_score": scores,
            "recorded_total": _recorded(frame, "recorded_total", checks, settings),
            "may_be_play": unreadable & (has_position | ~is_empty),
            **{name: _text(frame, name) for name in ("board_layout", "tile_set")},
            **optional,
        }
    )
