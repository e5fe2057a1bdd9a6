"""The mistakes of arithmetic that several results share."""

import numpy as np

from pipeline.columns.arrays import Ints
from pipeline.verify.fault_model import Mistake

OVERFLOW = "Your program overflows 32 bits"


def rounded(values: Ints, way: str | None) -> Ints:
    """Floats as whole numbers, rounded in that way, or else down."""
    if way == "half up":
        values = np.floor(values + 0.5)
    elif way == "half even":
        values = np.rint(values)
    elif way == "up":
        values = np.ceil(values)
    return np.floor(values).astype(np.int64)


def roundings(what: str) -> list[Mistake]:
    """The wrong ways to round the `bonus` or the `level`."""
    ways = {
        "half up": "to the nearest whole number",
        "half even": "to the nearest whole number",
        "up": "up",
    }
    return [
        Mistake(
            "round",
            way,
            f"{what}_rounded",
            f"Your program rounds the {what} {how}; it is rounded down",
        )
        for way, how in ways.items()
    ]
