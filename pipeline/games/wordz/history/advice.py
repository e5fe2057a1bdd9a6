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
from pipeline.games.wordz.history.doubts import Cause
from pipeline.games.wordz.history.ranges import OPEN, directions
from pipeline.games.wordz.settings import WordzSettings
from pipeline.tables.reading.blocks import may_be_two_rows


class Wording(NamedTuple):
    code: str
    seen: str
    advice: str
    # In its place, for a run with a ledger.
    ledger_advice: str


_REPLACE = "give all the player's rows again, and list the player in --replace."
_REPLACE_NOBODY = "all the rows that still name no player, and list \\N in --replace."
_REOPEN = (
    "Give all the player's sessions again, list the player in --replace, "
    "and give them a total of 0 in --opening."
)

DOUBTS = {
    Cause.REFUSED_ROW: Wording(
        "refused_row",
        "A row of the player's was refused",
        "Mend it, or delete it if it is no session.",
        f"Mend it, or delete it if it is no session. Then {_REPLACE}",
    ),
    Cause.NEGATIVE_POINTS: Wording(
        "refused_row",
        "A row of the player's has negative points",
        "Add --corrections if it is a refund. Otherwise mend it.",
        f"If it is a refund, start a new ledger with --corrections. Otherwise mend it, {_REPLACE}",
    ),
    Cause.CONFLICT: Wording(
        "conflicting_session",
        "A session came with two amounts",
        "Count again with the right one alone.",
        f"Keep the right one alone. Then {_REPLACE}",
    ),
    Cause.OVERDRAFT: Wording(
        "overdraft",
        "A correction would take the total below 0",
        "Add the sessions that it corrects.",
        f"Add the sessions that it corrects. Then {_REPLACE}",
    ),
    Cause.EARLY_CORRECTION: Wording(
        "overdraft",
        "A correction is dated, or stands, before the sessions that it corrects",
        "Put it after them.",
        f"Put it after them. Then {_REPLACE}",
    ),
    Cause.ALREADY_COUNTED: Wording(
        "already_counted",
        "Rows were skipped that may have come late",
        "Count all the sessions again. For sessions, a ledger avoids this.",
        _REOPEN,
    ),
    Cause.TWO_SPELLINGS: Wording(
        "two_spellings",
        "The name has another spelling",
        "Spell them alike, or list both in --stored if they are two players.",
        "List both in --stored if they are two players. "
        "Otherwise spell them alike, give all their rows again, and list both in --replace.",
    ),
    Cause.NO_PLAYER: Wording(
        "no_player",
        "A refused row names no player",
        "Name the player, or delete the row if it is no session.",
        "Name the player, or delete the row if it is no session. "
        f"Then give any mended row, with {_REPLACE_NOBODY}",
    ),
    Cause.TWO_ROWS: Wording(
        "no_player",
        "A line may hide a second row",
        "Mend the line.",
        f"Mend the line. Then give its rows, with {_REPLACE_NOBODY}",
    ),
    Cause.EARLIER_DOUBT: Wording(
        "earlier_doubt",
        "The opening total was in doubt",
        "Count all the sessions again.",
        _REOPEN,
    ),
    Cause.NO_TOTAL: Wording(
        "no_total",
        "The total is not known, or has passed 10^18",
        "Check the player's rows.",
        f"Check the player's rows. Then {_REPLACE}",
    ),
    Cause.NO_SESSIONS: Wording(
        "empty_export",
        "The export has no session that can be read",
        "Export them again, or mend them. If there truly are none, every level is 0.",
        "Export them again, or mend them. If there truly are none, every level is 0.",
    ),
}
# The causes whose message quotes the row's own error.
_OF_ONE_ROW = [Cause.REFUSED_ROW, Cause.CONFLICT, Cause.NO_PLAYER, Cause.TWO_ROWS]


def doubts_table(settings: WordzSettings, scored: Scored) -> pa.Table:
    """What --doubts writes of the doubts that show in this batch."""
    doubts = scored.groups["doubts"]
    places = _places(doubts, scored)
    is_doubled = may_be_two_rows(places["error_message"]) & (doubts["cause"] == Cause.NO_PLAYER)
    causes = np.where(is_doubled, Cause.TWO_ROWS, doubts["cause"])
    numbers = pd.Index(list(DOUBTS)).get_indexer(causes)
    codes, seen, advice, ledger_advice = (
        pa.array(own).take(numbers) for own in zip(*DOUBTS.values(), strict=True)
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
        detail, advice = join_texts(session, detail), ledger_advice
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
