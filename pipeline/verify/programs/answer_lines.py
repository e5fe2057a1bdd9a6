"""Tells a program's answers from whatever else it prints, such as a banner or a debugging line."""

import csv
import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any

from pipeline.tables.reading.header_row import SEPARATORS
from pipeline.verify.spec import CASE_ID
from pipeline.wording import clipped, counted, visible

_NUMBER = re.compile(r"-?[0-9]+(\.0*)?")


def stray_notice(lines: Sequence[str]) -> str:
    """Say that these lines were not taken for answers."""
    first = clipped(visible(lines[0].strip()), 100)
    return (
        f"Skipped {counted(len(lines), 'line')} of the program's output as no answer, such as "
        f'"{first}". Print such lines on standard error.'
    )


def _is_answer(value: Any, results: Collection[str]) -> bool:
    """Whether it has a `case_id`, and is not merely a case that was printed back."""
    if not isinstance(value, dict) or CASE_ID not in value:
        return False
    return len(value) == 1 or any(name in value for name in (*results, "error"))


def split_printed(text: str) -> tuple[str, list[str]]:
    """Return the answer to one case, and the other lines that are not blank.

    The answer is the last line that is a number or JSON, or else the last line.
    """
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if len(lines) < 2 or _is_json(text):
        return text.strip(), []
    place = max((at for at, line in enumerate(lines) if _is_json(line)), default=len(lines) - 1)
    return lines[place], lines[:place] + lines[place + 1 :]


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def split_json_lines(
    lines: Sequence[str], results: Collection[str]
) -> tuple[list[dict[str, Any]], list[str]]:
    """Return the objects that are answers, and the other lines that are not blank."""
    answers, stray = [], []
    for line in filter(str.strip, lines):
        answer: Any = None
        with suppress(ValueError, RecursionError):
            answer = json.loads(line.removeprefix("\ufeff"))
        if _is_answer(answer, results):
            answers.append(answer)
        else:
            stray.append(line)
    return answers, stray


def split_csv_lines(
    lines: Sequence[str], keys: Collection[str], results: Collection[str]
) -> tuple[list[str], list[str]]:
    """Return the header with the rows that have a key, and the other lines that are not blank.

    A key is one of `keys`, or any whole number. Without a header, all lines count as rows.
    """
    header = _find_header(lines, results)
    if not header or any("\n" in key for key in keys):
        return list(lines), []
    start, separator, key_place = header
    records = list(_records(lines[start + 1 :], separator, key_place, keys))
    # A number alone is a refusal only if its case has no other answer. Else it is a printed score.
    answered = {key for _, key, is_alone in records if not is_alone}
    rows = [lines[start]]
    stray = list(lines[:start])
    for text, key, is_alone in records:
        is_printed_score = is_alone and (key in answered or key not in keys)
        if key is not None and not is_printed_score:
            rows.append(text)
        else:
            stray.append(text)
    return rows, list(filter(str.strip, stray))


def _cells(line: str, separator: str) -> list[str]:
    if '"' in line:
        with suppress(csv.Error):
            return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return line.split(separator)


def _find_header(lines: Sequence[str], results: Collection[str]) -> tuple[int, str, int] | None:
    """The first line that names the key and a result: its number, separator and key's place."""
    for number, line in enumerate(lines):
        for separator in SEPARATORS:
            names = [cell.strip("\ufeff\r\n ").lower() for cell in _cells(line, separator)]
            if CASE_ID in names and any(name in results for name in names):
                return number, separator, names.index(CASE_ID)
    return None


def _records(
    lines: Sequence[str], separator: str, key_place: int, keys: Collection[str]
) -> Iterator[tuple[str, str | None, bool]]:
    """Yield each record's text, its key or None, and whether it is only one cell."""
    remaining = iter(lines)
    for text in remaining:
        cells = _cells(text, separator)
        key = cells[key_place].strip() if key_place < len(cells) else ""
        if key not in keys and not _NUMBER.fullmatch(key):
            yield text, None, len(cells) == 1
            continue
        # A quoted cell, such as an error message, may run over several lines.
        record = text
        while f'{separator}"' in record and record.count('"') % 2 and (more := next(remaining, "")):
            record += more
        yield record, key, len(cells) == 1
