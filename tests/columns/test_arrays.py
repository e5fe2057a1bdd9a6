"""The shortcuts that only large or odd arrays take."""

import random

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.columns.arrays import expand_runs, offsets_of, segment_sums
from pipeline.columns.groups import Groups
from pipeline.columns.hashes import fingerprints, partition_numbers, possible_repeats
from pipeline.columns.keys import shared_ids
from pipeline.columns.partitions import PARTITIONS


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


@pytest.mark.parametrize("repeats", [0, 4000])
def test_keys_are_numbered_in_order_of_first_appearance(repeats):
    rng = random.Random(repeats)
    keys = ["", *map(str, range(6000))]
    keys[3000:3000] = rng.choices(keys, k=repeats)
    names, ids = shared_ids(
        [pa.array(keys[start : start + 700]) for start in range(0, len(keys), 700)]
    )
    assert names.to_pylist() == list(dict.fromkeys(keys))
    assert names.take(ids).to_pylist() == keys


@given(
    rows=st.lists(
        st.tuples(st.integers(0, 3), st.integers(0, 10**17), st.booleans()), min_size=1, max_size=20
    )
)
def test_groups_agree_with_plain_lists(rows):
    codes, values, chosen = map(np.array, zip(*rows, strict=True))
    groups = Groups(codes, 4).where(chosen)
    lists = [[value for code, value, kept in rows if kept and code == own] for own in range(4)]
    assert groups.size().tolist() == list(map(len, lists))
    assert groups.sum(values).tolist() == list(map(sum, lists))
    pairs = list(zip(groups.codes, values & 0xFFFFFFFF, strict=True))
    assert groups.shared(values).tolist() == [pairs.count(pair) > 1 for pair in pairs]
    values = pd.Series(values)
    assert groups.max(values).tolist() == [max(own, default=pd.NA) for own in lists]
    assert groups.first(values).tolist() == [own[0] if own else pd.NA for own in lists]
    assert groups.last(values).tolist() == [own[-1] if own else pd.NA for own in lists]


@given(keys=st.lists(st.text(max_size=3), max_size=8))
def test_a_keys_split_does_not_depend_on_its_neighbours(keys):
    alone = [partition_numbers(pa.array([key]))[0] for key in keys]
    assert partition_numbers(pa.array(["x", *keys]).slice(1)).tolist() == alone


@pytest.mark.parametrize("form", ["{}", "player{}", "user{}@example.org"])
def test_ordinary_keys_are_spread_over_the_splits(form):
    numbers = partition_numbers(pa.array(map(form.format, range(100_000))))
    assert np.bincount(numbers).max() < 3 * len(numbers) / PARTITIONS


@given(
    rows=st.lists(st.tuples(st.integers(0, 2), st.text("ab", max_size=3)), max_size=30),
    before=st.sampled_from([0, 6, 13]),
    after=st.sampled_from([0, 5, 40, 300]),
)
def test_exactly_the_repeats_are_possible_ones(rows, before, after):
    rows = [(group, "-" * before + key + "-" * after) for group, key in rows]
    keys = pa.array(["cut off", *(key for _, key in rows)])[1:]
    found = possible_repeats(fingerprints(keys), np.array([group for group, _ in rows], int))
    assert found.tolist() == [place for place, row in enumerate(rows) if rows.count(row) > 1]


@given(
    st.lists(st.text("a\0é", max_size=20) | st.text("ab", min_size=250, max_size=260), min_size=1)
)
def test_a_fingerprint_is_that_of_the_whole_text_whatever_stands_beside_it(texts):
    prints = fingerprints(pa.array(texts)).tolist()
    assert prints == [fingerprints(pa.array([text])).item() for text in texts]
    assert len(set(prints)) == len(set(texts))


def test_ids_that_differ_in_a_few_places_have_other_fingerprints():
    digits = [f"{number:06}" for number in range(300_000)]
    ids = [f"ses{own[0]}ion{own[1]}-20{own[2]}6-0{own[3]}-ab{own[4]}def{own[5]}" for own in digits]
    assert len(np.unique(fingerprints(pa.array(ids)))) == len(ids)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(-1, 1), st.integers(0, 1)), max_size=20))
def test_first_and_last_rows_are_those_of_a_stable_sort(rows):
    codes, major, minor = np.array(rows, int).reshape(-1, 3).T
    in_order = sorted(range(len(rows)), key=lambda row: rows[row][1:])
    own = [[row for row in in_order if codes[row] == group] or [-1] for group in range(3)]
    groups = Groups(codes, 3)
    assert groups.first_rows().tolist() == [min(rows) for rows in own]
    assert groups.last_rows(major, minor).tolist() == [rows[-1] for rows in own]
