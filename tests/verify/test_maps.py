"""A program's letter values and its map of premiums are read off it, whatever else is wrong."""

import pytest

from tests.verify.diagnosing import diagnosed, rows_of
from tests.verify.simulation import Program, judged

OTHER_FAULTS = ["no cross", "no bingo", "new blank", "old blank"]


def test_two_letters_and_exchanged_kinds_are_named_beside_an_unknown_fault():
    letters = [("letter", "J", 0), ("letter", "K", 13)]
    program = Program("board", ["exchanged", "first word premium", *letters, *OTHER_FAULTS])
    summary, verdict = judged(program, 0)
    assert (verdict.false_claims, verdict.missed_entries) == (set(), set())
    assert {row["message"] for row in rows_of(summary, "diagnoses")} >= {
        "Your program exchanges letter premiums and word premiums",
        "J is worth 0 in your program and should be 8",
        "K is worth 13 in your program and should be 5",
    }


@pytest.mark.slow
def test_every_missing_premium_is_listed():
    summary, verdict = judged(Program("board", ["half board", "reused", *OTHER_FAULTS]), 0)
    lists = [row for row in rows_of(summary, "diagnoses") if "squares" in row]
    assert (verdict.false_claims, verdict.missed_entries) == (set(), set())
    assert sum(len(row["squares"]) for row in lists) == 17 + 9 + 6
    assert all(row["complete"] for row in lists)


def test_a_wrong_map_is_drawn():
    (found,) = rows_of(diagnosed("board", Program("board", ["corner"]).function)[0], "diagnoses")
    assert found["map"][15].split() == ["15", *"=..'...=...'..", "[-]"]
    assert "".join(found["map"][:16]).count("[") == 1


@pytest.mark.parametrize(
    ("faults", "can_be_asked"),
    [
        pytest.param(
            ["four squares", "last row"],
            True,
            id="some squares are refused",
            marks=pytest.mark.slow,
        ),
        pytest.param(["centre"], False, id="the answers are stored"),
    ],
)
def test_a_list_that_may_lack_a_square_says_so(faults, can_be_asked):
    summary, _ = diagnosed("board", Program("board", faults).function, can_be_asked=can_be_asked)
    (found,) = rows_of(summary, "diagnoses")
    assert not found["complete"]
    assert found["message"].endswith("; other squares may be wrong too")
