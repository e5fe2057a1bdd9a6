"""What the command and the API both start from, before a game adds its own choices.

Each game has functions that take a `Setup` and those choices, check them, and give a `Plan`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from pipeline.columns.numbers import NumberFormat
from pipeline.engine.job import Job, Settings
from pipeline.engine.plan import Plan
from pipeline.engine.side_files import SideFiles
from pipeline.errors import ScorepipeError
from pipeline.option_names import DECIMAL, Option


@dataclass(frozen=True)
class Setup:
    """The choices that every job has, and the reader of its side files."""

    settings: Settings
    # The user's own header for any of the job's columns.
    headers: Mapping[str, str]
    files: SideFiles

    @classmethod
    def of(
        cls,
        headers: Mapping[str, str] | None = None,
        *,
        trim: bool = False,
        decimal: str | None = None,
        nulls: Sequence[str] = (),
    ) -> "Setup":
        """Check the user's choices, and build a setup from them."""
        if decimal not in (None, ".", ","):
            raise ScorepipeError(f'{DECIMAL} must be "." or ",", not "{decimal}".')
        settings = Settings(trim, NumberFormat(decimal))
        return cls(settings, headers or {}, SideFiles(nulls=tuple(nulls)))

    def plan(self, job: Job[Any], settings: Settings | None = None) -> Plan:
        """The plan of that job, with a game's own `settings` if it has any."""
        return Plan(job, settings or self.settings, self.headers)


def checked_whole_number(given: int, option: Option, largest: int) -> int:
    """The option's value, which must be a whole number from 0 to `largest`."""
    is_number = isinstance(given, Real) and not isinstance(given, bool)
    if not is_number or not 0 <= given <= largest or given != int(given):
        raise ScorepipeError(
            f"{option} must be a whole number from 0 to {largest:,}, not {given!r}."
        )
    return int(given)
