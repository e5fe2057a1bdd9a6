"""Parses the event lines of many games at once, and finds the player to whom each belongs.

After the nickname, a line has these fields. The rack is optional, and only a play has a word.

    >al:  ACEHRTZ  8G    CAT   +10    10
    >bo:  DEGINOS  -DG         +0     0
          rack     move  word  score  total

The frame of events has a row for each line. It has these columns of the frame that `moves.py`
describes: `line`, `event`, `rack`, `position`, `tiles`, `recorded_score`, `recorded_total` and
`may_be_play`. It also has:

    game      The place of the line's game among the records
    text      The whole line, trimmed
    nickname  What stands before the colon
    move      The word or the other move as written; the whole line if it cannot be read
    in_note   Whether the line continues a `#note`
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, Mask, null_unless, to_integers, to_mask
from pipeline.columns.frames import TEXT, frame_of
from pipeline.columns.keys import shared_ids
from pipeline.columns.text import matches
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
from pipeline.tournament.game_records.gcg.records import Record

# An event that lost its ">", such as `al: 8G CAT +10 10`. It must not pass for the rest of a note.
_LOST_MARK = r"^[^\s#:]+:\s.*\s[+-]\d+\s+-?\d+$"
# A line whose move starts with `-` or is in brackets. Even if malformed, it laid no tiles.
_NO_PLAY = r"^>[^:]*:\s*(\S+\s+)?(-|\([^)]*\)\s)"
_MOST_FIELDS = 5


def _event_lines(records: Sequence[Record]) -> tuple[Ints, Ints, pa.Array, Mask]:
    """Find the event lines. Gives each one's game, line number and text, and if it is in a note."""
    lines_by_game = pc.split_pattern(
        pa.array([record.text for record in records], pa.string()), "\n"
    )
    # One item for each line of every game.
    lines = pc.utf8_trim_whitespace(lines_by_game.flatten())
    games = pc.list_parent_indices(lines_by_game).to_numpy()
    is_event = to_mask(pc.starts_with(lines, ">"))
    is_marked = is_event | to_mask(pc.starts_with(lines, "#"))
    is_event[~is_marked] = matches(lines.filter(~is_marked), _LOST_MARK)
    # The nearest line, at or above this one, that starts with `>` or `#`.
    last_marked = np.maximum.accumulate(np.where(is_marked, np.arange(len(lines)), 0))

    # One item for each event line.
    rows = np.flatnonzero(is_event)
    in_note = to_mask(pc.starts_with(lines.take(last_marked.take(rows)), "#note"))
    event_games = games[rows]
    first_lines = np.array([record.first_line for record in records])
    first_rows = lines_by_game.offsets.to_numpy()[:-1]
    line_numbers = rows + (first_lines - first_rows)[event_games]
    return event_games, line_numbers, lines.take(rows), in_note


class _Fields:
    """The fields of many lines, dictionary-encoded.

    Fields repeat a great deal, so a pattern is tested once on each of the distinct `tokens`. The
    answer for each line is then taken by the ids that `at` gives.
    """

    def __init__(self, lines: pa.Array) -> None:
        fields = pc.utf8_split_whitespace(pc.utf8_ltrim_whitespace(lines), max_splits=_MOST_FIELDS)
        # The last token is a spare, for a field that is absent.
        self.tokens, self._ids = shared_ids([fields.flatten(), pa.array([""])])
        self._bounds = fields.offsets.to_numpy()

    def at(self, place: Ints | int) -> Ints:
        """Give the id of each line's token at a place, from 0: one for all lines, or one each."""
        places = self._bounds[:-1] + place
        return self._ids.take(np.where(places < self._bounds[1:], places, -1))


