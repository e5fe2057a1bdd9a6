"""The mutation suite: faulty scorers, on the default cases.

Every one must be caught, and each fault is named rightly or not at all.
"""

from functools import partial

import pytest

from pipeline.testing import assert_scorer
from tests.support import oracle
from tests.support.commands import write_csv
from tests.verify import diagnosing, scorers
from tests.verify.diagnosing import Known, expected_names, pairs_of

# For each job, the faults of `scorers` that the diagnosis knows.
NAMED = {
    "scrabble": {
        "J": Known(["letter_value J"], ["table"]),
        "EQZ": Known(["letter_value E", "letter_value Q", "letter_value Z"], ["table"]),
        "french": Known([f"letter_value {letter}" for letter in "KMQWXY"], ["table"]),
        "alphabet order": Known(
            [f"letter_value {letter}" for letter in "BDEFGHIJKLMNOPQRSTUVWXYZ"], ["table"]
        ),
        "letter ignored": Known(
            ["letter_premium_ignored"], ["letter", "position", "copies", "order"]
        ),
        "letter added": Known(["letter_premium_added"], ["letter", "which letter"]),
        "letter swapped": Known(["letter_premium_swapped"], ["letter"]),
        "word ignored": Known(["word_premium_ignored"], ["word", "order"]),
        "word added": Known(["word_premium_added"], ["word", "order"]),
        "word swapped": Known(["word_premium_swapped"], ["word"]),
        "from 1": Known(["positions_from_one"], ["position"]),
        # Where a premium is added, it matters not to which letter. Only refusals would show this.
        "from 1, strictly": Known(["positions_from_one"], ["position", "which letter"]),
        "every copy": Known(["premium_on_every_copy"], ["copies"]),
        "first copy": Known(["premium_at_first_copy"], ["copies", "position", "letter"]),
        "exchanged": Known(
            ["premiums_exchanged"], ["copies", "position", "letter", "word", "order"]
        ),
        "no W": Known(["letter_missing W"], ["table", "case"]),
        "word first": Known(["word_premium_first"], ["order"]),
        "bingo": Known(["bingo_bonus"], ["bonus"]),
        "long bingo": Known(["bingo_bonus"], ["bonus"]),
        "lower zero": Known(["lower_case_zero"], ["case"]),
        "trims": Known(["bad_input_accepted invalid_character"], ["input"]),
        "upper first": Known(["bad_input_accepted invalid_character"], ["input"]),
        "any factor": Known(["bad_input_accepted invalid_word_multiplier"], ["input"]),
    },
    "wordz-words": {
        "B": Known(["letter_value B"], ["value"]),
        "all french": Known(["other_language"], ["table"]),
        "all english": Known(["other_language"], ["table"]),
        "no length": Known(["length_ignored"], ["length", "width"]),
        "accents zero": Known(["accents"], ["accents"]),
        "ascii only": Known(["accents"], ["accents", "length"]),
        "byte length": Known(["accents"], ["length"]),
        "raw length": Known(["accents"], ["length"]),
        "int32": Known(["overflow"], ["width"]),
    },
    "wordz-rounds": {
        "rounded": Known(["bonus_rounded"], ["divide"]),
        "floats": Known(["bonus_float_division"], ["divide", "width"]),
        "pays other": Known(["bonus_wrong_mode"], ["other"]),
        "circle only": Known(["bonus_wrong_mode"], ["grid"]),
        "unfinished": Known(["bonus_unfinished_round"], ["finish"]),
        "int32": Known(["overflow"], ["width"]),
        "any mode": Known(["bad_input_accepted unknown_mode"], ["input"]),
    },
    "wordz-levels": {
        "rounded": Known(["level_rounded"], ["root", "boundary"]),
        "floats": Known(["level_float_sqrt"], ["root", "size"]),
        "from 1": Known(["level_off_by_one"], ["offset"]),
        "exclusive": Known(["level_off_by_one"], ["boundary"]),
        "int32": Known(["overflow"], ["size"]),
    },
    "catan-tokens": {
        "seven": Known(["robber_accepted robber"], ["seven"]),
        "booleans": Known(["boolean_coerced boolean_value"], ["booleans"]),
        "empty": Known(["empty_coerced missing_value"], ["empty"]),
        "nine": Known(["pips 9"], ["table"]),
        "no mirror": Known(["pips 8", "pips 9", "pips 10", "pips 11", "pips 12"], ["table"]),
    },
    "catan-corners": {
        "seven": Known(["robber_accepted robber"], ["seven"]),
        "nine": Known(["pips 9"], ["table"]),
        "repeats once": Known(["repeat_counted_once"], ["repeats"]),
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
PAIRS = [(job, pair) for job, bugs in NAMED.items() for pair in pairs_of(bugs)]


def scorer(job, *bugs):
    return partial(getattr(scorers, job.replace("-", "_")), bugs=bugs)


def diagnosed(job, *bugs):
    return diagnosing.diagnosed(job, scorer(job, *bugs))


@pytest.mark.parametrize("job", NAMED)
def test_a_correct_scorer_has_no_diagnosis(job):
    summary, names = diagnosed(job)
    assert (summary.needs_action, summary.figure("compared"), names) == (False, 1000, set())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("job", "bugs"),
    [pytest.param(job, bugs, id=f"{job}: {' and '.join(bugs)}") for job, bugs in ALONE + PAIRS],
)
def test_faults_are_named_alone_and_in_pairs(job, bugs):
    summary, names = diagnosed(job, *bugs)
    assert names == expected_names(NAMED[job], bugs)
    assert summary.needs_action
    assert summary.figure("unexplained") == 0


@pytest.mark.parametrize(
    ("job", "bug"), [(job, bug) for job, bugs in UNKNOWN.items() for bug in bugs]
)
def test_other_faults_are_caught_and_never_misnamed(job, bug):
    summary, names = diagnosed(job, bug)
    # The best token alone does count a repeated number once, as in 6-6.
    assert names <= ({"repeat_counted_once"} if bug == "best only" else set())
    assert summary.figure("unexplained") > 0
    assert names or summary.figure("unexplained") == summary.figure("differences")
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
        "test": '{"word": "J", "letter_multipliers": "", "word_multiplier": 1, '
        '"expected": 8, "actual": 1}',
    }


def test_a_fault_that_two_letters_could_explain_is_not_named(cli):
    write_csv(
        "log.csv",
        [
            ["word", "theirs"],
            ["QUA", 10],
            ["QUIT", 11],
            ["AIT", 3],
        ],
    )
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
        AssertionError, match=r"(?s)J is worth 1 in your program and should be 8.*word=.J., "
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
