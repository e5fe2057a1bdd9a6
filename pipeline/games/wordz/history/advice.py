"""Words each doubt for the user, and builds the table that --doubts writes.

Each Cause has a Wording. A message joins it with the facts of one doubt, as in "A row of the
player's was refused (...), so the total of player al may be up to 5 too low. Mend it, ...".
The functions take a frame of described doubts, as `moves.py` sets out.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.batch import Scored
from pipeline.columns.arrays import Ints, to_arrow, to_mask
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
    # The start of the message: what the run found.
    seen: str
    # Its end: what to do so that the doubt goes away.
    advice: str


def wordings(*, has_ledger: bool) -> dict[Cause, Wording]:
    """Return the Wording of every cause. This is where the doubts' codes are declared."""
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
        return plain
    return {
        cause: wording._replace(advice=_with_ledger(cause, wording.advice))
        for cause, wording in plain.items()
    }


def _with_ledger(cause: Cause, advice: str) -> str:
    """Adapt the advice to a run with a ledger, which keeps a row until it is told to forget it."""
    replace = f"give all the player's rows again, and list the player in {options.REPLACE}."
    replace_nobody = f"all the rows that still name no player, and list \\N in {options.REPLACE}."
    match cause:
        case Cause.NEGATIVE_POINTS:
            return (
                f"If it is a refund, start a new ledger with {options.CORRECTIONS}. "
                f"Otherwise mend it, {replace}"
            )
        case Cause.CONFLICT:
            return f"Keep the right one alone, or give a refund an id of its own. Then {replace}"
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
    """Build the rows of --doubts for the doubts that belong to this batch."""
    doubts = scored.groups["doubts"]
    places = _places(doubts, scored)
    # Only the row's error message tells a line that may hide a second row from one with no player.
    is_doubled = may_be_two_rows(places["error_message"]) & (doubts["cause"] == Cause.NO_PLAYER)
    causes = np.where(is_doubled, Cause.TWO_ROWS, doubts["cause"])
    words = _words_of(causes, settings)

    names = to_arrow(doubts["player"])
    named_player = join_texts("player ", shortened(_spelt_out(names)))
    whose = pc.if_else(pc.equal(names, ""), "any player", named_player)
    messages = join_texts(
        words["seen"],
        _details(doubts, causes, places["error_message"], settings),
        ", so the total of ",
        whose,
        " may be ",
        _extents(doubts),
        ". ",
        words["advice"],
    )
    return pa.table(
        {
            "code": words["code"],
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


def _words_of(causes: Ints, settings: WordzSettings) -> dict[str, pa.Array]:
    """Look up the `code`, `seen` and `advice` of each of these causes."""
    by_cause = wordings(has_ledger=settings.keeps_ledger)
    positions = pd.Index(list(by_cause)).get_indexer(causes)
    words = {}
    for field in Wording._fields:
        texts = [getattr(wording, field) for wording in by_cause.values()]
        words[field] = pa.array(texts).take(positions)
    return words


def _details(
    doubts: pd.DataFrame, causes: Ints, error_messages: pa.Array, settings: WordzSettings
) -> pa.Array:
    """Word what helps to find each doubt's source: the other spelling, or else the row's error.

    With a ledger the session is named too, as the file and line may be of an export that is gone.
    """
    other_spellings = _enclosed('"', _spelt_out(to_arrow(doubts["other"])), '"')
    errors = pc.if_else(np.isin(causes, _OF_ONE_ROW), error_messages, None)
    details = _enclosed(" (", pc.coalesce(other_spellings, errors), ")")
    if not settings.keeps_ledger:
        return details
    sessions = to_arrow(doubts["session"])
    error_names_session = (causes == Cause.CONFLICT) & to_mask(errors.is_valid())
    sessions = pc.if_else(error_names_session | to_mask(pc.equal(sessions, "")), None, sessions)
    return join_texts(_enclosed(' in session "', sessions, '"'), details)


def _enclosed(before: str, texts: pa.Array, after: str) -> pa.Array:
    """Put each text between these two. A null stays null."""
    separator = ""
    return pc.binary_join_element_wise(before, texts, after, separator)


def _places(doubts: pd.DataFrame, scored: Scored) -> dict[str, pa.Array]:
    """Find the `file`, `line` and `error_message` of each doubt's row.

    An input row has them in the batch. For a row that a ledger recalled, the doubt carries them.
    """
    is_in_batch = (doubts[ROW_ORDER] >= 0).to_numpy()
    rows = rows_in_batch(doubts[ROW_ORDER][is_in_batch])
    errors = scored.results["error_message"].take(rows)
    from_batch = scored.batch.places(rows) | {"error_message": errors}
    places = {}
    for name, values in from_batch.items():
        carried = to_arrow(doubts[name]) if name in doubts else pa.nulls(len(doubts))
        places[name] = pc.replace_with_mask(carried.cast(values.type), is_in_batch, values)
    return places


def _spelt_out(names: pa.Array) -> pa.Array:
    """Show each invisible mark as its code point, or two spellings would look the same."""
    has_mark = matches(names, INVISIBLE)
    shown = ["".join(map(_visible, name)) for name in names.filter(has_mark).to_pylist()]
    return pc.replace_with_mask(names, has_mark, pa.array(shown, pa.string()))


def _visible(letter: str) -> str:
    return letter if letter.isprintable() else f"<U+{ord(letter):04X}>"


def _extents(doubts: pd.DataFrame) -> pa.Array:
    """Word each doubt's MARGINS, as in "up to 5 too low, or too high"."""
    too_low = _extent(doubts["may_gain"].to_numpy(), "too low")
    too_high = _extent(doubts["may_lose"].to_numpy(), "too high")
    # This is null unless both are there.
    both = pc.binary_join_element_wise(too_low, too_high, ", or ")
    return pc.coalesce(both, too_low, too_high, "wrong")


def _extent(margins: Ints, side: str) -> pa.Array:
    """Word one margin: "up to 5 too low", only "too low" if it is OPEN, and null if it is 0."""
    with_amount = join_texts("up to ", as_text(margins), f" {side}")
    text = pc.if_else(margins < OPEN, with_amount, side)
    return pc.if_else(margins > 0, text, None)
