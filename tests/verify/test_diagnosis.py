"""The mutation suite: the default cases catch every faulty scorer, and each fault is named
rightly or not at all.
"""

from functools import partial
from itertools import combinations

import pytest

from pipeline.testing import assert_scorer
from tests.support import oracle
from tests.support.commands import THOROUGH, write_csv
from tests.verify import diagnosing, scorers

# For each job and fault: the names that the diagnosis must give, and the part of the program that
# it sits in.
# Two faults in one part replace each other, so they are not tried as a pair.
NAMED = {
    "scrabble": {
        "J": ("letter_value J", "table"),
        "EQZ": ("letter_value E, letter_value Q, letter_value Z", "table"),
        "french": (", ".join(f"letter_value {letter}" for letter in "KMQWXY"), "table"),
        "alphabet order": (
            ", ".join(f"letter_value {letter}" for letter in "BDEFGHIJKLMNOPQRSTUVWXYZ"),
            "table",
        ),
        "letter ignored": ("letter_premium_ignored", "letter position copies order"),
        "letter added": ("letter_premium_added", "letter"),
        "letter swapped": ("letter_premium_swapped", "letter"),
        "word ignored": ("word_premium_ignored", "word order"),
        "word added": ("word_premium_added", "word order"),
        "word swapped": ("word_premium_swapped", "word"),
        "from 1": ("positions_from_one", "position"),
        "from 1, strictly": ("positions_from_one", "position"),
        "every copy": ("premium_on_every_copy", "copies"),
        "first copy": ("premium_at_first_copy", "copies position letter"),
        "exchanged": ("premiums_exchanged", "copies position letter word order"),
        "no W": ("letter_missing W", "table case"),
        "word first": ("word_premium_first", "order"),
        "bingo": ("bingo_bonus", "bonus"),
        "long bingo": ("bingo_bonus", "bonus"),
        "lower zero": ("lower_case_zero", "case"),
        "trims": ("bad_input_accepted invalid_character", "input"),
        "upper first": ("bad_input_accepted invalid_character", "input"),
        "any factor": ("bad_input_accepted invalid_word_multiplier", "input"),
    },
    "wordz-words": {
        "B": ("letter_value B", "value"),
        "all french": ("other_language", "table"),
        "all english": ("other_language", "table"),
        "no length": ("length_ignored", "length width"),
        "accents zero": ("accents", "accents"),
        "ascii only": ("accents", "accents length"),
        "byte length": ("accents", "length"),
        "raw length": ("accents", "length"),
        "int32": ("overflow", "width"),
    },
    "wordz-rounds": {
        "rounded": ("bonus_rounded", "divide"),
        "floats": ("bonus_float_division", "divide width"),
        "pays other": ("bonus_wrong_mode", "other"),
        "circle only": ("bonus_wrong_mode", "grid"),
        "unfinished": ("bonus_unfinished_round", "finish"),
        "int32": ("overflow", "width"),
        "any mode": ("bad_input_accepted unknown_mode", "input"),
    },
    "wordz-levels": {
        "rounded": ("level_rounded", "root boundary"),
        "floats": ("level_float_sqrt", "root size"),
        "from 1": ("level_off_by_one", "offset"),
        "exclusive": ("level_off_by_one", "boundary"),
        "int32": ("overflow", "size"),
    },
    "catan-tokens": {
        "seven": ("robber_accepted robber", "seven"),
        "booleans": ("boolean_coerced boolean_value", "booleans"),
        "empty": ("empty_coerced missing_value", "empty"),
        "nine": ("pips 9", "table"),
        "no mirror": ("pips 8, pips 9, pips 10, pips 11, pips 12", "table"),
    },
    "catan-corners": {
        "seven": ("robber_accepted robber", "seven"),
        "nine": ("pips 9", "table"),
        "repeats once": ("repeat_counted_once", "repeats"),
    },
}
UNKNOWN = {
    "scrabble": [
        "plus one",
        "length bonus",
        "double letters",
        "Q without U",
        "bingo 35",
        "capped",
        "last premium lost",
    ],
    "wordz-words": ["distinct length", "short length"],
    "wordz-rounds": ["extras twice"],
    "wordz-levels": ["linear", "capped"],
    "catan-corners": ["best only"],
}
ALONE = [(job, (bug,)) for job, bugs in NAMED.items() for bug in bugs]
PAIRS = [
    (job, pair)
    for job, bugs in NAMED.items()
    for pair in combinations(bugs, 2)
    if not set(bugs[pair[0]][1].split()) & set(bugs[pair[1]][1].split())
]


