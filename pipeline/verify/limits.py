"""The cases that a program cannot be asked, because it lacks a column or takes only short words."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Mask
from pipeline.columns.text import matches, text_or_empty
from pipeline.errors import ScorepipeError
from pipeline.verify.answerers import Answerer
from pipeline.verify.subject import Subject
from pipeline.wording import listed


@dataclass(frozen=True)
class Limits:
    # For each column that the program lacks, a pattern for the values that need no reading.
    without: tuple[tuple[str, str], ...] = ()
    max_length: int | None = None

    @classmethod
    def of(
        cls,
        subject: Subject,
        without: list[str],
        max_length: int | None,
        answerer: Answerer | None = None,
    ) -> "Limits":
        """From the user's options, and the columns that the program turns out to take."""
        job, optional = subject.job, subject.unneeded
        if unknown := [name for name in without if name not in optional]:
            choices = f"It can be {listed(optional)}" if optional else "Every column is needed"
            raise ScorepipeError(f"--without {listed(unknown)} does not fit {job.name}. {choices}.")
        if max_length is not None and "word" not in job.rule_columns:
            raise ScorepipeError(f"--max-length bounds words, and {job.name} has none.")
        taken = answerer.columns_taken() if answerer else job.rule_columns
        lacking = (name for name in optional if name in without or name not in taken)
        return cls(tuple((name, optional[name]) for name in lacking), max_length)

    def allow(self, cases: Mapping[str, pa.Array], size: int) -> Mask:
        """The cases that the program can be asked."""
        allowed = np.ones(size, bool)
        for name, pattern in self.without:
            if name in cases:
                allowed &= matches(text_or_empty(cases[name]), rf"(?i)^\s*({pattern})\s*$")
        if self.max_length is not None and "word" in cases:
            allowed &= pc.utf8_length(text_or_empty(cases["word"])).to_numpy() <= self.max_length
        return allowed

    def notices(self) -> list[str]:
        """What went untested."""
        untested = [f"cases that need {listed(dict(self.without))}"] if self.without else []
        if self.max_length is not None:
            untested.append(f"words of more than {self.max_length:,} letters")
        return [f"These went untested: {', and '.join(untested)}."] if untested else []
