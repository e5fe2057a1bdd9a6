"""Why a player's total may be too low or too high, and which changes that holds back."""

from enum import IntEnum

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.batch import Scored
from pipeline.columns.aggregates import Groups, exact_sum
from pipeline.columns.arrays import Ints, Mask, to_arrow, to_mask
from pipeline.columns.frames import as_column, frame_of, is_among, taken, to_frame, to_table
from pipeline.columns.hashes import possible_repeats
from pipeline.columns.keys import folded_keys
from pipeline.columns.numbers import LARGEST
from pipeline.columns.partitions import ROW_ORDER
from pipeline.columns.text import as_text, join_texts, shortened
from pipeline.engine.grouped import rows_in_batch
from pipeline.games.wordz.history.ordering import Histories, RowStatus
from pipeline.games.wordz.players import with_levels
from pipeline.games.wordz.rules import Curve, level
from pipeline.games.wordz.settings import WordzSettings
from pipeline.summary.tally import Counts

# Each code's meaning, and what settles it.
DOUBTS = {
    "refused_row": ("A row of the player's was refused", "Mend it, or send the session again."),
    "conflicting_session": (
        "A session came with two amounts",
        "Count again with the right one alone.",
    ),
    "overdraft": (
        "A correction would take the total below 0",
        "Add the sessions that it corrects.",
    ),
    "already_counted": (
        "Rows were skipped that may have come late",
        "Count all the sessions again. For sessions, a ledger avoids this.",
    ),
    "two_spellings": (
        "The name has another spelling",
        "Spell them alike, or list both in --stored if they are two players.",
    ),
    "no_player": ("A refused row names no player", "Name the player, or leave the row out."),
    "earlier_doubt": ("The opening total was in doubt", "Count all the sessions again."),
    "no_total": ("The total is not known, or has passed 10^18", "Check the player's rows."),
}
_CODES = {code: place for place, code in enumerate(DOUBTS)}
_BY_STATUS = {
    RowStatus.CONFLICTING: "conflicting_session",
    RowStatus.BELOW_ZERO: "overdraft",
    RowStatus.ALREADY_COUNTED: "already_counted",
}
_CODE_OF_STATUS = np.array([_CODES[_BY_STATUS.get(own, "refused_row")] for own in RowStatus])
DIRECTIONS = ("", "too_low", "too_high", "either")
_SIDES = ["too_low", "too_high"]
_DOUBT = pa.schema(
    {
        "player": pa.int64(),
        "code": pa.int64(),
        "too_low": pa.bool_(),
        "too_high": pa.bool_(),
        ROW_ORDER: pa.int64(),
        "session": pa.string(),
        # The other spelling of a name.
        "other": pa.string(),
    }
)
# Of the rows that name no player: the most that they could add to a total, and take from it.
UNCLAIMED = ("unclaimed_gains", "unclaimed_losses")


class Move(IntEnum):
    """What becomes of a stored level."""

    up = 0
    down = 1
    same = 2
    new = 3
    held_back = 4


def directions(rows: pd.DataFrame) -> Ints:
    """The place in DIRECTIONS of each row's `too_low` and `too_high`."""
    return rows["too_low"].to_numpy() + 2 * rows["too_high"].to_numpy()


def unclaimed_points(rows: pd.DataFrame) -> Counts:
    """The UNCLAIMED points among some parsed rows. An amount that is not known may be any."""
    if not rows["refused"].any():
        return {}
    refused = rows[rows["refused"]]
    nobodys = refused[refused["player"] == ""]
    amounts = nobodys["points"].astype("Int64").abs().fillna(LARGEST)
    may_add = ~_is_negative(nobodys)
    sums = (exact_sum(amounts[may_add]), exact_sum(amounts[nobodys["may_subtract"]]))
    return dict(zip(UNCLAIMED, sums, strict=True))


def _is_negative(rows: pd.DataFrame) -> Mask:
    return (rows["points"] < 0).to_numpy(bool, na_value=False)