def scorer(job, *bugs):
    return partial(getattr(scorers, job.replace("-", "_")), bugs=bugs)


def diagnosed(job, *bugs):
    return diagnosing.diagnosed(job, scorer(job, *bugs))


@pytest.mark.parametrize("job", NAMED)
def test_a_correct_scorer_has_no_diagnosis(job):
    summary, names = diagnosed(job)
    assert (summary.needs_action, summary.figure("compared"), names) == (False, 1000, set())


@pytest.mark.parametrize(("job", "bugs"), ALONE + PAIRS[:: 1 if THOROUGH else 12], ids=str)
def test_faults_are_named_alone_and_in_pairs(job, bugs):
    summary, names = diagnosed(job, *bugs)
    assert names == {name for bug in bugs for name in NAMED[job][bug][0].split(", ")}
    assert summary.needs_action
    assert summary.figure("unexplained") == 0


@pytest.mark.parametrize(
    ("job", "bug"), [(job, bug) for job, bugs in UNKNOWN.items() for bug in bugs]
)
def test_other_faults_are_caught_and_never_misnamed(job, bug):
    summary, names = diagnosed(job, bug)
    assert names == set()
    assert summary.figure("unexplained") == summary.figure("differences") > 0
    assert "unexplained" in summary.headline


def test_a_known_fault_is_found_beside_an_unknown_one():
    summary, names = diagnosed("scrabble", "J", "bingo 35")
    assert names == {"letter_value J"}
    assert summary.figure("unexplained") > 0


def test_the_count_covers_every_row_of_a_log(cli):
    words = ["JAM", "cat", "JOG", "dog", "J", "jazz", "mad", "zoo"] * 3000
    write_csv(
        "log.csv",
        [["word", "theirs"], *([word, scorers.scrabble(word, "", 1, ["J"])] for word in words)],
    )
    (found,) = cli.report(
        "verify scrabble log.csv --actual score=theirs -o out.parquet --batch-rows 500", code=1
    )["diagnoses"]
    assert found == {
        "kind": "letter_value",
        "message": "J is worth 1 in your program and should be 8",
        "letter": "J",
        "expected": 8,
        "actual": 1,
        "explains": 12_000,
        "example": {"word": "J", "expected": 8, "actual": 1},
    }


def test_a_fault_that_two_letters_could_explain_is_not_named(cli):
    write_csv("log.csv", [["word", "theirs"], ["QUA", 10], ["QUIT", 11], ["AIT", 3]])
    assert cli.report("verify scrabble log.csv --actual theirs", code=1)["diagnoses"] == []


def test_wrong_red_tokens(cli):
    rows = [[n, oracle.catan_tokens(n)["pips"], n in (5, 6)] for n in (2, 5, 6, 8, 9)]
    write_csv("log.csv", [["number", "p", "r"], *rows])
    report = cli.report("verify catan-tokens log.csv --actual pips=p --actual is_red=r", code=1)
    assert [(row["kind"], row["number"], row["actual"]) for row in report["diagnoses"]] == [
        ("red_token", 5, True),
        ("red_token", 8, False),
    ]


def test_assert_scorer_fails_with_the_diagnosis():
    assert_scorer("scrabble", scorer("scrabble"))
    with pytest.raises(
        AssertionError, match=r'(?s)J is worth 1 in your program and should be 8.*word "J"'
    ):
        assert_scorer("scrabble", scorer("scrabble", "J"))
    with pytest.raises(TypeError, match="factor"):
        assert_scorer("scrabble", lambda letters, factor: 0)


def test_tournament_rules():
    def without_blanks(blanks, **cells):
        oracle.tournament(blanks=blanks, **cells)
        return oracle.tournament(blanks="", **cells)["score"]

    assert_scorer(
        "scrabble", lambda **cells: oracle.tournament(**cells)["score"], rules="tournament"
    )
    with pytest.raises(AssertionError, match=r"(?s)1 fault explains every.*a blank is worth 0"):
        assert_scorer("scrabble", without_blanks, rules="tournament")
