"""Makes the suite of test cases for a job: its edge cases first, then seeded random ones.

A table of cases has `case_id`, which counts from 1, and the job's rule columns. Those are text,
since some cases are bad on purpose. `Limits` leaves out the cases that a program cannot be asked.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Mask, Values
from pipeline.columns.text import as_text, matches, text_or_empty
from pipeline.engine.inputs import Input
from pipeline.errors import ScorepipeError
from pipeline.tables.batch import BATCH_ROWS, Batch
from pipeline.verify.baselines import Baseline
from pipeline.verify.option_names import MAX_LENGTH, ROWS, SEED, SUITE, VALID_ONLY, WITHOUT
from pipeline.verify.programs.answerers import Answerer
from pipeline.verify.spec import CASE_ID, VerifySpec
from pipeline.wording import counted, in_words, listed

DEFAULT_ROWS = 1000


@dataclass(frozen=True)
class Limits:
    """What the program cannot do, such as take a word multiplier or a long word."""

    # For each column or feature that the program lacks, the regexes that a case must match so as
    # not to need it, by column.
    without: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    max_length: int | None = None
    # A function's parameters that get no column, and the columns that it was found to lack.
    unfilled: Sequence[str] = ()
    untaken: Sequence[str] = ()

    @classmethod
    def of(
        cls,
        spec: VerifySpec,
        without: list[str],
        max_length: int | None,
        answerer: Answerer | None = None,
    ) -> "Limits":
        """From the user's options, and the columns that the program turns out to take."""
        job = spec.job
        optional = {**spec.unneeded_columns, **spec.features}
        if unknown := [name for name in without if name not in optional]:
            choices = f"It can be {listed(optional)}" if optional else "Every column is needed"
            raise ScorepipeError(f"{WITHOUT} {listed(unknown)} does not fit {job.name}. {choices}.")
        if max_length is not None and "word" not in job.rule_columns:
            raise ScorepipeError(f"{MAX_LENGTH} bounds words, and {job.name} has none.")
        taken = answerer.columns_taken() if answerer else job.rule_columns
        if spec.strict_column and spec.strict_column not in taken:
            raise ScorepipeError(
                f"{SUITE.set_to('strict')} is for programs that take {spec.strict_column}, since "
                "no other column can describe its cases."
            )
        replaced = [spec.alternatives[name] for name in taken if name in spec.alternatives]
        # A feature is not a column, so only the user can say that the program lacks it.
        supported = {*taken, *replaced, *spec.features}
        lacking = [name for name in optional if name in without or name not in supported]
        unfilled = answerer.unfilled_parameters() if answerer else ()
        untaken = [name for name in lacking if name not in without]
        return cls({name: optional[name] for name in lacking}, max_length, unfilled, untaken)

    def refuse_if_unfilled(self, cases: Mapping[str, pa.Array]) -> None:
        """Stop if some of these cases go untested, though a parameter may be meant for them."""
        size = len(next(iter(cases.values())))
        untested = [
            name
            for name in (self.untaken if self.unfilled else ())
            if not Limits({name: self.without[name]}).allow(cases, size).all()
        ]
        if untested:
            raise ScorepipeError(
                f"The function's {listed(self.unfilled)} would get no column, and "
                f"{listed(untested)} would go untested. Name each parameter after its column. "
                f"If the function has no use for a column, pass {WITHOUT.set_to(untested[0])}"
                f"{', and likewise for the others' * (len(untested) > 1)}."
            )

    @property
    def coverage(self) -> str:
        """Words to follow "cases", on what they are limited to."""
        limits = [f"no {name}" for name in self.without]
        if self.max_length is not None:
            limits.append(f"at most {counted(self.max_length, 'letter')}")
        return f" with {in_words(limits)}" if limits else ""

    def allow(self, cases: Mapping[str, pa.Array], size: int) -> Mask:
        """The cases that the program can be asked."""
        allowed = np.ones(size, bool)
        for patterns in self.without.values():
            for name, pattern in patterns.items():
                if name in cases:
                    allowed &= matches(text_or_empty(cases[name]), rf"(?i)^\s*({pattern})\s*$")
        if self.max_length is not None and "word" in cases:
            allowed &= pc.utf8_length(text_or_empty(cases["word"])).to_numpy() <= self.max_length
        return allowed

    def notices(self, others: Sequence[str] = ()) -> list[str]:
        """What went untested, with any `others`."""
        untested = []
        if self.without:
            untested.append(f"cases that need {listed(self.without)}")
        if self.max_length is not None:
            untested.append(f"words of more than {self.max_length:,} letters")
        untested += others
        return [f"These went untested: {'; '.join(untested)}."] if untested else []


def kept_cases(
    spec: VerifySpec, draft: Sequence[Values], limits: Limits, *, valid_only: bool
) -> dict[str, pa.Array]:
    """Name the rule columns of some cases, as text, and leave out those that cannot be asked."""
    columns = dict(zip(spec.job.rule_columns, map(as_text, draft), strict=True))
    is_kept = limits.allow(columns, len(draft[0]))
    if valid_only:
        is_kept &= spec.job.run_columns(columns, spec.settings).good
    return {name: column.filter(is_kept) for name, column in columns.items()}


