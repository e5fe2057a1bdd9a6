"""The event lines of many games, parsed at once, and the player to whom each belongs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, Mask, null_unless, to_integers, to_mask
from pipeline.columns.frames import TEXT, frame_of
from pipeline.columns.keys import shared_ids
from pipeline.columns.text import matches
from pipeline.games.scrabble.board.gcg.records import Record
from pipeline.games.scrabble.board.moves import (
    CHALLENGE_BONUS,
    END_RACK,
    EXCHANGE,
    MALFORMED,
    NOBODY,
    PASS,
    PLAY,
    POSITION_FORM,
    RACK_FORM,
    RACK_PENALTY,
    TIME_PENALTY,
    WITH_TILES,
    WITHDRAWN,
    WORD_FORM,
    events_without_position,
    fits,
)

# A line that lost its ">" must not pass for the rest of a note.
_LOST_MARK = r"^[^\s#:]+:\s.*\s[+-]\d+\s+-?\d+$"
_NO_PLAY = r"^>[^:]*:\s*(\S+\s+)?(-|\([^)]*\)\s)"
_MOST_FIELDS = 5


def _event_lines(records: Sequence[Record]) -> tuple[Ints, Ints, pa.Array, Mask]:
    """Each line's game, number and text, and whether it stands in a note."""
    lists = pc.split_pattern(pa.array([record.text for record in records], pa.string()), "\n")
    lines = pc.utf8_trim_whitespace(lists.flatten())
    games = pc.list_parent_indices(lists).to_numpy()
    is_event = to_mask(pc.starts_with(lines, ">"))
    is_marked = is_event | to_mask(pc.starts_with(lines, "#"))
    is_event[~is_marked] = matches(lines.filter(~is_marked), _LOST_MARK)
    rows = np.flatnonzero(is_event)
    last_marked = np.maximum.accumulate(np.arange(len(lines)) * is_marked).take(rows)
    in_note = to_mask(pc.starts_with(lines.take(last_marked), "#note"))
    first_lines = (
        np.array([record.first_line for record in records]) - lists.offsets.to_numpy()[:-1]
    )
    return games[rows], rows + first_lines[games[rows]], lines.take(rows), in_note


class _Fields:
    """The fields of each line. They repeat a great deal, so each distinct token is classed once."""

    def __init__(self, lines: pa.Array) -> None:
        fields = pc.utf8_split_whitespace(pc.utf8_ltrim_whitespace(lines), max_splits=_MOST_FIELDS)
        # The last token is a spare, for a field that is absent.
        self.tokens, self._ids = shared_ids([fields.flatten(), pa.array([""])])
        self._bounds = fields.offsets.to_numpy()

    def at(self, place: Ints | int) -> Ints:
        """The token that each line has in that place."""
        places = self._bounds[:-1] + place
        return self._ids.take(np.where(places < self._bounds[1:], places, -1))


