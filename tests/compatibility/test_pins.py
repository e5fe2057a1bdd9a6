"""A correction pins its new value, and exempts nothing."""

import pytest

from tests.compatibility.corrections import CORRECTIONS
from tests.compatibility.pins import Add, Change, Drop
from tests.compatibility.released import FIRST, assert_holds, expected

WREN, OTTER = {"player": "wren", "level": 3}, {"player": "otter", "level": 2}


def report(**changed):
    return {"rows": [dict(WREN)], "errors": {"missing_value": 1}} | changed


EDITS = {
    "a cell differs": (
        Change(["rows", {"player": "wren"}, "level"], 3, 4),
        report(rows=[WREN | {"level": 4}]),
    ),
    "a row appears": (Add(["rows", 0], OTTER), report(rows=[OTTER, WREN])),
    "a row is gone": (Drop(["rows", {"player": "wren"}]), report(rows=[])),
    "a key appears": (Add(["held_back"], []), report(held_back=[])),
    "a key is gone": (Drop(["errors", "missing_value"]), report(errors={})),
}
STALE = {
    "another old value": Change(["rows", 0, "level"], 2, 4),
    "no change": Change(["rows", 0, "level"], 3, 3),
    "no such row": Drop(["rows", {"player": "otter"}]),
    "no such key": Drop(["errors", "damaged_id"]),
    "a key that was there": Add(["errors"], {}),
    "a row past the end": Add(["rows", 2], OTTER),
}


@pytest.mark.parametrize(("edit", "right"), EDITS.values(), ids=EDITS)
def test_the_corrected_result_passes_and_the_released_one_fails(edit, right):
    pinned = report()
    edit.apply(pinned)
    assert_holds(right, pinned, "report")
    with pytest.raises(AssertionError):
        assert_holds(report(), pinned, "report")


@pytest.mark.parametrize("edit", STALE.values(), ids=STALE)
def test_an_edit_that_does_not_fit_its_file_fails(edit):
    with pytest.raises(AssertionError):
        edit.apply(report())


@pytest.mark.parametrize("file", sorted({file for one in CORRECTIONS for file in one.edits}))
def test_a_correction_names_a_released_file(file):
    release, _, name = file.partition("/")
    expected(FIRST.with_name(release), name)
