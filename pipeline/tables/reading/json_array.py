"""A JSON array, turned into one line for each element."""

import json
import re
from collections.abc import Iterator

from pipeline.errors import ScorepipeError
from pipeline.tables import limits

_SPACE = re.compile(r"[ \t\r\n]*")
_SCANNER = json.JSONDecoder(parse_int=str, parse_float=str)


def array_lines(name: str, chunks: Iterator[bytes]) -> bytes:
    """The elements as JSON Lines, each with its own text."""
    content = bytearray()
    for chunk in chunks:
        content += chunk
        if len(content) > limits.JSON_ARRAY_BYTES:
            raise ScorepipeError(
                f"{name} is a JSON array of more than the limit of "
                f"{limits.JSON_ARRAY_BYTES >> 20} MiB. "
                "Save it as JSON Lines."
            )
    # Latin-1 keeps every byte, so that a bad one refuses only its own row.
    text = content.decode("latin-1")
    try:
        return "".join(_elements(text)).encode("latin-1")
    except json.JSONDecodeError as error:
        raise ScorepipeError(
            f"{name}, line {error.lineno:,}: the JSON array is broken ({error.msg})."
        ) from error
    except RecursionError as error:
        raise ScorepipeError(
            f"{name}: the JSON is nested deeper than the limit of {limits.JSON_NESTING}."
        ) from error


def _after_space(text: str, place: int) -> int:
    space = _SPACE.match(text, place)
    return space.end() if space else place


def _elements(text: str) -> Iterator[str]:
    place = _after_space(text, text.index("[") + 1)
    while not text.startswith("]", place):
        end = _SCANNER.raw_decode(text, place)[1]
        yield text[place:end].replace("\n", " ").replace("\r", " ") + "\n"
        place = _after_space(text, end)
        if text.startswith(",", place):
            place = _after_space(text, place + 1)
        elif not text.startswith("]", place):
            raise json.JSONDecodeError("Expecting , or ]", text, place)
    if (rest := _after_space(text, place + 1)) < len(text):
        raise json.JSONDecodeError("Extra data", text, rest)
