"""`cases board` and `verify board`."""

import json
import re
import shlex
import shutil
from collections import Counter
from functools import partial
from itertools import combinations
from pathlib import Path

import pytest

from pipeline.testing import assert_scorer
from tests.support.commands import (
    FUZZ,
    PYTHON,
    ROOT,
    SAMPLES,
    read_rows,
    sampled,
    unavailable,
    write_csv,
)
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


@pytest.mark.parametrize(("board", "size"), sampled([("standard", 15), ("super", 21)]))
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
    "bugs", sampled([(bug,) for bug in NAMED] + PAIRS[:: 1 if FUZZ > 1 else 12]), ids=str
)
def test_faults_are_named_alone_and_in_pairs(bugs):
    summary, names = diagnosed("board", scorer(*bugs))
    assert names == {name for bug in bugs for name in NAMED[bug][0].split(", ")}
    assert summary.figure("unexplained") == 0


@pytest.mark.parametrize("bug", sampled(UNKNOWN))
def test_other_faults_get_a_pattern(bug):
    summary, names = diagnosed("board", scorer(bug))
    assert names == set()
    assert rows_of(summary, "patterns")[0]["covers"] >= 0.9 * summary.figure("differences") > 0


@pytest.mark.parametrize("board", sampled(["standard", "super"]))
def test_every_position_comes_from_legal_plays_and_one_bag(cli, board):
    cases = cli(f"cases board --board {board} --valid-only --rows 1500").rows
    limits = {"J": 1, "K": 1, "Q": 1, "X": 1, "Z": 1, "B": 2, "F": 2, "E": 12, "?": 2}
    for case in cases:
        size, laid = case["board"].count("/") + 1, {}
        for play in [*json.loads(case["moves"]), case | {"tiles": json.loads(case["tiles"])}]:
            grid = "/".join(
                "".join(laid.get((r, c), ".") for c in range(size)) for r in range(size)
            )
            board_scorers.board(
                grid, int(play["row"]), int(play["column"]), play["direction"], play["word"]
            )
            new = {(row, column): letter for row, column, letter in play["tiles"]}
            assert (len(play["word"]) > 1, 0 < len(new) <= 7, new.keys() & laid) == (
                True,
                True,
                set(),
            )
            laid |= new
            line = board_scorers.line_through(
                min(new), (1, 0) if play["direction"] == "down" else (0, 1), laid
            )
            assert "".join(map(laid.get, line)) == play["word"]
        assert grid == case["board"]
        used = Counter("?" if letter.islower() else letter for letter in laid.values())
        assert all(used[tile] <= most * (1 + (size > 15)) for tile, most in limits.items())


def test_a_word_of_one_letter_is_only_in_the_classic_suite():
    assert_scorer("board", scorer("single"))
    with pytest.raises(AssertionError, match="counts a single tile again"):
        assert_scorer("board", scorer("single"), suite="classic")


@pytest.mark.parametrize("option", sampled(["--baseline b.json", "--against old.csv"]))
def test_a_baseline_chooses_the_suite_that_made_it(cli, option):
    program = f"verify board --valid-only --call {SAMPLES}/faulty_board_scorer.py:score"
    for suite in ("classic", "games"):
        cli(f"{program} --suite {suite} -o old.csv --save-baseline b.json", code=1)
        assert ("classic suite" in cli(f"{program} {option} -o new.csv").err) == (
            suite == "classic"
        )


def test_without_blanks(cli):
    cases = cli("cases board --without blanks").rows
    assert len(cases) == 1000
    assert all((case["board"] + case["word"]).isupper() for case in cases)


def test_a_program_that_takes_only_moves_gets_every_board():
    def replaying(moves, row, column, direction, word):
        laid = {(r, c): tile for move in json.loads(moves) for r, c, tile in move["tiles"]}
        boards.append(
            "/".join("".join(laid.get((r, c), ".") for c in range(15)) for r in range(15))
        )
        return board_scorers.board(boards[-1], row, column, direction, word)

    boards = []
    assert_scorer("board", replaying)
    assert len(set(boards)) > 500


def test_squares_that_changed_alike_are_one_finding():
    (found,) = rows_of(diagnosed("board", scorer("four squares"))[0], "diagnoses")
    assert found["message"] == "F6, J6, F10 and J10 are DL in your program and should be TL"


def test_failures_are_told_apart_from_wrong_values():
    patterns = rows_of(diagnosed("board", scorer("last row", "down plus one"))[0], "patterns")
    wrong, failed = (pattern["message"] for pattern in patterns)
    assert re.match(r"The answer is 1 too high in \d+ cases that run down; no such", wrong)
    assert 'row 15, with the error "IndexError: list index out of range"' in failed


def test_nodes_own_error_is_quoted(cli):
    if not shutil.which("node"):
        unavailable("needs node on PATH")
    Path("a.js").write_text("(function deep(n) { return n ? deep(n - 1) : null.length })(20)")
    cli("verify board --rows 2 -o out.csv --run-each 'node a.js {board}'", code=1)
    assert read_rows("out.csv")[0]["detail"].startswith("TypeError: Cannot read properties")


def test_the_sample_is_drawn(cli):
    said = cli(
        "verify board --valid-only -v -o out.csv --report r.html --call",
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


@pytest.mark.parametrize(
    ("language", "program"),
    [("python", "adapter.py"), ("js", "adapter.js"), ("python", "replay.py")],
)
def test_the_manuals_adapters_work(cli, language, program):
    if language == "js" and not shutil.which("node"):
        unavailable("needs node on PATH")
    manual = (ROOT / "docs/verify.md").read_text()
    Path(program).write_text(re.search(rf"```{language}\n(\W+{program}.*?)```", manual, re.S)[1])
    # Each stands in for a user's scorer, and is right on a first play of plain one-point tiles.
    Path("my_scrabble.py").write_text(
        "def score_play(grid, tiles): return 2 * len(tiles) + (grid[7][7] is not None)\n"
        "class Game:\n    def play(self, tiles): return 2 * len(tiles)"
    )
    Path("my_scrabble.js").write_text(
        "exports.scorePlay = (grid, tiles) => 2 * tiles.length + (grid[7][7] !== null)"
    )
    case = ["/".join(["." * 15] * 15), 7, 7, "across", "AT", "8H", '[[7,7,"A"],[7,8,"T"]]']
    write_csv("in.csv", [[*COLUMNS, "position", "tiles", "moves"], [*case, "[]"]])
    command = re.search(rf"scorepipe verify board (.*{program}.*)", manual)[1]
    assert cli.report(f"verify board in.csv {command}")["verdicts"] == {"match": 1}