def _row_doubts(histories: Histories, is_doubtful: pd.Series) -> pd.DataFrame:
    """A doubt for each of these rows, unless a good row of its session settles it."""
    rows, unread = histories.rows, histories.unread
    places = histories.in_order(is_doubtful)
    doubtful = taken(rows, places).set_axis(places)
    if "is_known" in rows:
        doubtful = doubtful[~doubtful["is_known"]]
    doubts = doubtful.filter(["player", "session", ROW_ORDER]).assign(
        code=_CODE_OF_STATUS.take(doubtful["status"]),
        too_low=~_is_negative(doubtful),
        too_high=doubtful["may_subtract"],
    )
    if "session" in rows and len(doubts):
        conflicts = doubts.index[doubtful["status"] == RowStatus.CONFLICTING]
        doubts.loc[conflicts, "too_low"] = histories.excess[conflicts] > 0
        doubts.loc[conflicts, "too_high"] = histories.excess[conflicts] < 0
        has_unread = histories.of_players(histories.by_player.any(unread))
        good = rows.loc[has_unread & ~unread, ["player", "session"]]
        good = good[to_mask(pc.not_equal(as_text(good["session"]), ""))]
        is_settled = unread[doubts.index] & is_among(doubts, good)
        doubts = doubts[~is_settled]
    is_nobodys = (histories.players["player"] == "").to_numpy(bool).take(doubts["player"])
    doubts["code"] = doubts["code"].mask(is_nobodys, _CODES["no_player"])
    # An overlap would otherwise give a doubt for every row in it.
    is_skipped = doubts["code"] == _CODES["already_counted"]
    if "session" in doubts:
        doubts["session"] = as_column(as_text(doubts["session"]))
    if not is_skipped.any():
        return doubts
    return doubts[~(is_skipped & doubts.duplicated(["player", "code", *_SIDES]))]


def _spelling_doubts(players: pd.DataFrame, stored: pd.Index, too_high: Mask) -> pd.DataFrame:
    """Each spelling lacks the others' points, unless the stored levels list them all."""
    names = to_arrow(players["player"])
    folded = folded_keys(names)
    spellings = frame_of({"folded": folded, "name": names, "too_high": too_high})
    alike = spellings[possible_repeats(folded)]
    alike = alike[alike.duplicated("folded", keep=False)]
    alike = alike.assign(is_stored=alike.index.isin(stored))
    by_name = alike.groupby("folded")
    first, last = (by_name["name"].transform(end) for end in ("first", "last"))
    doubts = alike.assign(
        too_low=True,
        too_high=by_name["too_high"].transform("any"),
        other=first.mask(first == alike["name"], last),
    )
    return doubts.loc[~by_name["is_stored"].transform("all").astype(bool), [*_SIDES, "other"]]


def _find_doubts(
    histories: Histories, players: pd.DataFrame, spoilt: pd.Series, corrections: bool
) -> pd.DataFrame:
    """Every doubt: its `player`, `code`, direction, and the ROW_ORDER where it shows.

    Most runs have few kinds of doubt or none, so each kind is first ruled out cheaply.
    """
    found = []
    too_high = players["was_too_high"].to_numpy().copy()
    lacks_total = players["total_points"].isna().to_numpy().copy()
    if (is_doubtful := spoilt | histories.have_status(*_BY_STATUS)).any():
        of_rows = _row_doubts(histories, is_doubtful)
        too_high[of_rows.loc[of_rows["too_high"], "player"]] = True
        lacks_total[of_rows["player"]] = False
        found.append(of_rows)
    carried = frame_of({"too_low": players["was_too_low"], "too_high": players["was_too_high"]})
    of_players = {}
    names = to_arrow(players["player"])
    if not (folded := folded_keys(names)).equals(names) and possible_repeats(folded).any():
        stored = histories.stored.index
        of_players["two_spellings"] = _spelling_doubts(players, stored, too_high | corrections)
    if (is_carried := carried["too_low"] | carried["too_high"]).any():
        of_players["earlier_doubt"] = carried[is_carried]
    if lacks_total.any():
        of_players["no_total"] = carried[lacks_total].assign(too_low=True)
    for code, own in of_players.items():
        places = players[ROW_ORDER].to_numpy().take(own.index)
        found.append(own.assign(player=own.index, code=_CODES[code], **{ROW_ORDER: places}))
    return _as_doubts(found)


def _as_doubts(found: list[pd.DataFrame]) -> pd.DataFrame:
    """The frames as one, which has every column of a doubt."""
    tables = [_DOUBT.empty_table(), *map(to_table, found)]
    return to_frame(pa.concat_tables(tables, promote_options="permissive"))


