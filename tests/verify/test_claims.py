"""Made-up programs with known faults: whatever is named must be there."""

from collections import Counter

import pytest

from tests.support.commands import THOROUGH, repeats
from tests.verify import test_boards, test_diagnosis
from tests.verify.diagnosing import diagnosed
from tests.verify.simulation import CATALOGUE, judged

# Programs of which an earlier way of proving faults said something false.
MISJUDGED = [
    pytest.param("board", 18, id="repeated letters triple, near a corner"),
    pytest.param("board", 27, id="only the centre is tried"),
    pytest.param("board", 64, id="plays from the edge double"),
    pytest.param("board", 76, id="the first play doubles, with its bonus"),
    pytest.param("board", 105, id="crowded boards triple"),
    pytest.param("board", 246, id="plays to the edge triple"),
    pytest.param("board", 434, id="first plays go wrong only downwards"),
    pytest.param("scrabble", 378, id="words of even length double"),
    pytest.param("scrabble", 1109, id="one more point, and no premium is tried"),
    pytest.param("scrabble", 13, id="one more point, like an added premium"),
    pytest.param("scrabble", 38, id="every value is wrong, and a point for each letter"),
    pytest.param("scrabble", 119, id="a premium on the first letter is refused"),
]


@pytest.mark.parametrize(
    ("job", "seed"),
    [
        *(MISJUDGED if THOROUGH else ()),
        *((job, 500 + seed) for job in CATALOGUE for seed in range(repeats(6))),
    ],
)
def test_no_claim_is_false_and_each_pasted_test_tells_wrong_from_right(job, seed):
    program, verdict = judged(job, seed)
    assert (verdict.false_claims, verdict.broken_tests) == (set(), []), program.faults
    if not program.has_unknown_fault and "all arguments" in program.faults:
        assert verdict.names >= program.names, program.faults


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
