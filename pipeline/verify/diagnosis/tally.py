"""Keeps the rows that differ, fits a theory to a sample, and then checks it against every one of them."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.batch import Scored
from pipeline.columns.arrays import Ints, Mask, arrow, decoded, distinct, frame_of, integers_of, mask_of
from pipeline.columns.numbers import read_numbers
from pipeline.columns.text import as_text, compact_text, filled, joined, shortened
from pipeline.games.job import Job, Options
from pipeline.games.premium_spellings import spec_text
from pipeline.run.engine import available_cores, in_order
from pipeline.run.spool import Spool
from pipeline.summary.model import Figure, Findings, Section
from pipeline.verify.comparison import REFUSAL, Compared, Verdict, whole_answers
from pipeline.verify.diagnosis.catan import PipsModel, RedCountModel, RedModel
from pipeline.verify.diagnosis.model import Mistake, Model, Theory
from pipeline.verify.diagnosis.scrabble import FROM_ONE, ScrabbleModel
from pipeline.verify.diagnosis.search import find_theory
from pipeline.verify.diagnosis.wordz import LevelsModel, NextLevelModel, RoundsModel, WordsModel
from pipeline.wording import counted

_MODELS: dict[str, tuple[type[Model], ...]] = {
    "scrabble": (ScrabbleModel,),
    "wordz-words": (WordsModel,),
    "wordz-rounds": (RoundsModel,),
    "wordz-levels": (LevelsModel, NextLevelModel),
    "catan-tokens": (PipsModel, RedModel),
    "catan-corners": (PipsModel, RedCountModel),
}
_ACCEPTED = {
    "robber": ("robber_accepted", "7, which moves the robber and has no token"),
    "boolean_value": ("boolean_coerced", "a boolean as a number"),
    "missing_value": ("empty_coerced", "an empty value as a number"),
}
# How many right rows and how many wrong ones a theory is fitted to.
_SAMPLE = 1500
_BYTES_IN_MEMORY = 16 << 20


def _spread_over(rows: Ints, most: int) -> Ints:
    """The first rows, where the designed cases are, and then evenly spaced ones."""
    if len(rows) <= most:
        return rows
    return np.concatenate([rows[: most // 2], rows[np.linspace(most // 2, len(rows) - 1, most // 2).astype(np.intp)]])


@dataclass
class Evidence:
    """Tables of the case's columns, with `#`-prefixed ones for the outcome."""

    right: list[pa.Table]
    wrong: list[pa.Table]
    waiting: list[pa.Table]
    differences: int
    refusals: Counter[str]
    spool: Spool = field(default_factory=lambda: Spool(_BYTES_IN_MEMORY))


@dataclass
class Explanation:
    rows: int
    # Orders the examples: those with no other fault first, then by length, then by text.
    size: tuple[bool, int, str]
    example: dict[str, Any]


