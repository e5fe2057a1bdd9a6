"""The event lines of many games, parsed at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, Mask, integers_of, marked, mask_of
from pipeline.columns.keys import shared_ids
from pipeline.columns.text import matches
from pipeline.gcg.records import Record

KINDS = ("play", "exchange", "pass", "withdrawn", "challenge_bonus", "end_rack", "rack_penalty", "time_penalty")
PLAY, EXCHANGE, PASS, WITHDRAWN, CHALLENGE_BONUS, END_RACK, RACK_PENALTY, TIME_PENALTY = range(len(KINDS))
MALFORMED = len(KINDS)
NOBODY = -1

# A line that lost its ">" must not pass for the rest of a note.
_LOST_MARK = r"^[^\s#:]+:\s.*\s[+-]\d+\s+-?\d+$"
_NO_PLAY = r"^>[^:]*:\s*(\S+\s+)?(-|\([^)]*\)\s)"
_MOST_FIELDS = 5


@dataclass(frozen=True)
class Events:
    """One entry for each event line, in order. Text is null where the line has none."""

    game: Ints
    line: Ints
    text: pa.Array
    kind: Ints
    nickname: pa.Array
    rack: pa.Array
    position: pa.Array
    # The word as written, the tiles exchanged, or the tiles left at the end.
    tiles: pa.Array
    recorded_score: Ints
    recorded_total: Ints

    def __len__(self) -> int:
        return len(self.game)

    def might_be_play(self) -> Mask:
        """The unreadable lines after which nobody can know the board."""
        doubtful = self.kind == MALFORMED
        doubtful[doubtful] = ~matches(self.text.filter(doubtful), _NO_PLAY)
        return doubtful


def _event_lines(records: Sequence[Record]) -> tuple[Ints, Ints, pa.Array]:
    """Each line's game, number and text. A file with no event gets one empty line, so that it is not lost."""
    lists = pc.split_pattern(pa.array([record.text for record in records], pa.string()), "\n")
    lines, games, starts = (
        pc.utf8_trim_whitespace(lists.flatten()),
        pc.list_parent_indices(lists).to_numpy(),
        lists.offsets.to_numpy(),
    )
    chosen = mask_of(pc.starts_with(lines, ">"))
    chosen[~chosen] = matches(lines.filter(~chosen), _LOST_MARK)
    eventless = ~marked(games[chosen], len(records))
    chosen[starts[:-1][eventless]] = True
    rows = np.flatnonzero(chosen)
    return (games[rows], rows - starts[games[rows]] + 1, pc.if_else(eventless[games[rows]], "", lines.take(rows)))


