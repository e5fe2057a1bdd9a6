"""Things that may be true of a case, from which patterns are put together."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, Mask, factorize
from pipeline.columns.numbers import Marks, read_numbers
from pipeline.columns.text import text_or_empty
from pipeline.wording import clipped

# By how to say of several cases that they have the trait, and that they lack it (or nothing).
Traits = dict[tuple[str, str], Mask]

_MOST_THRESHOLDS = 40
_MOST_VALUES = 16


def at_least(phrase: str, counts: Ints) -> Traits:
    """Each threshold of a count, and its few values. `phrase` has a gap, as in "lay {} tiles"."""
    values = np.unique(counts)
    if len(values) > _MOST_THRESHOLDS:
        values = np.unique(np.quantile(counts, np.linspace(0, 1, _MOST_THRESHOLDS), method="lower"))
    traits = {
        (phrase.format(f"{value:,} or more"), phrase.format(f"fewer than {value:,}")): counts
        >= value
        for value in values[1:].tolist()
    }
    return traits | {
        (phrase.format(f"exactly {value:,}"), ""): counts == value
        for value in values[:_MOST_VALUES].tolist()
    }


def column_traits(cases: pd.DataFrame) -> Traits:
    """What can be said of any job's columns: a number's size, or one of a few values."""
    traits: Traits = {}
    for name, column in cases.items():
        numbers = read_numbers(column, Marks("."))
        values, codes = factorize(pc.utf8_lower(text_or_empty(column)))
        if numbers.readable.all():
            traits |= at_least(f"have {name} {{}}", numbers.values)
            traits[f"have an even {name}", f"have an odd {name}"] = numbers.values % 2 == 0
        elif len(values) <= _MOST_VALUES:
            for code, value in enumerate(values.to_pylist()):
                text = clipped(value, 40)
                traits[f'have {name} "{text}"', f'have another {name} than "{text}"'] = (
                    codes == code
                )
    return traits
