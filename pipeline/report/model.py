"""The summary of a run. Every rendering shows this and nothing else."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal

import pandas as pd
import pyarrow as pa

from pipeline.columns.frames import to_records
from pipeline.wording import Detail

# The longest lists that a summary holds: of rows picked out, and of players or groups.
MOST_EXAMPLES = 100
MOST_GROUPS = 500
_MOST_FIGURES_SHOWN = 5

Row = Mapping[str, Any]


class Key(int):
    """An id that is a whole number. It is shown as it is written, without thousands marks."""


@dataclass(frozen=True)
class Figure:
    key: str
    label: str
    value: int | float | None


class Priority(IntEnum):
    """Where a section stands. Sections of one priority keep the order of their aggregates."""

    DOUBT = 0
    CONCLUSION = 1
    ACTION = 2
    OVERVIEW = 3
    DETAIL = 4


@dataclass(frozen=True)
class Drawing:
    """A game's own picture of a section."""

    # The package whose `templates` hold `drawings.html`, with this macro, and `drawings.css`.
    package: str
    macro: str
    # Where it goes, relative to the section's table.
    place: Literal["instead", "above", "below", "last"] = "instead"
    # The heading of a drawing that comes last on the page.
    title: str = ""
    # Restyles one row's cells for a terminal. It is given the console, the row and the cells.
    restyle: Callable[[Any, Row, dict[str, Any]], None] | None = None


@dataclass(frozen=True)
class Section:
    """A list of rows. Rows may hold more than the `columns` shown, for JSON and for drawings."""

    key: str
    title: str
    columns: tuple[str, ...]
    rows: Sequence[Row]
    # How many rows there are in all, and where to find those left out.
    count: int = 0
    rest: str = ""
    # The column to draw as bars, labelled by the column before the first number.
    bars: str | None = None
    drawing: Drawing | None = None
    priority: Priority = Priority.DETAIL
    # The one table that a terminal shows by default. Without any, the first is shown.
    is_main: bool = False
    rows_on_terminal: int = 10
    rows_in_markdown: int = 25
    # People get one table for each value of these, such as each division.
    split_by: tuple[str, ...] = ()
    # In JSON, an object from the first column to the second.
    as_counts: bool = False
    # What people are shown in its place, where JSON has rows that they need not see.
    for_people: "Section | None" = None
    # The keys of other sections whose rows this one includes, and that people are then not shown.
    # It also speaks for them in the headline.
    includes: tuple[str, ...] = ()
    # What to do about the rows, under the table.
    advice: str = ""

    @classmethod
    def of(cls, key: str, title: str, frame: pd.DataFrame, most: int, **details: Any) -> "Section":
        """A section of the frame's first `most` rows."""
        return cls(
            key, title, tuple(frame.columns), to_records(frame.head(most)), len(frame), **details
        )

    @property
    def length(self) -> int:
        """How many rows there are, with those left out."""
        return max(self.count, len(self.rows))


@dataclass
class Findings:
    """What one aggregate has to say."""

    # Clauses for the headline: the run's outcome, which opens it; the doubts; and things to act on.
    leads: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    alerts: list[str] = field(default_factory=list)
    # Clauses that need no action, and those that are worth saying only when nothing does.
    remarks: list[str] = field(default_factory=list)
    all_clear: list[str] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    # Sentences on what was held back, which even --quiet prints, and of which the API warns.
    warnings: list[str] = field(default_factory=list)
    # Clauses that say why the run exits 1, whatever checks the user asked for.
    failures: list[str] = field(default_factory=list)
    # Whole tables, such as the players, made only if the user asks for them.
    tables: dict[str, Callable[[], pa.Table]] = field(default_factory=dict)
    documents: dict[str, Callable[[], str]] = field(default_factory=dict)
    # Those of them that have nothing in them, and must not replace what an earlier run wrote.
    empty: list[str] = field(default_factory=list)
    # Gives the findings that take the place of these, once their tables are written.
    then: "Callable[[], Findings] | None" = None

    def __add__(self, other: "Findings") -> "Findings":
        lists = {
            name: items + getattr(other, name)
            for name, items in vars(self).items()
            if isinstance(items, list)
        }
        return Findings(
            **lists, tables=self.tables | other.tables, documents=self.documents | other.documents
        )


@dataclass(frozen=True)
class Summary:
    job: str
    title: str
    headline: str
    needs_action: bool
    figures: tuple[Figure, ...]
    sections: tuple[Section, ...]
    notices: tuple[str, ...]
    # The keys of the figures for people, the most wanted first. None stands for all.
    key_figures: Sequence[str] | None = None
    warnings: tuple[str, ...] = ()
    failures: tuple[str, ...] = ()
    # The names of the documents that were written.
    documents: tuple[str, ...] = ()
    # How long the run took.
    seconds: float = field(default=0, compare=False)

    @property
    def shown_figures(self) -> list[Figure]:
        """The few figures that people are shown. JSON has them all."""
        known = {figure.key: figure for figure in self.figures if figure.value is not None}
        wanted = [known[key] for key in self.key_figures or known if key in known]
        return wanted[:_MOST_FIGURES_SHOWN]

    @property
    def shown_notices(self) -> list[str]:
        """The notices that people are shown, unless they ask for every detail."""
        return [notice for notice in self.notices if not isinstance(notice, Detail)]

    @property
    def shown_sections(self) -> list[Section]:
        """The sections as people are shown them."""
        included = _included(self.sections)
        own = [section for section in self.sections if section.key not in included]
        return [section.for_people or section for section in own]

    def figure(self, key: str) -> Any:
        """The value of the figure with this key, or None."""
        return next((figure.value for figure in self.figures if figure.key == key), None)

    def section(self, key: str) -> Section:
        """The section with this key."""
        return next(section for section in self.sections if section.key == key)


def _included(sections: Iterable[Section]) -> set[str]:
    return {key for section in sections for key in (section.for_people or section).includes}


def summarize(
    job: str,
    title: str,
    findings: Sequence[Findings],
    notices: Iterable[str] = (),
    key_figures: Sequence[str] | None = None,
) -> Summary:
    """Join the findings.

    The first holds the row counts: its figures lead, and its clauses close.
    """
    leading = [*findings[1:], findings[0]]
    alerts = [alert for found in leading for alert in found.doubts]
    sections = [section for found in leading for section in found.sections]
    if not _included(sections):
        alerts += [alert for found in leading for alert in found.alerts]
    opening = alerts or [clause for found in leading for clause in found.all_clear]
    leads = [lead for found in leading for lead in found.leads]
    remarks = [remark for found in leading for remark in found.remarks]
    headline = "; ".join(leads + opening + remarks)
    return Summary(
        job=job,
        title=title,
        headline=f"{headline[:1].upper()}{headline[1:]}.",
        needs_action=bool(alerts),
        key_figures=key_figures,
        warnings=tuple(warning for found in findings for warning in found.warnings),
        failures=tuple(failure for found in findings for failure in found.failures),
        documents=tuple(name for found in findings for name in found.documents),
        figures=tuple(figure for found in findings for figure in found.figures),
        sections=tuple(sorted(sections, key=lambda section: section.priority)),
        notices=tuple(
            dict.fromkeys([*notices, *(notice for found in findings for notice in found.notices)])
        ),
    )
