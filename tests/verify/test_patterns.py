"""Faults that no model knows: each is described truly, and hides no known one."""

import re
from itertools import product

import pytest

from tests.verify import scorers
from tests.verify.diagnosing import diagnosed, expected_names, rows_of
from tests.verify.simulation import Program
from tests.verify.test_diagnosis import NAMED


def fail(*_):
    raise KeyError("x")


# When each fault strikes, given the word, the letter premiums and the word multiplier; and what it
# makes of the right score.
UNKNOWN = {
    "long refused": (lambda word, *_: len(word) > 7, fail),
    "short zero": (lambda word, *_: len(word) == 2, lambda _: 0),
    "triple and triple": (lambda _, spec, factor: ":3" in spec and factor == 3, lambda _: 0),
    "two premiums": (lambda _, spec, __: ";" in spec, lambda score: score - 1),
    "any premium": (lambda _, spec, __: bool(spec), lambda score: score + 100),
    "premium first": (lambda _, spec, __: re.search(r"\b0:", spec), fail),
    "premium last": (lambda word, spec, _: re.search(rf"\b{len(word) - 1}:", spec), lambda _: -1),
    "double word": (lambda _, __, factor: factor == 2, lambda score: score + 7),
    "word premium text": (lambda _, __, factor: factor > 1, lambda _: "many"),
    "lower plus": (lambda word, *_: word.islower(), lambda score: score + 1000),
    "Q without U": (
        lambda word, *_: "Q" in word.upper() and "U" not in word.upper(),
        lambda score: score + 500,
    ),
    "X and Z": (lambda word, *_: {"X", "Z"} <= set(word.upper()), lambda _: 1),
    "repeat": (lambda word, *_: len(set(word.upper())) < len(word), lambda score: score - 2),
    "double letter": (lambda word, *_: re.search(r"(.)\1", word.upper()), lambda score: score * 5),
    "no vowel": (lambda word, *_: len(word) > 1 and not set("AEIOU") & set(word.upper()), fail),
    "plural": (
        lambda word, *_: word.upper().endswith("S"),
        lambda score: score + 300,
    ),
    "even length": (lambda word, *_: len(word) % 2 == 0, lambda score: score + 1),
    "long doubled": (
        lambda word, _, factor: len(word) >= 10 and factor == 1,
        lambda score: 2 * score,
    ),
    "always": (lambda *_: True, lambda score: score + 1),
    "halved": (lambda word, *_: len(word) == 5, lambda score: score + 0.5),
}
KNOWN = [bug for bug, known in NAMED["scrabble"].items() if "accepted" not in " ".join(known.names)]


def scorer(unknown, *known):
    strikes, spoil = UNKNOWN[unknown]

    def score(word, letter_multipliers, word_multiplier):
        right = scorers.scrabble(word, letter_multipliers, word_multiplier, known)
        return spoil(right) if strikes(word, letter_multipliers, word_multiplier) else right

    return score


@pytest.mark.slow
@pytest.mark.parametrize("fault", UNKNOWN)
def test_an_unknown_fault_gets_a_true_pattern(fault):
    summary, names = diagnosed("scrabble", scorer(fault))
    first = rows_of(summary, "patterns")[0]
    assert names == set()
    assert first["covers"] >= 0.9 * summary.figure("differences") > 0
    assert "no case like them is right" in first["message"] or fault == "always"
    example = first["example"]
    strikes, _ = UNKNOWN[fault]
    assert strikes(example["word"], example["letter_multipliers"], int(example["word_multiplier"]))


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        pytest.param(
            "triple and triple",
            "cases that have a triple letter and have a triple word; no case like",
            id="joins two conditions",
        ),
        pytest.param(
            "long refused",
            'have 8 or more letters, with the error "KeyError',
            id="quotes the error",
        ),
        pytest.param("always", "The answer is 1 too high", id="gives a constant error"),
    ],
)
def test_what_a_pattern_says(fault, said):
    assert said in rows_of(diagnosed("scrabble", scorer(fault))[0], "patterns")[0]["message"]


@pytest.mark.slow
@pytest.mark.parametrize("unknown", ["long refused", "long doubled"])
@pytest.mark.parametrize("known", KNOWN)
def test_a_known_fault_is_named_beside_an_unknown_one(known, unknown):
    _, names = diagnosed("scrabble", scorer(unknown, known))
    assert names == expected_names(NAMED["scrabble"], [known])


@pytest.mark.slow
@pytest.mark.parametrize("known", KNOWN)
def test_a_rare_unknown_fault_may_hide_a_known_one_but_adds_no_name(known):
    names = diagnosed("scrabble", scorer("X and Z", known))[1]
    assert names <= expected_names(NAMED["scrabble"], [known])


@pytest.mark.parametrize("known", ["french", "word added"])
def test_a_broad_unknown_fault_that_cancels_a_known_one_does_not_hide_it(known):
    names = diagnosed("scrabble", scorer("even length", known))[1]
    assert names == expected_names(NAMED["scrabble"], [known])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("job", "share", "can_be_asked"),
    list(product(["scrabble", "board"], [2, 10, 50], [True, False])),
)
def test_a_fault_that_strikes_at_random_gets_no_condition(job, share, can_be_asked):
    function = Program(job, [(f"{share}% at random", "refuses")]).function
    (pattern,) = rows_of(diagnosed(job, function, can_be_asked=can_be_asked)[0], "patterns")
    assert pattern["message"].endswith("no simple condition sets them apart")