def read_events(records: Sequence[Record]) -> pd.DataFrame:
    """Parse the records into the frame of events. A line that cannot be read is MALFORMED."""
    game, line, text, in_note = _event_lines(records)
    # A colon is appended so that every line splits in two, and is then cut off again.
    halves = pc.split_pattern(pc.binary_join_element_wise(text, "", ":"), ":", max_splits=1)
    heads = pc.list_element(halves, 0)
    fields = _Fields(pc.utf8_slice_codeunits(pc.list_element(halves, 1), 0, -1))

    # One item for each distinct token.
    tokens = fields.tokens
    is_rack = fits(tokens, RACK_FORM)
    is_word = fits(tokens, WORD_FORM)
    is_score = fits(tokens, r"(\+?-|\+)?\d{1,9}")
    is_total = fits(tokens, r"[+-]?\d{1,9}")
    has_minus = to_mask(pc.match_substring(tokens, "-"))
    as_event = np.where(fits(tokens, POSITION_FORM), PLAY, events_without_position(tokens))
    as_tiles = pc.ascii_trim(tokens, "-()")
    as_number = to_integers(pc.if_else(is_score, pc.ascii_ltrim(tokens, "+"), "0").cast(pa.int64()))

    # From here on, one item for each line. First, the id of the token in each field.
    first_ids = fields.at(0)
    has_rack = is_rack.take(first_ids)
    move_place = np.where(has_rack, 1, 0)
    move_ids = fields.at(move_place)
    event = as_event.take(move_ids)
    plays = event == PLAY
    word_ids = fields.at(move_place + 1)
    score_place = move_place + np.where(plays, 2, 1)
    score_ids = fields.at(score_place)
    total_ids = fields.at(score_place + 1)

    readable = matches(heads, r"^>\s*\S") & (event != MALFORMED)
    readable &= is_word.take(word_ids) | ~plays
    readable &= is_score.take(score_ids) & is_total.take(total_ids)
    event[~readable] = MALFORMED
    may_be_play = ~readable
    may_be_play[~readable] = ~matches(text.filter(~readable), _NO_PLAY)

    rack = tokens.take(null_unless(first_ids, has_rack & readable))
    tiles = pc.if_else(plays, tokens.take(word_ids), as_tiles.take(move_ids))
    # `(TILES)` is a penalty if the tiles are the player's own rack, or the score is negative.
    is_loss = to_mask(pc.equal(rack, tiles)) | has_minus.take(score_ids)
    event[(event == END_RACK) & is_loss] = RACK_PENALTY
    return frame_of(
        {
            "game": game,
            "line": line,
            "text": text,
            "in_note": in_note,
            "move": pc.if_else(readable, tokens.take(np.where(plays, word_ids, move_ids)), text),
            "nickname": pc.utf8_trim_whitespace(pc.ascii_ltrim(heads, ">")),
            "event": event,
            "rack": rack,
            "position": tokens.take(null_unless(move_ids, event == PLAY)),
            "tiles": pc.if_else(np.isin(event, WITH_TILES), tiles, None),
            "recorded_score": pd.arrays.IntegerArray(as_number.take(score_ids), ~readable),
            "recorded_total": pd.arrays.IntegerArray(as_number.take(total_ids), ~readable),
            "may_be_play": may_be_play,
        }
    )


def player_game_players(
    records: Sequence[Record], events: pd.DataFrame
) -> tuple[pd.DataFrame, Ints]:
    """Match each row of a frame of events to a declared player, by nickname in any letter case.

    Returns a frame of `game` and `player`, indexed by player-game; and each event's player-game, or
    NOBODY.
    """
    players = []
    for game, record in enumerate(records):
        for nickname, name in record.players:
            players.append((game, nickname, name))
    declared = pd.DataFrame(players, columns=["game", "nickname", "player"], dtype=object)
    declared = declared.astype({"game": "int64", "nickname": TEXT, "player": TEXT})
    declared["nickname"] = declared["nickname"].str.lower()
    declared["player_game"] = declared.groupby(["game", "player"], sort=False).ngroup()
    player_games = declared.drop_duplicates("player_game").set_index("player_game")[
        ["game", "player"]
    ]

    by_nickname = declared.drop_duplicates(["game", "nickname"], keep="last")
    movers = events[["game"]].assign(nickname=events["nickname"].str.lower())
    matched = movers.merge(by_nickname, on=["game", "nickname"], how="left")
    event_player_games = matched["player_game"].fillna(NOBODY).to_numpy("int64", copy=True)

    # A player-game is missing from `by_nickname` if it shares its nickname. Such games are rare.
    ambiguous_games = player_games.loc[
        ~player_games.index.isin(by_nickname["player_game"]), "game"
    ].unique()
    for game in ambiguous_games:
        start, end = events["game"].searchsorted([game, game + 1])
        places = _players_by_turn(records[game], events[start:end])
        # The place NOBODY is -1, so it picks the item that is appended here.
        game_player_games = np.append(declared.loc[declared["game"] == game, "player_game"], NOBODY)
        event_player_games[start:end] = game_player_games[places]
    return player_games, event_player_games


def _players_by_turn(record: Record, events: pd.DataFrame) -> list[int]:
    """Tell apart players who share a nickname, by whose turn it is.

    Gives, for each row of one game's frame of events, a place in `record.players`, or NOBODY.
    """
    nicknames = [nickname for nickname, _ in record.players]
    count = len(nicknames)
    totals = [0] * count
    last_mover = -1
    places = []
    lines = events[["nickname", "event", "recorded_score", "recorded_total"]]
    lines = lines.fillna({"recorded_score": 0, "recorded_total": 0})
    for nickname, event, score, total in lines.itertuples(index=False):
        if event in (WITHDRAWN, CHALLENGE_BONUS, END_RACK):
            likeliest = last_mover
        else:
            likeliest = last_mover + 1
        in_turn = [(likeliest + step) % count for step in range(count)]
        fitting = [place for place in in_turn if nicknames[place] == nickname]
        if not fitting:
            fitting = [place for place in in_turn if nicknames[place].lower() == nickname.lower()]
        if not fitting:
            places.append(NOBODY)
            continue

        chosen = fitting[0]
        if event in (CHALLENGE_BONUS, RACK_PENALTY, TIME_PENALTY):
            # These come out of turn, so a total that adds up is the better sign.
            chosen = next((place for place in fitting if totals[place] + score == total), chosen)
        places.append(chosen)
        totals[chosen] = total
        if event in (PLAY, EXCHANGE, PASS, MALFORMED):
            last_mover = chosen
    return places