def read_events(records: Sequence[Record]) -> pd.DataFrame:
    """A frame of moves that has each line's `text` and `nickname`, and no seats yet."""
    game, line, text, in_note = _event_lines(records)
    halves = pc.split_pattern(pc.binary_join_element_wise(text, "", ":"), ":", max_splits=1)
    heads = pc.list_element(halves, 0)
    fields = _Fields(pc.utf8_slice_codeunits(pc.list_element(halves, 1), 0, -1))
    tokens = fields.tokens

    has_rack = fits(tokens, RACK_FORM).take(fields.at(0))
    move = fields.at(has_rack.astype(np.intp))
    event = np.where(fits(tokens, POSITION_FORM), PLAY, events_without_position(tokens)).take(move)
    plays = event == PLAY
    word = fields.at(1 + has_rack)
    score = fields.at(1 + has_rack + plays)
    total = fields.at(2 + has_rack + plays)

    is_score = fits(tokens, r"(\+?-|\+)?\d{1,9}")
    readable = is_score.take(score) & fits(tokens, r"[+-]?\d{1,9}").take(total)
    readable &= (fits(tokens, WORD_FORM).take(word) | ~plays) & matches(heads, r"^>\s*\S")
    readable &= event != MALFORMED
    event[~readable] = MALFORMED
    may_be_play = ~readable
    may_be_play[~readable] = ~matches(text.filter(~readable), _NO_PLAY)

    rack = tokens.take(null_unless(fields.at(0), has_rack & readable))
    tiles = pc.if_else(plays, tokens.take(word), pc.ascii_trim(tokens, "-()").take(move))
    is_own_rack = to_mask(pc.equal(rack, tiles)) | to_mask(pc.match_substring(tokens, "-")).take(
        score
    )
    event[(event == END_RACK) & is_own_rack] = RACK_PENALTY
    numbers = to_integers(pc.if_else(is_score, pc.ascii_ltrim(tokens, "+"), "0").cast(pa.int64()))
    return frame_of(
        {
            "game": game,
            "line": line,
            "text": text,
            "in_note": in_note,
            "move": pc.if_else(readable, tokens.take(np.where(plays, word, move)), text),
            "nickname": pc.utf8_trim_whitespace(pc.ascii_ltrim(heads, ">")),
            "event": event,
            "rack": rack,
            "position": tokens.take(null_unless(move, event == PLAY)),
            "tiles": pc.if_else(np.isin(event, WITH_TILES), tiles, None),
            "recorded_score": pd.arrays.IntegerArray(numbers.take(score), ~readable),
            "recorded_total": pd.arrays.IntegerArray(numbers.take(total), ~readable),
            "may_be_play": may_be_play,
        }
    )


def seat_players(records: Sequence[Record], events: pd.DataFrame) -> tuple[pd.DataFrame, Ints]:
    """Every seat's `game` and `player`, and each event's seat or NOBODY."""
    declared = [(game, *player) for game, record in enumerate(records) for player in record.players]
    declared = pd.DataFrame(declared, columns=["game", "nickname", "player"], dtype=object)
    declared = declared.astype({"game": "int64", "nickname": TEXT, "player": TEXT})
    declared["nickname"] = declared["nickname"].str.lower()
    declared["seat"] = declared.groupby(["game", "player"], sort=False).ngroup()
    seats = declared.drop_duplicates("seat").set_index("seat")[["game", "player"]]

    by_nickname = declared.drop_duplicates(["game", "nickname"], keep="last")
    asked = events[["game"]].assign(nickname=events["nickname"].str.lower())
    taken = asked.merge(by_nickname, how="left")["seat"].fillna(NOBODY).to_numpy("int64", copy=True)
    for game in seats.loc[~seats.index.isin(by_nickname["seat"]), "game"].unique():
        rows = slice(*events["game"].searchsorted([game, game + 1]))
        own_seats = np.append(declared.loc[declared["game"] == game, "seat"], NOBODY)
        taken[rows] = own_seats[_by_turn(records[game], events[rows])]
    return seats, taken


def _by_turn(record: Record, events: pd.DataFrame) -> list[int]:
    """Players who share a nickname are told apart by whose turn it is."""
    count, mover, seats = len(record.players), -1, []
    totals = [0] * count
    lines = events[["nickname", "event", "recorded_score", "recorded_total"]]
    for nickname, kind, score, total in lines.fillna(
        {"recorded_score": 0, "recorded_total": 0}
    ).itertuples(index=False):
        if kind in (WITHDRAWN, CHALLENGE_BONUS, END_RACK):
            first = mover
        else:
            first = mover + 1
        order = [(first + step) % count for step in range(count)]
        fitting = [seat for seat in order if record.players[seat][0] == nickname]
        fitting = fitting or [
            seat for seat in order if record.players[seat][0].lower() == nickname.lower()
        ]
        if kind in (CHALLENGE_BONUS, RACK_PENALTY, TIME_PENALTY):
            # These come out of turn, so the total is the better sign.
            fitting.sort(key=lambda seat: totals[seat] + score != total)
        seats.append(fitting[0] if fitting else NOBODY)
        if fitting:
            totals[fitting[0]] = total
            mover = fitting[0] if kind in (PLAY, EXCHANGE, PASS, MALFORMED) else mover
    return seats
