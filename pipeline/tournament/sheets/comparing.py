"""Compares each row of a result sheet with the rest of its round.

This is the second pass of the job in `job.py`. The rows are as `sheet_rows.py` describes.
"""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints, Mask, to_arrow
from pipeline.columns.frames import TEXT, to_records
from pipeline.columns.groups import Groups
from pipeline.columns.keys import shared_ids
from pipeline.engine.grouped import Combined
from pipeline.games.scrabble.rules import margins
from pipeline.report.model import Row
from pipeline.tournament.doubts import lines_of
from pipeline.tournament.names import typo_keys
from pipeline.tournament.nights import dates_and_nights
from pipeline.tournament.reading.sheet_rows import interleaved
from pipeline.tournament.settings import TournamentSettings
from pipeline.tournament.sheets.against_records import match_records

# Rows that agree in these are of the same players in the same round.
_PAIRING = ["round_id", "player_id", "opponent_id", "game"]
# A row is compared with at most this many earlier games of its pairing.
_LONGEST_MATCH = 30


def compare_games(rows: pd.DataFrame, settings: TournamentSettings) -> Combined:
    """Compare each row with the rest of its round.

    `rows` are whole tournaments of sheet rows, with the job's `sent` columns and `refused`. A row
    that `is_one_player` is only one player's half of a game. Each row gets:

        date, night     As `nights.py` gives them
        is_overdue, is_pending
                        The game has no result: it should have one, or it is still to be played
        is_repeat       An earlier row has the same round, players and scores
        conflicts       If the game is typed twice with different scores, the lines of both
        player_double_booked, opponent_double_booked
                        That side has an earlier game in this numbered round
        record_says     Only with --records: how the game's record differs, if it does
        spread          NA for a game that is not played
    """
    rows = rows.assign(**dates_and_nights(rows))
    sections = Groups.of(rows["tournament"], rows["night"], rows["division"]).codes
    _, ids = shared_ids([to_arrow(rows["player"]), to_arrow(rows["opponent"])])
    player_ids, opponent_ids = np.split(ids, 2)
    round_ids = _round_ids(rows, sections)
    rows = rows.assign(
        section=sections, round_id=round_ids, player_id=player_ids, opponent_id=opponent_ids
    )
    is_nil_nil = (
        (rows["player_score"] == 0) & (rows["opponent_score"] == 0) & ~rows["is_one_player"]
    )
    is_unplayed = rows["is_blank"] | (is_nil_nil & ~rows["is_awarded"])
    is_void = _void_games(rows)
    waiting = _overdue_and_pending(rows, is_unplayed & ~rows["refused"] & ~is_void)
    is_unplayed |= waiting["is_pending"] | is_void
    rows["refused"] |= rows["is_blank"] & waiting["is_overdue"]

    # Two sides for each row: its player's, and then its opponent's.
    of_player, of_opponent = slice(0, None, 2), slice(1, None, 2)
    sides = pd.DataFrame(
        {"round": round_ids.repeat(2), "player": interleaved(player_ids, opponent_ids)}
    )
    # There are no more rounds than rows. This is a faster `sides.duplicated(keep=False)`.
    by_round = Groups(sides["round"].to_numpy(), len(rows))
    plays_twice = by_round.shared(sides["player"])
    is_counted = ~rows["refused"] & ~is_unplayed

    # Only a row whose player is in its round twice can be a repeat or a conflicting duplicate.
    # Without rounds, though, one player's two byes look alike and are both real. So do two
    # forfeits.
    has_round = (rows["round"] != "").to_numpy(bool)
    has_bye = rows["player_is_bye"] | rows["opponent_is_bye"]
    has_forfeit = (rows["player_forfeits"] | rows["opponent_forfeits"]) & ~rows["is_one_player"]
    is_suspect = is_counted & plays_twice[of_player] & (has_round | ~(has_bye | has_forfeit))
    found = _repeats_and_conflicts(rows[is_suspect], rows.index)
    is_repeat, is_conflicting = found["is_repeat"], found["conflicts"].notna()
    rows["refused"] |= is_conflicting

    is_counted &= ~is_repeat & ~is_conflicting
    is_booked = _already_booked(sides, _takes_up_round(rows, is_counted) & plays_twice)
    found["player_double_booked"] = is_booked[of_player]
    found["opponent_double_booked"] = is_booked[of_opponent]

    spreads = (rows["player_score"] - rows["opponent_score"]).astype("Int64").mask(is_unplayed)
    spreads = spreads.mask(
        rows["player_forfeits"] & rows["opponent_forfeits"], rows["player_score"]
    )
    if rows["is_one_player"].any():
        player_games = rows[rows["is_one_player"] & ~is_repeat]
        of_player_games = _spreads_of_player_games(player_games, settings.tournament.forfeit_spread)
        spreads = spreads.mask(
            rows["is_one_player"] & ~is_void, of_player_games.reindex(rows.index)
        )
    if settings.tournament.records:
        mistakes = match_records(rows[~is_repeat], settings.tournament).mistakes
        found["record_says"] = _texts_by_row(mistakes).reindex(rows.index)
    return Combined(found.join(waiting).join(rows[["date", "night"]]).assign(spread=spreads))


