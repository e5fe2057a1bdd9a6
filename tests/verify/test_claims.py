"""Made-up programs with known faults: whatever is named must be there."""

from collections import Counter
from functools import wraps

import pytest

from tests.support.commands import FUZZ
from tests.verify import test_boards, test_diagnosis
from tests.verify.diagnosing import diagnosed
from tests.verify.simulation import CATALOGUE, Program, judged, made_up_program, regressed

# Programs in which an unknown fault looks like a known one, or misleads the probes.
MISLEADING = {
    "plays from the edge double": Program("board", [("starts at the edge", "doubles"), "X"]),
    "plays to the edge triple": Program("board", [("ends at the edge", "triples")]),
    "crowded boards triple": Program("board", [("crowded", "triples"), "corner"]),
    "first plays double": Program("board", [("first play", "doubles"), "reused", "exchanged"]),
    "only first plays are tried": Program("board", ["half board"], "few"),
    "down plays gain a point": Program("board", ["down plus one", ("square", (6, 7), "d")]),
    "a first vowel doubles": Program("board", [("starts with a vowel", "doubles")]),
    "no case shows a wrong square": made_up_program("board", 175),
    "two faults pass for a third": made_up_program("board", 6025),
    "the letter is in the rest of the play too": Program("board", [("letter", "E", 7)]),
    "missing squares triple at random": Program(
        "board", ["half board", ("50% at random", "triples")]
    ),
    "a last S gains": Program("scrabble", [("ends in S", "adds 1")]),
    "a Q without U gains": Program("scrabble", ["Q without U", "EQZ"]),
    "words of even length double": Program("scrabble", [("even length", "doubles"), "J"]),
    "one more point": Program("scrabble", ["plus one"]),
    "one more point, with no premium": Program("scrabble", ["plus one", "J"], "few"),
    "a first premium is refused": Program("scrabble", [("premium first", "refuses")]),
}
SEEDS = [(job, 500 + seed) for job in CATALOGUE for seed in range(6 * FUZZ)]


@pytest.mark.slow
@pytest.mark.parametrize("name", MISLEADING)
def test_an_unknown_fault_leads_to_no_false_claim(name):
    verdict = judged(MISLEADING[name], 175)[1]
    assert (verdict.false_claims, verdict.broken_tests) == (set(), [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("seed", "can_be_asked"),
    [
        pytest.param(20116, True, id="the last row is seen only from above"),
        pytest.param(20153, True, id="an unproven fault blurs one side"),
        pytest.param(22069, False, id="only some squares of a kind are missing"),
        pytest.param(22078, False, id="two wrong letters pass for one"),
    ],
)
def test_thin_evidence_leads_to_no_false_claim(seed, can_be_asked):
    verdict = judged(made_up_program("board", seed), seed, can_be_asked=can_be_asked)[1]
    assert verdict.false_claims == set()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("job", "seed"),
    [
        pytest.param("scrabble", 41105, id="half of a swap"),
        pytest.param("scrabble", 41062, id="few letters can be read"),
        pytest.param("board", 41153, id="a first vowel doubles"),
        pytest.param("scrabble", 61135, id="a first vowel triples"),
        pytest.param("board", 61037, id="a false mistake misleads the second reading"),
        pytest.param("board", 71122, id="a true mistake cannot be proven"),
        pytest.param("scrabble", 71017, id="two old faults share their cases"),
        pytest.param("scrabble", 71057, id="two old faults cancel"),
    ],
)
def test_thin_evidence_leads_to_no_false_claim_against_a_baseline(job, seed):
    assert regressed(job, seed)[2] == set()


def test_a_letter_that_is_ever_scored_is_not_called_missing():
    faults = [("ends in S", "refuses"), "every copy", ("two letters", "refuses"), "long bingo"]
    faults += ["alphabet order", ("starts with a vowel", "adds 10")]
    assert judged(Program("scrabble", faults), 21075)[1].false_claims == set()
    faults = [("starts with a vowel", "refuses"), ("even length", "refuses"), "X", "no bingo"]
    assert judged(Program("board", faults), 31189)[1].false_claims == set()


def test_wrong_letters_are_named_though_no_answer_can_be_explained():
    program = Program("scrabble", [("letter", "T", 7), "J", "length bonus"])
    assert judged(program, 7011)[1].names == {"letter_value T", "letter_value J"}


@pytest.mark.slow
@pytest.mark.parametrize("job", CATALOGUE)
@pytest.mark.parametrize("most", [0, 10])
def test_a_stub_or_a_cap_has_no_wrong_letter_or_square(job, most):
    right = Program(job, []).function
    capped = wraps(right)(lambda *args, **case: min(right(*args, **case), most))
    assert diagnosed(job, capped)[1] == set()


@pytest.mark.slow
@pytest.mark.parametrize(("job", "seed"), SEEDS)
def test_no_claim_is_false_and_each_pasted_test_tells_wrong_from_right(job, seed):
    program = made_up_program(job, seed)
    verdict = judged(program, seed)[1]
    assert (verdict.false_claims, verdict.broken_tests) == (set(), []), program
    if program.known == program.faults and program.arguments == "all":
        assert verdict.names >= program.names, program


@pytest.mark.slow
@pytest.mark.parametrize(("job", "seed"), SEEDS)
def test_against_a_baseline_nothing_old_is_called_new_and_each_test_moved(job, seed):
    faults, _, false_claims, _ = regressed(job, seed)
    assert false_claims == set(), faults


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
