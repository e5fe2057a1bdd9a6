"""Made-up programs with known faults: whatever is named must be there."""

import random
import zlib
from collections import Counter

import pytest

from tests.support.commands import repeats
from tests.verify import test_boards, test_diagnosis
from tests.verify.diagnosing import can_combine, diagnosed, expected_names

CATALOGUE = {"board": test_boards.NAMED, "scrabble": test_diagnosis.NAMED["scrabble"]}
OTHERS = {"board": test_boards.UNKNOWN, "scrabble": test_diagnosis.UNKNOWN["scrabble"]}


def _refuse(score, rng):
    raise RuntimeError("busy")


# What else may befall an answer, whatever the case.
SPOILERS = {
    "refuses": _refuse,
    "off by a little": lambda score, rng: score + rng.choice((-2, -1, 1, 2)),
    "doubles": lambda score, rng: 2 * score,
    "gives zero": lambda score, rng: 0,
    "gives anything": lambda score, rng: rng.randrange(100),
}


def made_up_program(job, seed):
    """Return a function with one to four faults, the names of its known ones, and all of them."""
    rng, named = random.Random(f"{job} {seed}"), CATALOGUE[job]
    while True:
        kinds = rng.choices([named, OTHERS[job], SPOILERS], [6, 1, 1], k=rng.randint(1, 4))
        faults = list(dict.fromkeys(rng.choice(list(kind)) for kind in kinds))
        known = [fault for fault in faults if fault in named]
        if can_combine(named, known):
            break
    bugs = [fault for fault in faults if fault not in SPOILERS]
    score = test_boards.scorer(*bugs) if job == "board" else test_diagnosis.scorer(job, *bugs)
    share = rng.choice((0.02, 0.1, 0.5, 1))
    # A steady program spoils a case in the same way each time that it is asked.
    is_steady = rng.random() < 0.5

    def program(**case):
        if job == "board":
            case = {name: case[name] for name in test_boards.COLUMNS}
        answer = score(**case)
        luck = random.Random(zlib.crc32(repr(case).encode())) if is_steady else rng
        for fault in faults:
            if fault in SPOILERS and luck.random() < min(share, 0.9):
                answer = SPOILERS[fault](answer, luck)
        return answer

    return program, expected_names(named, known), faults


def also_true(faults):
    """A program that counts from 1 does accept the position after the last."""
    counts_from_one = any(fault.startswith("from 1") for fault in faults)
    return {"bad_input_accepted position_out_of_range"} if counts_from_one else set()


@pytest.mark.parametrize("seed", range(repeats(12)))
@pytest.mark.parametrize("job", CATALOGUE)
def test_no_claim_is_false(job, seed):
    program, there, faults = made_up_program(job, seed)
    names = diagnosed(job, program, seed)[1]
    assert names - also_true(faults) <= there, faults
    if len(faults) == 1:
        assert names == there


def test_the_same_seed_asks_the_same_and_experiments_are_no_verdicts():
    asked = [], []
    for own in asked:

        def program(board, row, column, direction, word, own=own):
            own.append((board, word))
            return test_boards.scorer("X")(board, row, column, direction, word)

        summary, names = diagnosed("board", program)
    assert asked[0] == asked[1]
    assert (summary.figure("compared"), names) == (1000, {"letter_value X"})
    assert set(asked[0][1000:]) - set(asked[0][:1000])


def test_a_fault_that_fresh_cases_do_not_bear_out_is_not_named():
    calls = Counter()

    def program(**case):
        calls["so far"] += 1
        bugs = ["J"] if calls["so far"] <= 1000 else []
        return test_diagnosis.scorer("scrabble", *bugs)(**case)

    summary, names = diagnosed("scrabble", program)
    assert (names, summary.figure("unexplained")) == (set(), summary.figure("differences"))


def test_doubled_answers_beside_a_missing_letter_are_no_wrong_values():
    program, there, faults = made_up_program("scrabble", 245)
    assert faults == ["doubles", "no W"]
    assert diagnosed("scrabble", program, 245)[1] <= there
