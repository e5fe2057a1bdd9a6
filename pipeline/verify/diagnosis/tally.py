"""The diagnosis in the summary: a theory is fitted to a sample, then checked against every row that differs."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

from pipeline.batch import Scored
from pipeline.columns.arrays import frame_of
from pipeline.games.job import Job, Options
from pipeline.run.engine import available_cores, in_order
from pipeline.summary.model import Figure, Findings, Section
from pipeline.verify.comparison import Compared
from pipeline.verify.diagnosis.catan import PipsModel, RedCountModel, RedModel
from pipeline.verify.diagnosis.evidence import Evidence
from pipeline.verify.diagnosis.explanations import Cause, Explanation, explain
from pipeline.verify.diagnosis.model import Mistake, Model
from pipeline.verify.diagnosis.scrabble import ScrabbleModel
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


@dataclass(frozen=True)
class Diagnoses:
    job: Job
    options: Options

    @property
    def _models(self) -> tuple[type[Model], ...]:
        return _MODELS.get(self.job.name, ())

    def measure(self, scored: Scored) -> Evidence:
        assert isinstance(scored, Compared)
        return Evidence.of(scored, self.job, self.options, [self.job.main, *(kind.column for kind in self._models)])

    def merge(self, earlier: Evidence, later: Evidence) -> Evidence:
        earlier.add(later)
        return earlier

    def report(self, state: Evidence) -> Findings:
        state.spool_newest()
        sample = state.sample()
        fitting = [kind for kind in self._models if len(sample) and sample.has(kind.column)]
        models = {kind: kind(frame_of(sample.cases), self.options) for kind in fitting}
        theories = {kind: find_theory(model, sample.answers(kind.column)) for kind, model in models.items()}

        spooled = map(state.spool.get, range(len(state.spool)))
        checks = (partial(explain, rows, theories, self.job, self.options) for rows in spooled)
        explained, found = 0, dict[Cause, Explanation]()
        for count, explanations in in_order(checks, available_cores()):
            explained += count
            found |= {cause: found[cause] + more if cause in found else more for cause, more in explanations.items()}

        rows = []
        for cause, explanation in found.items():
            if isinstance(cause, str):
                named = _accepted(cause, explanation.rows, state.refusals)
            elif isinstance(cause[1], Mistake):
                named = {"kind": cause[1].kind, "message": cause[1].message}
            else:
                named = models[cause[0]].wrong_value(cause[1], theories[cause[0]].wrong_values[cause[1]])
            rows.append({**named, "explains": explanation.rows, "example": explanation.example})
        return _findings(sorted(rows, key=lambda row: (-row["explains"], row["message"])), state.differences, explained)


def _accepted(code: str, rows: int, refusals: Counter[str]) -> dict[str, Any]:
    kind, what = _ACCEPTED.get(code, ("bad_input_accepted", f"input that the rules refuse as {code}"))
    share = "" if rows == refusals[code] else f" ({rows:,} of {refusals[code]:,} such cases)"
    return {"kind": kind, "message": f"Your program accepts {what}{share}", "error_code": code}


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