def _void_games(rows: pd.DataFrame) -> pd.Series:
    """Mark the sheet rows of void games. Where each player has a row, one of them is enough."""
    if "is_void" not in rows:
        return pd.Series(False, rows.index)
    of_any_player_game = rows["is_void"].groupby([rows["round_id"], rows["game"]]).transform("any")
    return rows["is_void"] | (of_any_player_game & rows["is_one_player"])


def _round_ids(rows: pd.DataFrame, sections: Ints) -> pd.Series:
    """Number the rounds of all the sections. `3` and `Rd 3` are one round; `Final` goes by name."""
    is_numbered = rows["round_number"].notna().to_numpy()
    names = pd.factorize(rows["round"].mask(is_numbered, ""))[0]
    return rows.groupby([sections, "round_number", names], sort=False, dropna=False).ngroup()


def _overdue_and_pending(rows: pd.DataFrame, is_unplayed: pd.Series) -> pd.DataFrame:
    """Give `is_overdue` and `is_pending`, for sheet rows with `section` and the ids in _PAIRING.

    A game without a result is overdue once a later round has one. Where rounds have no numbers, a
    later row stands for a later round. A bye without a score is due once its own round has begun.
    """
    has_bye = rows["player_is_bye"] | rows["opponent_is_bye"]
    is_awarded_bye = rows["is_awarded"] & has_bye & ~rows["refused"]
    is_awarded_bye &= ~rows["player_forfeits"] & ~rows["opponent_forfeits"]
    if not (is_unplayed | is_awarded_bye).any():
        return pd.DataFrame({"is_overdue": False, "is_pending": False}, rows.index)
    has_result = ~is_unplayed & ~rows["refused"] & ~has_bye
    numbers, places = rows["round_number"].astype("Float64"), rows.index.to_series()
    latest_round = numbers.where(has_result).groupby(rows["section"]).transform("max")
    is_due = ((numbers < latest_round) | (has_bye & (numbers == latest_round))).fillna(False)

    last_result = places.where(has_result).groupby(rows["section"]).transform("max")
    round_ends = places.groupby(rows["round_id"]).transform("max")
    round_ends = round_ends.where(rows["round"] != "", places)
    is_due |= numbers.isna() & (has_bye | (rows["is_blank"] & (round_ends < last_result)))
    if rows["is_one_player"].any():
        games = [rows["round_id"], rows["game"]]
        is_due |= rows["is_one_player"] & has_result.groupby(games).transform("any")
    is_due = is_due.astype(bool)

    # A pairing may stay in the sheet when its result comes in on a row of its own.
    pairings = [column for _, column in _with_sides_in_order(rows)[_PAIRING].items()]
    has_come_in = (
        has_result.groupby(pairings).transform("any") & numbers.notna() & ~rows["is_one_player"]
    )
    is_unplayed = is_unplayed & ~has_come_in
    # 0 to 0 is a pairing only in a numbered round, and against a person.
    is_pairing = is_unplayed & (rows["is_blank"] | (numbers.notna() & ~has_bye))
    return pd.DataFrame(
        {"is_overdue": is_unplayed & is_due, "is_pending": (is_pairing | is_awarded_bye) & ~is_due}
    )


def _texts_by_row(texts: dict[int, str]) -> pd.Series:
    return pd.Series(texts, pd.Index(texts, "int64"), TEXT)


