"""A made-up scorer that keeps to the formula, whatever the curve."""

from math import isqrt


def level(total_points: int) -> int:
    return isqrt(total_points) // 10
