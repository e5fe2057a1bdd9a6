"""A made-up board scorer that gives a point for each tile and each earlier move."""

import json


def score(tiles: str, moves: str) -> int:
    return len(json.loads(tiles)) + len(json.loads(moves or "[]"))
