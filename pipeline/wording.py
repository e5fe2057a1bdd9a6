"""Small helpers for text that people read."""

import re
from collections.abc import Iterable, Sequence

# Controls, and the marks that reorder the text around them.
_INVISIBLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


class Detail(str):
    """A notice that asks for no attention. Only --verbose and the JSON report have it."""


def visible(text: str) -> str:
    """Spell out the characters that a terminal or a page would obey instead of showing."""
    return _INVISIBLE.sub(lambda found: ascii(found.group())[1:-1], text)


def may_hold_password(address: str) -> bool:
    """Whether it has `user:secret` or `password=`, even if it is mistyped otherwise.

    >>> [may_hold_password(own) for own in ("a://me:pw/db", "a://host:1/db", "logs/12:00@eu.csv")]
    [True, False, False]
    """
    forms = (r"^[^/]*:(?!//).*@", r"://.*:.*@", r"://[^/]*:\d*[^\d/?]", r"(pass\w*|pwd)\s*=")
    return bool(re.search("|".join(forms), address, re.I | re.S))


def clipped(text: str, most: int) -> str:
    """The text, cut to `most` characters with an ellipsis."""
    if len(text) <= most:
        return text
    return text[: most - 1] + "…"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """As in "1 row" and "2,000 rows"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def was(count: int) -> str:
    """The verb, "was" or "were", to follow that count."""
    return "was" if count == 1 else "were"


def listed(names: Iterable[str], most: int = 20) -> str:
    """The first names in quotes, and how many more there are."""
    shown = [f'"{clipped(name, 40)}"' for name in names]
    if len(shown) > most:
        return f"{', '.join(shown[:most])} and {len(shown) - most:,} more"
    return ", ".join(shown)


def in_words(items: Sequence[str], most: int = 8) -> str:
    """As in "Al, Bo and Cy", or past `most` items "Al, Bo and 3 more"."""
    if len(items) > most:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