def read_events(records: Sequence[Record]) -> Events:
    game, line, text = _event_lines(records)
    halves = pc.split_pattern(pc.binary_join_element_wise(text, "", ":"), ":", max_splits=1)
    heads, tails = pc.list_element(halves, 0), pc.utf8_slice_codeunits(pc.list_element(halves, 1), 0, -1)
    fields = pc.utf8_split_whitespace(pc.utf8_ltrim_whitespace(tails), max_splits=_MOST_FIELDS)
    # Fields repeat a great deal, so each distinct one is classed once. The last is a spare, for a field that is absent.
    tokens, ids = shared_ids([fields.flatten(), pa.array([""])])
    bounds = fields.offsets.to_numpy()

    def field(place: Ints | int) -> Ints:
        return ids.take(np.where(bounds[:-1] + place < bounds[1:], bounds[:-1] + place, -1))

    is_position = matches(tokens, r"^(\d{1,3}[A-Za-z]|[A-Za-z]\d{1,3})$")
    is_score, is_total = matches(tokens, r"^(\+?-|\+)?\d{1,9}$"), matches(tokens, r"^[+-]?\d{1,9}$")
    numbers = integers_of(pc.if_else(is_score, pc.ascii_ltrim(tokens, "+"), "0").cast(pa.int64()))
    forms = {PASS: "^-$", WITHDRAWN: "^--$", EXCHANGE: r"^-([\pL?]+|\d)$", CHALLENGE_BONUS: r"(?i)^\(challenge\)$"}
    forms |= {TIME_PENALTY: r"(?i)^\(time\)$", END_RACK: r"^\([\pL?]+\)$"}
    kind_of = np.select([is_position, *(matches(tokens, form) for form in forms.values())], [PLAY, *forms], MALFORMED)
    # An end rack may spell TIME, but is then in capitals.
    kind_of[mask_of(pc.equal(tokens, "(TIME)"))] = END_RACK

    has_rack = (matches(tokens, r"^[\pL?_]+$").take(field(0))).astype(np.intp)
    kind = kind_of.take(field(has_rack))
    plays = kind == PLAY
    word, score, total = field(has_rack + 1), field(has_rack + 1 + plays), field(has_rack + 2 + plays)
    spelt = matches(tokens, r"^([\pL.]|\([\pL.]+\)|\[[\pL.]+\])+$").take(word)
    readable = is_score.take(score) & is_total.take(total) & (spelt | ~plays) & matches(heads, r"^>\s*\S")
    kind[~readable] = MALFORMED

    rack = tokens.take(pa.array(field(0), mask=(has_rack == 0) | (kind == MALFORMED)))
    tiles = pc.if_else(plays, tokens.take(word), pc.ascii_trim(tokens, "-()").take(field(has_rack)))
    is_own = mask_of(pc.equal(rack, tiles)) | mask_of(pc.match_substring(tokens, "-")).take(score)
    kind[(kind == END_RACK) & is_own] = RACK_PENALTY
    return Events(
        game=game,
        line=line,
        text=text,
        kind=kind,
        nickname=pc.utf8_trim_whitespace(pc.ascii_ltrim(heads, ">")),
        rack=rack,
        position=tokens.take(pa.array(field(has_rack), mask=kind != PLAY)),
        tiles=pc.if_else(np.isin(kind, (PLAY, EXCHANGE, END_RACK, RACK_PENALTY)), tiles, None),
        recorded_score=numbers.take(score),
        recorded_total=numbers.take(total),
    )


def seat_players(records: Sequence[Record], events: Events) -> tuple[list[tuple[int, str]], Ints]:
    """Every seat's game and name, and each event's seat or NOBODY."""
    seats: list[tuple[int, str]] = []
    taken: list[int] = []
    nicknames = pc.utf8_lower(events.nickname).to_pylist()
    bounds = np.searchsorted(events.game, np.arange(len(records) + 1)).tolist()
    for game, record in enumerate(records):
        rows, first = slice(bounds[game], bounds[game + 1]), len(seats)
        names = list(dict.fromkeys(name for _, name in record.players))
        seats += [(game, name) for name in names]
        by_nickname = {nickname.lower(): first + names.index(name) for nickname, name in record.players}
        if len(by_nickname) < len(names):
            taken += [seat + first if seat != NOBODY else seat for seat in _by_turn(record, events, rows)]
        else:
            taken += [by_nickname.get(nickname, NOBODY) for nickname in nicknames[rows]]
    return seats, np.array(taken, np.intp)


def _by_turn(record: Record, events: Events, rows: slice) -> list[int]:
    """Players who share a nickname are told apart by whose turn it is."""
    count, mover, seats = len(record.players), -1, []
    totals = [0] * count
    columns = (events.kind, events.recorded_score, events.recorded_total)
    for nickname, kind, score, total in zip(
        events.nickname[rows].to_pylist(), *(column[rows] for column in columns), strict=True
    ):
        first = mover if kind in (WITHDRAWN, CHALLENGE_BONUS, END_RACK) else mover + 1
        order = [(first + step) % count for step in range(count)]
        fitting = [seat for seat in order if record.players[seat][0] == nickname]
        fitting = fitting or [seat for seat in order if record.players[seat][0].lower() == nickname.lower()]
        if kind in (CHALLENGE_BONUS, RACK_PENALTY, TIME_PENALTY):
            # These come out of turn, so the total is the better sign.
            fitting.sort(key=lambda seat: totals[seat] + score != total)
        seats.append(fitting[0] if fitting else NOBODY)
        if fitting:
            totals[fitting[0]] = total
            mover = fitting[0] if kind in (PLAY, EXCHANGE, PASS, MALFORMED) else mover
    return seats
