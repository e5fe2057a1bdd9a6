"""Reads how an export marks rows that may not count: as deleted, refunded, void or cancelled."""

import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Mask, Values, factorize, null_unless, text_bytes, to_arrow
from pipeline.columns.checks import Checks
from pipeline.columns.matching import OTHER, name_key
from pipeline.columns.text import (
    TRUTH,
    UNKNOWN,
    VOID_WORDS,
    compact_text,
    holds_text,
    join_texts,
    matches,
    read_choices,
    text_or_empty,
)
from pipeline.levels.ids import holds_nothing

_REFUND = r"refund(ed|s)?|reversal|chargeback|rembours(é|ement)|استرداد"
_WORDS = rf"{_REFUND}|{VOID_WORDS}|cancel(lation)?|reversed|revoked|deleted|discarded|rejected"
# A cell such as `Refund`, `session_refund` or `cancelled by admin`, but not `not refunded`.
_CALLS = rf"(?i)^\s*(\pL+[ _-])?({_WORDS})([ _:,-].*)?$"
_MARKING_WORD = rf"(?i)(?P<word>{_WORDS.replace('(', '(?:')})"
_DENIES = r"(?i)^\s*(not?|non|never)[ _-]"
# Words that mark a row whatever stands before them, unlike `discarded` after `tiles`.
_FIRM_WORDS = r"(?<!not)(?<!un)(deleted|cancell?ed|voided|refunded)"
# A header such as `is_refund`, `cancelled_at_utc` or `_sync_deleted`.
_FLAG_HEADER = (
    rf"((is|was|has)?({_WORDS}|removed)|.*{_FIRM_WORDS})"
    r"(at|on|by|date|time|timestamp|ts|utc|flag|amount|points)*"
)
# A header under which it is false that marks a row.
_APPROVAL_HEADER = r"(is)?(active|valid|counted)"
# Players may call themselves anything, and may play any word.
_FREE_TEXT_HEADER = r"(name|word|user|player|mail|guild|clan|team)s?$"
_KIND_HEADER = r"event|type|kind|action|status|state|transaction|operation|reason"
# What databases write for a time that has not come, and for a number that is 0.
_NEVER = r"^\s*(0000-|0001-|1900-01-01|1970-01-01|9999-|-?infinity|[0.]+\s*$)"
# Ids and times have digits from their start, and a column of them need not be searched.
_DIGITS_AT = (0, 1)


def _flags(column: Values) -> tuple[Mask, Mask]:
    """Read a column of booleans, or of times that are empty for false.

    Returns which cells are set, and which cannot be read.
    """
    cells = to_arrow(column)
    is_set = ~holds_nothing(cells)
    is_unclear = np.zeros(len(cells), bool)
    values, codes = factorize(compact_text(cells.filter(is_set)))
    texts = text_or_empty(values)
    truths = read_choices(texts, {**TRUTH, "x": 1, "deleted": 1})
    is_false = (truths == TRUTH["false"]) | matches(texts, _NEVER)
    is_word = (truths == UNKNOWN) & ~is_false & ~matches(texts, r"\d")
    is_unclear[is_set] = is_word.take(codes)
    is_set[is_set] = (~is_false & ~is_word).take(codes)
    return is_set, is_unclear


def refuse_deleted(column: Values, header: str, checks: Checks) -> Mask:
    """Refuse the rows that this column marks as deleted, and return them."""
    is_deleted, is_unclear = _flags(column)
    is_deleted &= ~checks.refused
    checks.refuse(
        is_deleted, "deleted_row", header, "the row is marked deleted, and does not count"
    )
    why = '" does not say whether the row is deleted; it must be true, false, a time or empty'
    checks.refuse(is_unclear, "unknown_flag", header, f'{header} "', column, why)
    return is_deleted


def may_mark_rows(header: str) -> bool:
    """Whether an unread column with this header could call a row a refund, void or cancelled."""
    key = name_key(header)
    return bool(re.match(_KIND_HEADER, key) or not re.search(_FREE_TEXT_HEADER, key))


def is_flag(header: str) -> bool:
    """Whether a column with this header can mark rows without words, as `is_refund` does."""
    return bool(re.fullmatch(f"{_FLAG_HEADER}|{_APPROVAL_HEADER}", name_key(header)))


def _calling_cells(cells: pa.Array) -> Mask:
    """Find the cells that call their row a refund, void or cancelled."""
    is_calling = np.zeros(len(cells), bool)
    if not holds_text(cells):
        return is_calling
    text = compact_text(cells)
    if not pa.types.is_dictionary(text.type):
        data, offsets = text_bytes(text_or_empty(text))
        is_calling = np.diff(offsets) >= len("void")
        for place in _DIGITS_AT if len(data) else ():
            is_calling &= data.take(offsets[:-1] + place, mode="clip") - np.uint8(ord("0")) > 9
    else:
        is_calling = ~is_calling
    values, codes = factorize(text.filter(is_calling))
    is_calling[is_calling] = (matches(values, _CALLS) & ~matches(values, _DENIES)).take(codes)
    return is_calling


def are_refunds(marks: pa.Array) -> Mask:
    """Find the marks that call their row a refund, and not merely void."""
    return matches(text_or_empty(marks), f"(?i){_REFUND}")


def _marked_cells(header: str, cells: pa.Array) -> Mask:
    if re.fullmatch(_FLAG_HEADER, name_key(header)):
        return _flags(cells)[0]
    if re.fullmatch(_APPROVAL_HEADER, name_key(header)):
        return read_choices(text_or_empty(cells), TRUTH) == TRUTH["false"]
    return _calling_cells(cells)


def read_marks(unread: Mapping[str, Values], is_negative: Mask) -> Mapping[str, pa.Array]:
    """Find the rows that an unread column calls a refund, void or cancelled.

    Gives the column `mark`, as in `type says "refund"`, if there are any. A refund with a negative
    amount is as it should be, and so has none.
    """
    marks = []
    for name, column in unread.items():
        header, cells = name.removeprefix(OTHER), to_arrow(column)
        is_marked = _marked_cells(header, cells)
        if not is_marked.any():
            continue
        # The rest of such a cell is the user's own, and stays out of reports.
        words = pc.extract_regex(text_or_empty(cells.filter(is_marked)), _MARKING_WORD)
        words = pc.struct_field(words, 0)
        said = join_texts(f'{header} says "', words, '"')
        said = pc.if_else(words.is_valid(), said, f"{header} says so")
        mark = pc.replace_with_mask(pa.nulls(len(cells), pa.string()), is_marked, said)
        is_marked[is_marked] = ~(is_negative[is_marked] & are_refunds(said))
        marks.append(null_unless(mark, is_marked))
    return {"mark": pc.coalesce(*marks)} if marks else {}
