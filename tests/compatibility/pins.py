"""Edits that turn what a release wrote into what is right.

A place is a list of steps into a file's contents. A step is a key, a position in a list, or a dict
of cells that picks the one row that has them.
"""

from dataclasses import dataclass


def _step(within, step):
    if not isinstance(step, dict):
        return step
    rows = [number for number, row in enumerate(within) if step.items() <= row.items()]
    assert len(rows) == 1, f"{len(rows)} rows have {step}"
    return rows[0]


def _find(contents, place):
    """The list or dict that holds the place, and its key there."""
    for step in place[:-1]:
        contents = contents[_step(contents, step)]
    return contents, _step(contents, place[-1])


@dataclass
class Change:
    """A cell or a key has another value."""

    place: list
    was: object
    now: object

    def apply(self, contents):
        within, key = _find(contents, self.place)
        assert within[key] == self.was != self.now, self
        within[key] = self.now


@dataclass
class Add:
    """A row appears at this position, or a key appears."""

    place: list
    now: object

    def apply(self, contents):
        within, key = _find(contents, self.place)
        if isinstance(within, list):
            assert 0 <= key <= len(within), self
            within.insert(key, self.now)
        else:
            assert key not in within, self
            within[key] = self.now


@dataclass
class Drop:
    """A row is gone, or a key, such as the count of an error that no longer occurs."""

    place: list

    def apply(self, contents):
        within, key = _find(contents, self.place)
        if isinstance(within, list):
            del within[key]
        else:
            assert key in within, self
            within[key] = ABSENT


# Today's results may have more keys than a release's, so a dropped one is marked.
ABSENT = object()


@dataclass
class Correction:
    """One reason, and its edits to each file, which is named by its release and its path in
    `written/`.
    """

    reason: str
    edits: dict[str, list[Change | Add | Drop]]
