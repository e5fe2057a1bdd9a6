"""The one exception that means "this cannot run"."""


class ScorepipeError(ValueError):
    """A fault in the files or options, worded for the user. A bad row is a result, never this."""


def reason(error: BaseException) -> str:
    """The cause of a library's or the system's error, on one line."""
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return " ".join(text.split())[:300]
