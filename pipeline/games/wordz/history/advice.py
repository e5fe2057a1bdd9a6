"""What each doubt tells the user: its code, what was seen, and what settles it."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.batch import Scored
from pipeline.columns.arrays import to_arrow, to_mask
from pipeline.columns.keys import INVISIBLE
from pipeline.columns.partitions import ROW_ORDER
from pipeline.columns.text import as_text, join_texts, matches, shortened
from pipeline.engine.grouped import rows_in_batch
from pipeline.games.wordz import option_names as options
from pipeline.games.wordz.history.doubts import Cause
from pipeline.games.wordz.history.ranges import OPEN, directions
from pipeline.games.wordz.settings import WordzSettings
from pipeline.tables.reading.blocks import may_be_two_rows


class Wording(NamedTuple):
    code: str
    seen: str
    advice: str


def wordings(*, has_ledger: bool) -> dict[Cause, Wording]:
    """The code and the words of every cause. This is where the codes are declared."""
    plain = {
        Cause.REFUSED_ROW: Wording(
            "refused_row",
            "A row of the player's was refused",
            "Mend it, or delete it if it is no session.",
        ),
        Cause.NEGATIVE_POINTS: Wording(
            "refused_row",
            "A row of the player's has negative points",
            f"Add {options.CORRECTIONS} if it is a refund. Otherwise mend it.",
        ),
        Cause.CONFLICT: Wording(
            "conflicting_session",
            "A session came with two amounts",
            "Count again with the right one alone.",
        ),
        Cause.OVERDRAFT: Wording(
            "overdraft",
            "A correction would take the total below 0",
            "Add the sessions that it corrects.",
        ),
        Cause.EARLY_CORRECTION: Wording(
            "overdraft",
            "A correction is dated, or stands, before the sessions that it corrects",
            "Put it after them.",
        ),
        Cause.ALREADY_COUNTED: Wording(
            "already_counted",
            "Rows were skipped that may have come late",
            "Count all the sessions again. For sessions, a ledger avoids this.",
        ),
        Cause.TWO_SPELLINGS: Wording(
            "two_spellings",
            "The name has another spelling",
            f"Spell them alike, or list both in {options.STORED} if they are two players.",
        ),
        Cause.NO_PLAYER: Wording(
            "no_player",
            "A refused row names no player",
            "Name the player, or delete the row if it is no session.",
        ),
        Cause.TWO_ROWS: Wording("no_player", "A line may hide a second row", "Mend the line."),
        Cause.EARLIER_DOUBT: Wording(
            "earlier_doubt", "The opening total was in doubt", "Count all the sessions again."
        ),
        Cause.NO_TOTAL: Wording(
            "no_total", "The total is not known, or has passed 10^18", "Check the player's rows."
        ),
        Cause.NO_SESSIONS: Wording(
            "empty_export",
            "The export has no session that can be read",
            "Export them again, or mend them. If there truly are none, every level is 0.",
        ),
    }
    if not has_ledger:
        return {cause: plain[cause] for cause in Cause}
    return {
        cause: plain[cause]._replace(advice=_with_ledger(cause, plain[cause].advice))
        for cause in Cause
    }


def _with_ledger(cause: Cause, advice: str) -> str:
    """The advice for a run with a ledger, which keeps a row until it is told to forget it."""
    replace = f"give all the player's rows again, and list the player in {options.REPLACE}."
    replace_nobody = f"all the rows that still name no player, and list \\N in {options.REPLACE}."
    match cause:
        case Cause.NEGATIVE_POINTS:
            return (
                f"If it is a refund, start a new ledger with {options.CORRECTIONS}. "
                f"Otherwise mend it, {replace}"
            )
        case Cause.CONFLICT:
            return f"Keep the right one alone. Then {replace}"
        case Cause.ALREADY_COUNTED | Cause.EARLIER_DOUBT:
            return (
                f"Give all the player's sessions again, list the player in {options.REPLACE}, "
                f"and give them a total of 0 in {options.OPENING}."
            )
        case Cause.TWO_SPELLINGS:
            return (
                f"List both in {options.STORED} if they are two players. Otherwise spell them "
                f"alike, give all their rows again, and list both in {options.REPLACE}."
            )
        case Cause.NO_PLAYER:
            return f"{advice} Then give any mended row, with {replace_nobody}"
        case Cause.TWO_ROWS:
            return f"{advice} Then give its rows, with {replace_nobody}"
        case Cause.NO_SESSIONS:
            return advice
        case _:
            return f"{advice} Then {replace}"


# The causes whose message quotes the row's own error.
_OF_ONE_ROW = [Cause.REFUSED_ROW, Cause.CONFLICT, Cause.NO_PLAYER, Cause.TWO_ROWS]


def doubts_table(settings: WordzSettings, scored: Scored) -> pa.Table:
    """What --doubts writes of the doubts that show in this batch."""
    doubts = scored.groups["doubts"]
    places = _places(doubts, scored)
    is_doubled = may_be_two_rows(places["error_message"]) & (doubts["cause"] == Cause.NO_PLAYER)
    causes = np.where(is_doubled, Cause.TWO_ROWS, doubts["cause"])
    worded = wordings(has_ledger=settings.keeps_ledger)
    numbers = pd.Index(list(worded)).get_indexer(causes)
    codes, seen, advice = (
        pa.array(texts).take(numbers) for texts in zip(*worded.values(), strict=True)
    )

    names = to_arrow(doubts["player"])
    other = pc.binary_join_element_wise('"', _spelt_out(to_arrow(doubts["other"])), '"', "")
    error = pc.if_else(np.isin(causes, _OF_ONE_ROW), places["error_message"], None)
    detail = pc.binary_join_element_wise(" (", pc.coalesce(other, error), ")", "")
    if settings.keeps_ledger:
        # The file and line may be those of an export that is long gone.
        sessions = to_arrow(doubts["session"])
        is_named = (causes == Cause.CONFLICT) & to_mask(error.is_valid())
        sessions = pc.if_else(is_named | to_mask(pc.equal(sessions, "")), None, sessions)
        session = pc.binary_join_element_wise(' in session "', sessions, '"', "")
        detail = join_texts(session, detail)
    whose = pc.if_else(
        pc.equal(names, ""), "any player", join_texts("player ", shortened(_spelt_out(names)))
    )
    messages = join_texts(
        seen, detail, ", so the total of ", whose, " may be ", _extents(doubts), ". ", advice
    )
    return pa.table(
        {
            "code": codes,
            "player": names,
            "message": messages,
            "file": places["file"],
            "line": places["line"],
            "previous_level": to_arrow(doubts["stored_level"]),
            "level": to_arrow(doubts["level"]),
            "direction": directions(doubts),
            "lowest_total": to_arrow(doubts["lowest_total"]),
            "highest_total": to_arrow(doubts["highest_total"]),
        }
    )


def _places(doubts: pd.DataFrame, scored: Scored) -> dict[str, pa.Array]:
    """The `file`, `line` and `error_message` of each doubt's row, in the batch or in a ledger."""
    is_here = (doubts[ROW_ORDER] >= 0).to_numpy()
    rows = rows_in_batch(doubts[ROW_ORDER][is_here])
    here = scored.batch.places(rows) | {"error_message": scored.results["error_message"].take(rows)}
    places = {}
    for name, values in here.items():
        earlier = to_arrow(doubts[name]) if name in doubts else pa.nulls(len(doubts))
        places[name] = pc.replace_with_mask(earlier.cast(values.type), is_here, values)
    return places


def _spelt_out(names: pa.Array) -> pa.Array:
    """The names with each invisible mark as its number, or two spellings would look the same."""
    has_mark = matches(names, INVISIBLE)
    shown = [
        "".join(letter if letter.isprintable() else f"<U+{ord(letter):04X}>" for letter in name)
        for name in names.filter(has_mark).to_pylist()
    ]
    return pc.replace_with_mask(names, has_mark, pa.array(shown, pa.string()))


def _extents(doubts: pd.DataFrame) -> pa.Array:
    """How far each doubt reaches, as in "up to 5 too low"."""
    sides = []
    for name, side in (("may_gain", "too low"), ("may_lose", "too high")):
        margins = doubts[name].to_numpy()
        text = pc.if_else(margins < OPEN, join_texts("up to ", as_text(margins), f" {side}"), side)
        sides.append(pc.if_else(margins > 0, text, None))
    return pc.coalesce(pc.binary_join_element_wise(*sides, ", or "), *sides, "wrong")
