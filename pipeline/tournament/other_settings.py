"""Tries the other settings on recorded scores that differ from ours, before they are called wrong.

`fits` is the one test. `game_records/other_settings.py` applies it to each game's tile set, which
the game's many plays settle. Any other setting is only named, since the director must choose it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from pipeline.columns.frames import to_frame
from pipeline.games.tiles.built_in import ENGLISH, TILE_SETS
from pipeline.report.aggregate import Aggregate
from pipeline.report.model import Findings
from pipeline.tables.batch import Scored
from pipeline.tournament.doubts import Doubt, DoubtKind
from pipeline.wording import counted, in_words

OTHER_TILE_SETS = {
    name: own for name, own in TILE_SETS.items() if not name.startswith(ENGLISH.name)
}
# A setting holds for the whole run, so its first rows tell as much as all would.
MOST_ROWS_TRIED = 2000
# A setting is named if it leaves no more than one in so many of the differences.
_TIMES_BETTER = 2
# People do not miscount so many plays, nor such a share of them.
_MOST_MISTAKES, _MOST_SHARE_OF_MISTAKES = 4, 1 / 3


class Setting(NamedTuple):
    """Another way to score."""

    # As in "counting letters from 1".
    name: str
    # The option that chooses it.
    option: str
    # What the job's scorer is to change.
    changes: Mapping[str, Any]
    # True if a common mistake looks the same, so that it must explain most of all the differences.
    looks_like_mistake: bool = False


class Trial(NamedTuple):
    """Some rows' recorded scores, and the means to score those rows again."""

    recorded: pd.Series
    settings: Sequence[Setting]
    # Gives each row's score with these changes, or NA for a row that is then refused.
    scores_under: Callable[[Mapping[str, Any]], pd.Series]


class Fit(NamedTuple):
    """The settings that fit the recorded scores, and how many of those differ."""

    settings: list[Setting]
    differences: int
    unexplained: int


def fits(wrong_before: Any, wrong_after: Any, times_better: int) -> Any:
    """Whether a setting leaves so few of the differences. It takes counts, or arrays of them."""
    return (wrong_before > 0) & (wrong_after * times_better <= wrong_before)


def best_fit(trial: Trial) -> Fit:
    """Take the setting that explains most differences, and then any that explains the rest."""

    def is_wrong(scores: pd.Series) -> pd.Series:
        return scores.ne(trial.recorded).fillna(True) & trial.recorded.notna()

    chosen: list[Setting] = []
    changes: dict[str, Any] = {}
    scores = trial.scores_under(changes)
    differences = int(is_wrong(scores).sum())
    while is_wrong(scores).any():
        fitting = []
        for setting in (own for own in trial.settings if changes.keys().isdisjoint(own.changes)):
            others = trial.scores_under({**changes, **setting.changes})
            is_changed = others.ne(scores).fillna(others.isna() != scores.isna())
            is_evidence = is_changed | setting.looks_like_mistake
            before, after = (is_wrong(own)[is_evidence].sum() for own in (scores, others))
            if fits(before, after, _TIMES_BETTER):
                fitting.append((setting, others))
        if not fitting:
            break
        setting, scores = min(fitting, key=lambda pair: is_wrong(pair[1]).sum())
        chosen.append(setting)
        changes |= setting.changes
    return Fit(chosen, differences, int(is_wrong(scores).sum()))


def judge(trial: Trial) -> tuple[Findings, list[Doubt]]:
    """Say in the headline which settings fit, and give the doubt that the standings then have."""
    compared = int(trial.recorded.notna().sum())
    if not compared:
        return Findings(), []
    fit = best_fit(trial)
    differences = counted(fit.differences, "difference")
    if len(trial.recorded) == MOST_ROWS_TRIED:
        differences += f" in the first {MOST_ROWS_TRIED:,} rows"
    if fit.settings:
        names = in_words([setting.name for setting in fit.settings])
        options = " ".join(setting.option for setting in fit.settings)
        lead = f"{names} would explain {fit.differences - fit.unexplained:,} of {differences}"
        lead += f": pass {options}"
        advice = "If the entries are wrong after all, accept this doubt."
    elif fit.differences > max(_MOST_MISTAKES, compared * _MOST_SHARE_OF_MISTAKES):
        lead = f"{differences} in {compared:,} scores differ, too many to be chance mistakes"
        advice = (
            "Check that the input has every premium, blank and cross-word, and the right tiles. "
            "If it does, accept this doubt."
        )
    else:
        return Findings(), []
    sentence = f"{lead[:1].upper()}{lead[1:]}."
    facts = tuple(setting.name for setting in fit.settings)
    doubt = Doubt(DoubtKind.other_setting, "", f"{sentence} {advice}", None, None, "", None)
    return Findings(leads=[lead], warnings=[sentence]), [doubt._replace(facts=facts)]


@dataclass(frozen=True)
class TryingSettings:
    """Tries the other settings on the first rows, and then makes the standings."""

    # Gives a batch's first rows, with the columns that `trial` reads. None if nothing is recorded.
    first_rows: Callable[[Scored], pa.Table | None]
    trial: Callable[[pd.DataFrame], Trial]
    # Gives the aggregate of the standings, which are to have these doubts.
    standings: Callable[[Sequence[Doubt]], Aggregate[Any]]

    def measure(self, scored: Scored) -> list[Any]:
        has_records = "score_delta" in scored.adds
        compared = len(scored) - scored.results["score_delta"].null_count if has_records else 0
        return [self.first_rows(scored), self.standings(()).measure(scored), compared]

    def merge(self, earlier: list[Any], later: list[Any]) -> list[Any]:
        rows, of_standings, compared = earlier
        later_rows, of_later_standings, later_compared = later
        if rows is not None and len(rows) < MOST_ROWS_TRIED:
            rows = pa.concat_tables([rows, later_rows])[:MOST_ROWS_TRIED]
        of_standings = self.standings(()).merge(of_standings, of_later_standings)
        return [rows, of_standings, compared + later_compared]

    def report(self, state: list[Any]) -> Findings:
        rows, of_standings, compared = state
        findings, doubts = (Findings(), []) if rows is None else judge(self.trial(to_frame(rows)))
        if not compared:
            findings.remarks.append("no recorded score was compared")
        return findings + self.standings(doubts).report(of_standings)