@dataclass(frozen=True)
class Suite:
    spec: VerifySpec
    rows: int = DEFAULT_ROWS
    seed: int = 0
    valid_only: bool = False
    limits: Limits = field(default_factory=Limits)
    baseline: Baseline | None = None

    def __post_init__(self) -> None:
        for option, number in ((ROWS, self.rows), (SEED, self.seed)):
            if number < 0:
                raise ScorepipeError(f"{option} must be 0 or more, not {number}.")
        if self.valid_only and self.spec.strict_column:
            raise ScorepipeError(
                f"{SUITE.set_to('strict')} adds invalid cases, which {VALID_ONLY} leaves out. "
                "Choose one."
            )

    @property
    def is_classic(self) -> bool:
        """Whether its baseline was made from other cases: those of the classic suite."""
        return bool(self.baseline and self.baseline.is_classic)

    @property
    def options(self) -> dict[str, int]:
        """The options that choose its cases, for a baseline to keep."""
        return {"rows": self.rows, "seed": self.seed, "valid_only": self.valid_only}

    def _refuse_unseen_cases(self) -> None:
        """On cases that a baseline never saw, its old faults would pass for new ones."""
        if not self.baseline or not self.baseline.entries:
            return
        saved = self.options | dict(self.baseline.options)
        ways = []
        if saved["rows"] < self.rows:
            ways.append(f"with {ROWS.set_to(saved['rows'])}")
        if saved["seed"] != self.seed:
            ways.append(f"with {SEED.set_to(saved['seed'])}")
        if saved["valid_only"] != self.valid_only:
            ways.append(f"{'without' if self.valid_only else 'with'} {VALID_ONLY.set_to(True)}")
        if ways:
            raise ScorepipeError(
                f"The baseline was saved {in_words(ways)}, so it has not seen this run's cases. "
                "Run as it was saved, or save it again with this run's options."
            )

    def untried(self) -> list[str]:
        """Phrases for what a pass on this suite says nothing about, besides its `limits`."""
        untried = list(self.spec.untried())
        if self.valid_only:
            untried.append(f"invalid cases, which {VALID_ONLY} leaves out")
        if self.rows < DEFAULT_ROWS:
            untried.append(f"the rest of the usual {DEFAULT_ROWS:,} cases")
        return untried

    def _drafts(self) -> Iterator[Sequence[Values]]:
        """Yield the rule columns of the edge cases, and then of random ones without end."""
        yield self.spec.edge_columns
        random = np.random.default_rng(self.seed)
        # The sizes are fixed, so that a longer suite starts with every shorter one.
        size = 1 << 10
        while True:
            yield self.spec.random_cases(random, size)
            size = min(4 * size, BATCH_ROWS)

    def batches(self) -> Iterator[Batch]:
        """Yield tables of cases, until there are `rows` cases or the limits allow no more."""
        done, rows = 0, self.rows
        drafts = self._drafts()
        self.limits.refuse_if_unfilled(
            kept_cases(self.spec, self.spec.edge_columns, Limits(), valid_only=False)
        )
        if self.baseline and self.baseline.is_classic and self.baseline.entries:
            # Only its own cases can show what it knows.
            drafts = chain([self.baseline.recorded_cases()], drafts)
            rows += len(self.baseline.entries)
        for number, draft in enumerate(drafts):
            columns = kept_cases(self.spec, draft, self.limits, valid_only=self.valid_only)
            columns = {name: column.slice(0, rows - done) for name, column in columns.items()}
            size = len(columns[self.spec.job.rule_columns[0]])
            # The first two may be designed ones, of which the limits can leave none.
            if number > 1 and not size:
                return
            ids = range(done + 1, done + size + 1)
            columns = {CASE_ID: pa.array(np.arange(ids.start, ids.stop)), **columns}
            yield Batch(pa.table(columns), columns, lines=ids)
            done += size
            if done >= rows:
                return

    def tables(self) -> Iterator[pa.Table]:
        """Yield tables of cases, adding `expected_<result>` and `expected_error_code`."""
        for batch in self.batches():
            scored = self.spec.job.run(batch, self.spec.settings)
            expected = {
                f"expected_{name}": scored.results[name] for name in (*scored.adds, "error_code")
            }
            yield pa.table({**batch.columns, **expected})

    def as_input(self) -> Input:
        """The cases as a run's input."""
        self._refuse_unseen_cases()
        # An input is made of functions that each load a batch. These return a shallow copy.
        return Input(partial(replace, batch) for batch in self.batches())


def chosen_suite(spec: VerifySpec, name: str | None) -> VerifySpec:
    """The suite of that name."""
    if name is None or (name == "games" and spec.strict):
        return spec
    if name == "strict" and spec.strict:
        return spec.strict
    raise ScorepipeError(f'The suite "{name}" is unknown. Only board has two: games and strict.')
