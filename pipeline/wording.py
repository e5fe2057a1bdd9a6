"""Small helpers for text that people read."""

import re
from collections.abc import Iterable

# Controls, and the marks that reorder the text around them.
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def visible(text: str) -> str:
    """Spell out the characters that a terminal or a page would obey instead of showing."""
    return _INVISIBLE.sub(lambda found: ascii(found.group())[1:-1], text)


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def was(count: int) -> str:
    return "was" if count == 1 else "were"


def listed(names: Iterable[str], most: int = 20) -> str:
    shown = [f'"{clipped(name, 40)}"' for name in names]
    return ", ".join(shown[:most]) + (
        f" and {len(shown) - most:,} more" if len(shown) > most else ""
    )
