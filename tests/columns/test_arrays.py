"""The shortcuts that only large or odd arrays take."""

import random

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.columns.arrays import expand_runs, offsets_of, segment_sums
from pipeline.columns.keys import shared_ids


@given(
    runs=st.lists(st.lists(st.sampled_from([0, 1, 31, 31, 31, 32, 255]), max_size=20), max_size=8),
    cap=st.sampled_from([31, 255]),
)
def test_sums_and_runs(runs, cap):
    runs = [[min(value, cap) for value in run] for run in runs]
    lengths = np.array(list(map(len, runs)), np.int64)
    flat = np.array([value for run in runs for value in run], np.uint8)
    assert segment_sums(flat, offsets_of(lengths)).tolist() == list(map(sum, runs))
    items = [
        (owner, 100 * owner + place) for owner, run in enumerate(runs) for place in range(len(run))
    ]
    assert list(zip(*expand_runs(100 * np.arange(len(runs)), lengths), strict=True)) == items


@pytest.mark.parametrize("repeats", [0, 500, 400_000])
def test_keys_are_numbered_in_order_of_first_appearance(repeats):
    rng = random.Random(repeats)
    # The long ones differ only in the middle, where a fingerprint does not look.
    twins = [f"the same head {n} the same tail" for n in range(300 if repeats else 0)]
    keys = ["", *map(str, range(600_000))]
    keys[300_000:300_000] = twins + rng.choices(keys + twins, k=repeats)
    names, ids = shared_ids(
        [pa.array(keys[start : start + 70_000]) for start in range(0, len(keys), 70_000)]
    )
    assert names.to_pylist() == list(dict.fromkeys(keys))
    assert names.take(ids).to_pylist() == keys
