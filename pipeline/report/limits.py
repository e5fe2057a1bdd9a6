"""The limits that a user sets on a figure of the summary."""

import re
from collections.abc import Callable
from fractions import Fraction

from pipeline.columns.notation import text_in_ascii
from pipeline.errors import ScorepipeError


def limit_of(option: object, limit: str) -> Callable[[int], Fraction | int]:
    """An option's N or N%, as a function from how many there are to how many are allowed."""
    limit = text_in_ascii(limit)
    if re.fullmatch(r"[0-9]{1,30}", limit):
        return lambda count: int(limit)
    if re.fullmatch(r"[0-9]{0,3}\.?[0-9]{1,20}%", limit) and Fraction(limit[:-1]) <= 100:
        return lambda count: count * Fraction(limit[:-1]) / 100
    raise ScorepipeError(f'{option} "{limit}" must be a count such as 10, or a share such as 0.5%.')
