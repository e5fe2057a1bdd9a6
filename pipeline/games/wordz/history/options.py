"""The options that say how to read a history, and what to write of it."""

from dataclasses import dataclass
from typing import Annotated

from pipeline.commands.options import option, path_option

_PANEL = "Database exports"


@dataclass(frozen=True)
class HistoryOptions:
    order_by: Annotated[
        str | None,
        option(
            _PANEL,
            "--order-by",
            metavar="COLUMN",
            help="Take each player's rows in this order: a number, a date or a time.",
        ),
    ] = None
    changes: Annotated[
        str | None,
        path_option(
            "--changes",
            help="One row for each player whose stored level must change.",
            panel=_PANEL,
        ),
    ] = None
    level_ups: Annotated[
        str | None,
        path_option("--level-ups", help="One row for each time that a level rose.", panel=_PANEL),
    ] = None

    def tables(self) -> dict[str, str | None]:
        """The outputs among these options, by name."""
        return {"changes": self.changes, "level-ups": self.level_ups}

    def history(self, session: str | None = None, corrections: bool = False) -> "History | None":
        """What was asked for, or None if nothing was."""
        history = History(self.order_by, session, corrections, self.level_ups is not None)
        return history if history != History() or self.changes is not None else None


Session = Annotated[
    str | None,
    option(
        _PANEL,
        "--session",
        metavar="COLUMN",
        help="Names a session within its player, so that a repeat counts once.",
    ),
]
Corrections = Annotated[
    bool, option(_PANEL, "--corrections", help="Points may be negative, and totals may go down.")
]


@dataclass(frozen=True)
class History:
    # The headers of these two columns.
    order_by: str | None = None
    session: str | None = None
    corrections: bool = False
    lists_level_ups: bool = False

    @property
    def headers(self) -> dict[str, str]:
        """The user's headers, by the job's names for those columns."""
        named = {"order": self.order_by, "session": self.session}
        return {name: header for name, header in named.items() if header is not None}
