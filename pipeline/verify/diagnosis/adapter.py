"""Looks for a mistake in the adapter, the code that passes a case on to the program.

For each known mistake, the program is sent cases that are rewritten to make up for it. If they
then get the original cases' right answers, the program scores well and is handed the wrong thing.
"""

from itertools import compress

import numpy as np
import pandas as pd

from pipeline.verify.comparison import NO_WHOLE_NUMBER
from pipeline.verify.diagnosis.evidence import Outcomes, evenly_spaced
from pipeline.verify.diagnosis.experiment import Experiment
from pipeline.verify.fault_model import SEVERAL
from pipeline.verify.spec import Misreading

# How many wrongly answered cases are sent for each misreading, and how many right ones.
_SENT = 12


def find_misreading(sample: Outcomes, experiment: Experiment) -> Misreading | None:
    """The misreading whose compensation fixes most wrong answers, and spoils no right one."""
    misreadings, main = experiment.spec.misreadings, experiment.spec.job.main
    if not misreadings or not sample.has(main):
        return None
    answers, expected = sample.answers(main), sample.expected(main)
    was_right = answers == expected
    # A case that made the program crash or hang might do so again.
    was_wrong = ~was_right & (answers != NO_WHOLE_NUMBER)

    trials = []
    for group in (was_wrong, was_right):
        rows = evenly_spaced(np.flatnonzero(group), 4 * _SENT)
        originals = [sample.case(row) for row in rows]
        for number, misreading in enumerate(misreadings):
            sent = [
                (number, row, case)
                for row, case in zip(rows, map(misreading.compensate, originals), strict=True)
                if case is not None
            ]
            sent = list(compress(sent, experiment.allowed([case for _, _, case in sent])))
            trials += [sent[place] for place in evenly_spaced(np.arange(len(sent)), _SENT)]
    if not trials:
        return None

    tried = pd.DataFrame(trials, columns=["misreading", "row", "case"])
    tried["was_right"] = was_right[tried["row"]]
    tried["is_right"] = experiment.ask(list(tried["case"])).answers(main) == expected[tried["row"]]
    tried["is_spoilt"] = tried["was_right"] & ~tried["is_right"]
    tried["is_fixed"] = tried["is_right"].astype(float).mask(tried["was_right"])
    results = tried.groupby("misreading").agg(
        right=("is_right", "sum"), spoilt=("is_spoilt", "sum"), fixed=("is_fixed", "mean")
    )
    # An ignored board is shown on first plays, of which none may have been wrong.
    fixed = results["fixed"].fillna(1)
    fitting = fixed[(fixed > 0.5) & (results["spoilt"] == 0) & (results["right"] >= SEVERAL)]
    return None if fitting.empty else misreadings[int(fitting.idxmax())]