def _repeats_and_conflicts(suspects: pd.DataFrame, index: pd.Index) -> pd.DataFrame:
    """Give `is_repeat` and `conflicts` for the whole index, from the sheet rows that may be either.

    The suspects also have the ids in _PAIRING.
    """
    suspects = _with_sides_in_order(suspects)
    is_repeat = suspects.duplicated([*_PAIRING, "player_score", "opponent_score"])
    found = pd.DataFrame({"is_repeat": is_repeat.reindex(index, fill_value=False)})
    found["conflicts"] = _typed_twice(suspects[~is_repeat]).reindex(index)
    return found


def _takes_up_round(rows: pd.DataFrame, counts: pd.Series) -> Mask:
    """For each side of the sheet rows: whether it is a person's game in a numbered round."""
    in_round = counts & rows["round_number"].notna()
    return interleaved(
        in_round & ~rows["player_is_bye"],
        in_round & ~rows["opponent_is_bye"] & ~rows["is_one_player"],
    )


def _already_booked(sides: pd.DataFrame, chosen: Mask) -> Mask:
    """Mark the chosen sides whose `round` and `player` an earlier chosen side has."""
    is_booked = np.zeros(len(sides), bool)
    is_booked[chosen] = sides[chosen].duplicated()
    return is_booked


def _with_sides_in_order(games: pd.DataFrame) -> pd.DataFrame:
    """Put the lower id and its score first, so that it does not matter who was written first."""
    in_order = (games["player_id"] < games["opponent_id"]) | games["is_one_player"]
    return games.assign(
        player_id=games["player_id"].where(in_order, games["opponent_id"]),
        opponent_id=games["opponent_id"].where(in_order, games["player_id"]),
        player_score=games["player_score"].where(in_order, games["opponent_score"]),
        opponent_score=games["opponent_score"].where(in_order, games["player_score"]),
        # A player-game's game is known by its name, and any other by its players.
        game=games["game"].where(games["is_one_player"], ""),
    )


def _are_one_game(one: Row, other: Row) -> bool:
    """Whether two rows of one pairing, whose scores differ, are one game with a typo."""
    if one["is_one_player"]:
        return True
    scores = [str(one["player_score"]), str(one["opponent_score"])]
    others = [str(other["player_score"]), str(other["opponent_score"])]
    if one["round_number"] is not None:
        return bool(set(scores) & set(others))
    # A named round may be a match of several games, two of which share a score by chance. So the
    # other score must be only a typo away.
    pairs = list(zip(scores, others, strict=True))
    share_a_score = any(a == b for a, b in pairs)
    return share_a_score and all(typo_keys(a) & typo_keys(b) for a, b in pairs)


def _typed_twice(games: pd.DataFrame) -> pd.Series:
    """For each row of a game that was typed twice with different scores: the lines of both.

    `games` are sheet rows with the ids in _PAIRING, and with their sides in order.
    """
    games = games[(games["round"] != "").astype(bool) | games["is_one_player"]]
    games = games[games.duplicated(_PAIRING, keep=False)]
    by_pairing: dict[tuple[Any, ...], list[tuple[int, Row]]] = defaultdict(list)
    conflicts = {}
    for place, row in zip(games.index, to_records(games), strict=True):
        earlier = by_pairing[tuple(row[name] for name in _PAIRING)]
        for other_place, other in earlier[-_LONGEST_MATCH:]:
            if _are_one_game(other, row):
                conflicts[place] = conflicts[other_place] = lines_of([other, row])
        earlier.append((place, row))
    return _texts_by_row(conflicts)


def _spreads_of_player_games(player_games: pd.DataFrame, forfeit_spread: int) -> pd.Series:
    """The spread of each sheet row that `is_one_player`, within its `round_id` and `game`.

    It is NA if the game has a refused row or only one player, or if nobody scored.
    """
    games = player_games.groupby(["round_id", "game"]).ngroup()
    has_score = (player_games["player_score"] != 0) | player_games["player_forfeits"]
    by_game = player_games.assign(has_score=has_score).groupby(games)
    is_decided = by_game["has_score"].transform("any") & ~by_game["refused"].transform("any")
    is_decided &= by_game["player"].transform("size") > 1
    spreads = margins(player_games["player_score"], games).astype("Int64")
    all_forfeit = by_game["player_forfeits"].transform("all")
    return spreads.mask(all_forfeit, -forfeit_spread).where(is_decided)