@dataclass(frozen=True)
class Diagnoses:
    job: Job
    options: Options

    def _rows(self, compared: Compared, rows: Ints) -> pa.Table:
        marks, columns = self.options.for_batch(compared.batch).marks, {}
        for column in self.job.reads:
            if column.name in self.job.rule_columns and column.name in compared.batch.columns:
                cells = (
                    as_text(spec_text(compared.batch.columns[column.name]).take(rows))
                    if column.kind == "text"
                    else None
                )
                if cells is None:
                    # Spelt plainly, so that the file's way of writing numbers no longer matters.
                    written = compared.batch.columns[column.name]
                    written = (written if pa.types.is_primitive(written.type) else compact_text(written)).take(rows)
                    numbers = read_numbers(written, marks)
                    cells = (
                        as_text(numbers.values)
                        if numbers.readable.all()
                        else pc.if_else(numbers.readable, as_text(numbers.values), as_text(written))
                    )
                columns[column.name] = cells
        columns |= {"#verdict": compared.verdicts[rows], "#code": as_text(compared.results["error_code"].take(rows))}
        for name, theirs in compared.actual.items():
            ours, theirs = compared.results[name], theirs.take(rows)
            if name == self.job.main or any(model.column == name for model in _MODELS.get(self.job.name, ())):
                answers = whole_answers(theirs, ours.type, compared.answers.marks)
                columns[f"#answer {name}"] = np.where(compared.declined[rows], REFUSAL, answers)
                columns[f"#expected {name}"], columns[f"#actual {name}"] = (decoded(ours.take(rows)), as_text(theirs))
        return pa.table(columns)

    def measure(self, scored: Scored) -> Evidence:
        assert isinstance(scored, Compared)
        verdicts = scored.verdicts
        right = _spread_over(np.flatnonzero(scored.good & (verdicts == Verdict.match)), _SAMPLE)
        failing = self._rows(scored, np.flatnonzero((verdicts > Verdict.match) & (verdicts < Verdict.missing)))
        wrong = failing.take(_spread_over(np.flatnonzero(mask_of(failing["#code"].is_null())), _SAMPLE))
        refusals: Counter[str] = Counter()
        for fault in scored.checks.faults:
            refusals[fault.code] += len(fault.rows)
        return Evidence([self._rows(scored, right)], [wrong], [failing], int(scored.differs.sum()), refusals)

    def merge(self, earlier: Evidence, later: Evidence) -> Evidence:
        for name in ("right", "wrong"):
            tables = getattr(earlier, name) + getattr(later, name)
            setattr(earlier, name, [_sample(tables)] if len(tables) > 16 else tables)
        for table in filter(len, earlier.waiting):
            earlier.spool.add(table, table.nbytes)
        return replace(
            earlier,
            waiting=later.waiting,
            differences=earlier.differences + later.differences,
            refusals=earlier.refusals + later.refusals,
        )

    def _model(self, kind: type[Model], table: pa.Table) -> Model:
        return kind(frame_of({name: arrow(table[name]) for name in table.column_names if name[0] != "#"}), self.options)

    def report(self, state: Evidence) -> Findings:
        for table in filter(len, state.waiting):
            state.spool.add(table, table.nbytes)
        sample = pa.concat_tables([wrong := _sample(state.wrong), _sample(state.right)])
        theories: dict[type[Model], tuple[Model, Theory]] = {}
        for kind in _MODELS.get(self.job.name, ()) if len(wrong) else ():
            if f"#answer {kind.column}" in sample.column_names:
                model = self._model(kind, sample)
                theories[kind] = model, find_theory(model, integers_of(sample[f"#answer {kind.column}"]))
        found: dict[Any, Explanation] = {}
        explained = 0
        checks = (partial(self._check, state.spool, number, theories) for number in range(len(state.spool)))
        for count, explanations in in_order(checks, available_cores()):
            explained += count
            for key, later in explanations.items():
                best = min(found.get(key, later), later, key=lambda explanation: explanation.size)
                found[key] = replace(best, rows=later.rows + (found[key].rows if key in found else 0))
        rows = [self._described(key, explanation, theories, state.refusals) for key, explanation in found.items()]
        return _findings(sorted(rows, key=lambda row: (-row["explains"], row["message"])), state.differences, explained)

    def _check(
        self, spool: Spool, number: int, theories: dict[type[Model], tuple[Model, Theory]]
    ) -> tuple[int, dict[Any, Explanation]]:
        """Re-score one table of differing rows under the theories."""
        table = spool.get(number)
        is_valid = mask_of(table["#code"].is_null())
        valid, accepted = table.filter(is_valid), table.filter(~is_valid)
        explained, found = np.zeros(len(valid), bool), dict[Any, Explanation]()
        for kind, (_, theory) in theories.items():
            if theory.faults and len(valid):
                answers = integers_of(valid[f"#answer {kind.column}"])
                predicted, mended = theory.predictions(self._model(kind, valid))
                reproduced = (predicted == answers) & (
                    answers != integers_of(valid[f"#expected {kind.column}"].cast(pa.int64()))
                )
                explained |= reproduced
                needed = {fault: reproduced & (otherwise != answers) for fault, otherwise in mended.items()}
                shared = np.sum(list(needed.values()), axis=0) > 1
                found |= {
                    (kind, fault): _smallest(valid, rows, shared, kind.column)
                    for fault, rows in needed.items()
                    if rows.any()
                }
        codes, ids = distinct(arrow(accepted["#code"]))
        pending = np.ones(len(accepted), bool)
        for key in [key for key in found if isinstance(key[1], Mistake) and key[1].kind == FROM_ONE and len(accepted)]:
            # Such a program also takes the position after the last letter.
            cases = {name: arrow(accepted[name]) for name in accepted.column_names if name[0] != "#"}
            shifted = self.job.run_columns(cases, replace(self.options, position_base=self.options.position_base + 1))
            pending &= ~shifted.good
            found[key].rows += int(shifted.good.sum())
        for place, code in enumerate(codes.to_pylist()):
            if (rows := pending & (ids == place)).any():
                found[None, code] = _smallest(accepted, rows, ~pending, self.job.main)
        return int(explained.sum()) + len(accepted), found

    def _described(
        self,
        key: Any,
        explanation: Explanation,
        theories: dict[type[Model], tuple[Model, Theory]],
        refusals: Counter[str],
    ) -> dict[str, Any]:
        kind, fault = key
        if kind is None:
            name, what = _ACCEPTED.get(fault, ("bad_input_accepted", f"input that the rules refuse as {fault}"))
            share = (
                ""
                if explanation.rows == refusals[fault]
                else f" ({explanation.rows:,} of {refusals[fault]:,} such cases)"
            )
            described = {"kind": name, "message": f"Your program accepts {what}{share}", "error_code": fault}
        elif isinstance(fault, Mistake):
            described = {"kind": fault.kind, "message": fault.message}
        else:
            model, theory = theories[kind]
            described = model.wrong_value(fault, theory.wrong_values[fault])
        return {**described, "explains": explanation.rows, "example": explanation.example}