def _moves(players: pd.DataFrame, is_misspelt: Mask, curve: Curve | None) -> Ints:
    """A change is held back if the true level could lie on its other side."""
    totals = players["total_points"].to_numpy("int64", na_value=0)
    levels = players["level"].to_numpy("int64", na_value=0)
    may_be_higher, may_be_lower = (players[side].to_numpy() for side in _SIDES)
    if UNCLAIMED[0] in players:
        gains, losses = (players[name].to_numpy() for name in UNCLAIMED)
        may_be_higher = may_be_higher | (level(np.minimum(totals + gains, LARGEST), curve) > levels)
        may_be_lower = may_be_lower | (level(np.maximum(totals - losses, 0), curve) < levels)

    is_new = players["stored_level"].isna().to_numpy()
    stored = players["stored_level"].to_numpy("int64", na_value=0)
    rises, falls = levels > stored, levels < stored
    # What cannot be read may be higher than ours.
    may_fall = falls | (is_new & players["has_stored"].to_numpy())
    is_held = (may_fall & may_be_higher) | (rises & may_be_lower) | (is_new & is_misspelt)
    is_held |= players["level"].isna().to_numpy()
    cases = {Move.held_back: is_held, Move.new: is_new, Move.up: rises, Move.down: falls}
    return np.select(list(cases.values()), list(cases), Move.same).astype(np.int8)


def conclude(
    histories: Histories, totals: pd.DataFrame, spoilt: pd.Series, settings: WordzSettings
) -> dict[str, pd.DataFrame]:
    """The `players`, with their levels and moves, and their `doubts`.

    `totals` has each player's `total_points`, and `spoilt` marks the rows that are refused.
    """
    players = histories.closing_players().assign(**totals)
    doubts = _find_doubts(histories, players, spoilt, settings.corrections)
    by_player = Groups(doubts["player"].to_numpy(), len(players))
    for side in _SIDES:
        players[side] = by_player.any(doubts[side])
    players = with_levels(players.assign(complete=by_player.size() == 0), settings.curve)
    if "opening" in histories.prior.tables:
        opening = players["opening_total"].clip(upper=LARGEST).to_numpy()
        players["opening_level"] = level(opening, settings.curve)
    if any(unclaimed := [histories.prior.shared.get(name, 0) for name in UNCLAIMED]):
        players[list(UNCLAIMED)] = [min(points, LARGEST) for points in unclaimed]
    is_misspelt = by_player.any(doubts["code"] == _CODES["two_spellings"])
    players["move"] = _moves(players, is_misspelt, settings.curve)

    is_named = players["player"] != ""
    doubts = doubts.assign(**taken(players[["player", "stored_level", "level"]], by_player.codes))
    for name in ("stored_level", "level"):
        doubts[name] = doubts[name].astype("Int64").where(doubts["player"] != "")
    if "earlier" in histories.prior.tables:
        places = histories.earlier[[ROW_ORDER, "file", "line", "error_message"]]
        doubts = doubts.merge(places.astype({"line": "Int64"}), how="left")
    if not settings.keeps_ledger:
        players = players.drop(columns=["opening_total", "was_too_low", "was_too_high"])
    players = players.drop(columns="has_stored")
    return {"players": players if is_named.all() else players[is_named], "doubts": doubts}


def doubts_table(scored: Scored) -> pa.Table:
    """What --doubts writes of the doubts that show in this batch."""
    doubts = scored.groups["doubts"]
    codes = doubts["code"].to_numpy()
    is_here = (doubts[ROW_ORDER] >= 0).to_numpy()
    rows = rows_in_batch(doubts[ROW_ORDER][is_here])
    seen = scored.batch.places(rows) | {"error_message": scored.results["error_message"].take(rows)}
    for name, values in seen.items():
        earlier = to_arrow(doubts[name]) if name in doubts else pa.nulls(len(doubts))
        seen[name] = pc.replace_with_mask(earlier.cast(values.type), is_here, values)

    names = to_arrow(doubts["player"])
    meanings, advice = (pa.array(texts).take(codes) for texts in zip(*DOUBTS.values(), strict=True))
    other = pc.binary_join_element_wise('"', to_arrow(doubts["other"]), '"', "")
    is_of_row = np.isin(
        codes, [_CODES["refused_row"], _CODES["no_player"], _CODES["conflicting_session"]]
    )
    detail = pc.coalesce(other, pc.if_else(is_of_row, seen["error_message"], None))
    whose = pc.if_else(pc.equal(names, ""), "any player", join_texts("player ", shortened(names)))
    side = pa.array(["wrong", "too low", "too high", "too low or too high"]).take(
        directions(doubts)
    )
    detail = pc.binary_join_element_wise(" (", detail, ")", "")
    messages = join_texts(
        meanings, detail, ", so the total of ", whose, " may be ", side, ". ", advice
    )
    return pa.table(
        {
            "code": pa.array(list(DOUBTS)).take(codes),
            "player": names,
            "message": messages,
            "file": seen["file"],
            "line": seen["line"],
            "previous_level": to_arrow(doubts["stored_level"]),
            "level": to_arrow(doubts["level"]),
            "direction": pa.array(DIRECTIONS).take(directions(doubts)),
        }
    )
