"""The exceptions that mean "this cannot run" and "do not use this result unseen"."""

from typing import Any


class ScorepipeError(ValueError):
    """A fault in the files or options, worded for the user. A bad row is a result, never this."""


class CheckFailed(ScorepipeError):
    """A run finished, but passed a limit such as `max_down`. Its `result` is what it would give."""

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result


class MissingColumns(ScorepipeError):
    """A table lacks a column that the job needs."""


class ListOfPlayers(MissingColumns):
    """A table only says who the players are. In a folder, it is passed over."""


class NoTable(ScorepipeError):
    """A file is no table, or has none of the job's columns. In a folder, it is passed over."""


class MayBeDone(ScorepipeError):
    """A last step failed in a way that leaves open whether it was done. Its records must stay."""


def reason(error: BaseException) -> str:
    """The cause of a library's or the system's error, on one line."""
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return " ".join(text.split())[:300]