def _sample(tables: list[pa.Table]) -> pa.Table:
    """Distinct rows, so that a case that repeats counts as evidence once."""
    table = pa.concat_tables(tables)
    names = [name for name in table.column_names if name[0] != "#" or name.startswith("#answer")]
    firsts = np.unique(
        distinct(arrow(joined(*(filled(table[name]) for name in names), separator="\x1f")))[1], return_index=True
    )[1]
    return table.take(_spread_over(firsts, _SAMPLE))


def _smallest(table: pa.Table, chosen: Mask, shared: Mask, result: str) -> Explanation:
    names = [name for name in table.column_names if name[0] != "#"]
    rows = np.flatnonzero(chosen & ~shared if (chosen & ~shared).any() else chosen)
    lengths = sum(integers_of(pc.utf8_length(table[name].take(rows))) for name in names)
    rows = rows[lengths == np.min(lengths)]
    texts = joined(*(table[name].take(rows) for name in names), separator=" ")
    place = pc.index(texts, pc.min(texts)).as_py()
    row = table.slice(rows[place], 1)
    example: dict[str, Any] = {name: shortened(row[name])[0].as_py() for name in names}
    values = row.to_pylist()[0]
    answer = values.get(f"#answer {result}")
    actual = (
        values.get(f"#actual {result}", "an answer")
        if values["#code"] or isinstance(values[f"#expected {result}"], bool)
        else answer
    )
    example["expected"] = "refused" if values["#code"] else values[f"#expected {result}"]
    example["actual"] = "refused" if answer == REFUSAL else actual
    return Explanation(
        int(chosen.sum()), (bool(shared[rows[place]]), int(np.min(lengths)), texts[place].as_py()), example
    )


def _findings(rows: list[dict[str, Any]], differences: int, explained: int) -> Findings:
    unexplained = differences - explained
    findings = Findings(
        figures=[Figure("explained", "Explained", explained), Figure("unexplained", "Unexplained", unexplained)],
        sections=[Section("diagnoses", "Diagnosis", ("message", "explains", "example"), rows, drawing="diagnoses")],
    )
    if rows:
        share = f"{explained:,}" if unexplained else "every difference"
        findings.remarks.append(f"{counted(len(rows), 'fault explains', 'faults explain')} {share}")
    if unexplained:
        findings.remarks.append(f"{counted(unexplained, 'difference is', 'differences are')} unexplained")
    return findings
