"""`cases board` and `verify board`."""

import json
import re
import shlex
import shutil
from functools import partial
from itertools import combinations
from pathlib import Path

import pytest

from pipeline.testing import assert_scorer
from tests.support.commands import FUZZ, PYTHON, ROOT, SAMPLES, read_rows, unavailable, write_csv
from tests.verify import board_scorers
from tests.verify.diagnosing import diagnosed, rows_of

PROGRAM = f"{PYTHON} -S {shlex.quote(board_scorers.__file__)}"
COLUMNS = ("board", "row", "column", "direction", "word")
# Each fault's names, and the parts of the program that it sits in.
NAMED = {
    "centre": ("square_premium H8", ""),
    "corner": ("square_premium O15", ""),
    "extra square": ("square_premium E3", "letter"),
    "four squares": (
        ", ".join(f"square_premium {name}" for name in ("F6", "J6", "F10", "J10")),
        "letter",
    ),
    "X": ("letter_value X", ""),
    "no V": ("letter_missing V", ""),
    "no letter premium": ("letter_premium_ignored", "letter reuse"),
    "no cross": ("cross_words_ignored", "cross single"),
    "plain cross": ("cross_word_premium_ignored", "cross"),
    "no cross word premium": ("cross_word_premium_ignored", "cross"),
    "reused": ("premium_reused", "reuse"),
    "word reused": ("premium_reused", "reuse"),
    "single": ("single_tile_twice", "single"),
    "single doubled": ("single_tile_twice", "single bingo"),
    "new blank": ("blank_scored", ""),
    "old blank": ("blank_scored", ""),
    "no bingo": ("bingo_ignored", "bingo order"),
    "7 letters": ("bingo_by_length", "bingo"),
    "long": ("bingo_by_length", "bingo"),
    "bingo multiplied": ("bingo_multiplied", "order"),
    "added": ("word_premiums_added", ""),
    "down across": ("down_reads_across", ""),
    "accepts anything": ("bad_input_accepted illegal_placement", ""),
}
PAIRS = [
    (one, other)
    for one, other in combinations(NAMED, 2)
    if not set(NAMED[one][1].split()) & set(NAMED[other][1].split())
]
UNKNOWN = ["first word premium", "one cross", "bingo 35", "last row", "down plus one"]


def scorer(*bugs):
    return partial(board_scorers.board, bugs=bugs)


@pytest.mark.parametrize(("board", "size"), [("standard", 15), ("super", 21)])
def test_a_correct_scorer_passes_in_every_form(cli, board, size):
    cli(f"cases board --board {board} -o cases.csv")
    cases = read_rows("cases.csv")
    covered = {
        (row, column, case["direction"])
        for case in cases
        for row, column, _ in json.loads(case["tiles"])
        if case["expected_score"]
    }
    assert len(covered) == 2 * size**2
    answers = [board_scorers.attempt([case[name] for name in COLUMNS]) for case in cases]
    assert "" in answers
    write_csv(
        "both.csv",
        [
            [*cases[0], "theirs"],
            *([*case.values(), answer] for case, answer in zip(cases, answers, strict=True)),
        ],
    )
    write_csv("answers.csv", [["case_id", "score"], *enumerate(answers, 1)])
    write_csv("few.csv", [cases[0], *(case.values() for case in cases[::40])])
    for form in (
        ("both.csv", "--actual", "theirs"),
        ("cases.csv", "--results", "answers.csv"),
        ("--run", PROGRAM),
        ("few.csv", "--run-each", PROGRAM + "".join(f" {{{name}}}" for name in COLUMNS)),
        ("--call", f"{board_scorers.__file__}:board"),
    ):
        report = cli.report(f"verify board --board {board} -o out.parquet", *form)
        assert report["verdicts"] == {"match": report["rows"]}, form
    assert_scorer("board", scorer(), board=board, rows=2000, seed=1)


@pytest.mark.parametrize(
    "bugs", [(bug,) for bug in NAMED] + PAIRS[:: 1 if FUZZ > 1 else 12], ids=str
)
def test_faults_are_named_alone_and_in_pairs(bugs, request):
    if bugs == ("four squares", "reused"):
        request.applymarker(pytest.mark.xfail(strict=True, reason="the square F6 is missed"))
    summary, names = diagnosed("board", scorer(*bugs))
    assert names == {name for bug in bugs for name in NAMED[bug][0].split(", ")}
    assert summary.figure("unexplained") == 0


@pytest.mark.parametrize("bug", UNKNOWN)
def test_other_faults_get_a_pattern(bug):
    summary, names = diagnosed("board", scorer(bug))
    assert names == set()
    assert rows_of(summary, "patterns")[0]["covers"] >= 0.9 * summary.figure("differences") > 0


def test_the_sample_is_drawn(cli):
    said = cli(
        "verify board --valid-only -o out.csv --report r.html --call",
        f"{SAMPLES}/faulty_board_scorer.py:score",
        code=1,
    ).err
    assert "H8, the start square, is plain in your program and should be DW" in said
    assert re.search(r"\n +8 = .*\[[A-Z]\]", said)
    assert "<pre" in Path("r.html").read_text()


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({}, ""),
        ({"board": "./."}, "invalid_board"),
        ({"row": 6}, "invalid_play"),
        ({"tiles": "[]"}, "invalid_play"),
        ({"word": "A?"}, "invalid_play"),
        ({"position": "x"}, "invalid_play"),
    ],
)
def test_a_case_of_ones_own_must_agree_with_itself(cli, change, code):
    case = {
        "board": "/".join(["." * 15] * 15),
        "row": 7,
        "column": 7,
        "direction": "across",
        "word": "Qi",
        "position": "8H",
        "tiles": '[[7, 8, "i"], [7, 7, "Q"]]',
        "theirs": 20,
    } | change
    write_csv("in.csv", [case, case.values()])
    cli("verify board in.csv --actual theirs -o out.csv", code=bool(code))
    assert read_rows("out.csv")[0]["error_code"] == code


@pytest.mark.parametrize(("language", "program"), [("python", "adapter.py"), ("js", "adapter.js")])
def test_the_manuals_adapters_work(cli, language, program):
    if language == "js" and not shutil.which("node"):
        unavailable("needs node on PATH")
    manual = (ROOT / "docs/verify.md").read_text()
    Path(program).write_text(re.search(rf"```{language}\n(.*?{program}.*?)```", manual, re.S)[1])
    # Each stands in for a user's scorer, and is right on a first play of plain one-point tiles.
    Path("my_scrabble.py").write_text(
        "def score_play(grid, tiles): return 2 * len(tiles) + (grid[7][7] is not None)"
    )
    Path("my_scrabble.js").write_text(
        "exports.scorePlay = (grid, tiles) => 2 * tiles.length + (grid[7][7] !== null)"
    )
    case = ["/".join(["." * 15] * 15), 7, 7, "across", "AT", "8H", '[[7,7,"A"],[7,8,"T"]]']
    write_csv("in.csv", [[*COLUMNS, "position", "tiles"], case])
    command = re.search(
        rf"scorepipe verify board (.*adapter.{'js' if language == 'js' else 'py'}.*)", manual
    )[1]
    assert cli.report(f"verify board in.csv -o out.csv {command}")["verdicts"] == {"match": 1}
