"""`cases board` and `verify board`."""

import json
import re
import shlex
import shutil
import subprocess
from collections import Counter
from functools import partial
from pathlib import Path

import pytest

from pipeline.testing import assert_scorer
from tests.support.commands import (
    FUZZ,
    PYTHON,
    ROOT,
    SAMPLES,
    read_rows,
    unavailable,
    write_csv,
)
from tests.verify import board_scorers
from tests.verify.diagnosing import Known, diagnosed, expected_names, pairs_of, rows_of

PROGRAM = f"{PYTHON} -S {shlex.quote(board_scorers.__file__)}"
COLUMNS = ("board", "row", "column", "direction", "word")
# The faults of `board_scorers` that the diagnosis knows.
NAMED = {
    "centre": Known(["square_premium H8"], ["centre"]),
    "corner": Known(["square_premium O15"], ["corner"]),
    "extra square": Known(["square_premium E3"], ["letter"]),
    "four squares": Known(
        [f"square_premium {name}" for name in ("F6", "J6", "F10", "J10")], ["letter"]
    ),
    "X": Known(["letter_value X"]),
    "no V": Known(["letter_missing V"]),
    "no letter premium": Known(["letter_premium_ignored"], ["letter", "reuse"]),
    "exchanged": Known(["premiums_exchanged"], ["letter", "centre", "corner"]),
    "no cross": Known(["cross_words_ignored"], ["cross", "single"]),
    "plain cross": Known(["cross_word_premium_ignored"], ["cross"]),
    "no cross word premium": Known(["cross_word_premium_ignored"], ["cross"]),
    "reused": Known(["premium_reused"], ["reuse"]),
    "word reused": Known(["premium_reused"], ["reuse"]),
    "single doubled": Known(["single_tile_twice"], ["single", "bingo"]),
    "single": Known(["single_tile_twice"], ["single"]),
    "new blank": Known(["blank_scored"]),
    "old blank": Known(["blank_scored"]),
    "no bingo": Known(["bingo_ignored"], ["bingo", "order"]),
    "7 letters": Known(["bingo_by_length"], ["bingo"]),
    "long": Known(["bingo_by_length"], ["bingo"]),
    "bingo multiplied": Known(["bingo_multiplied"], ["order"]),
    "added": Known(["word_premiums_added"]),
    "down across": Known(["down_reads_across"]),
    "accepts anything": Known(["bad_input_accepted illegal_placement"]),
}
ALONE = [(bug,) for bug in NAMED]
PAIRS = pairs_of(NAMED) if FUZZ > 1 else pairs_of(NAMED)[::12]
UNKNOWN = ["first word premium", "one cross", "bingo 35", "last row", "down plus one"]


def scorer(*bugs):
    return partial(board_scorers.board, bugs=bugs)


def grid_of(tiles, size):
    """The `board` column for a dict of tiles by square."""
    rows = []
    for row in range(size):
        rows.append("".join(tiles.get((row, column), ".") for column in range(size)))
    return "/".join(rows)


@pytest.mark.parametrize(
    ("board", "size"),
    [pytest.param("standard", 15, id="standard"), pytest.param("super", 21, id="super")],
)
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


@pytest.mark.slow
@pytest.mark.parametrize("bugs", ALONE + PAIRS, ids=" and ".join)
def test_faults_are_named_alone_and_in_pairs(bugs):
    summary, names = diagnosed("board", scorer(*bugs))
    assert names == expected_names(NAMED, bugs)
    assert summary.figure("unexplained") == 0


@pytest.mark.parametrize("bug", UNKNOWN)
def test_other_faults_get_a_pattern(bug):
    summary, names = diagnosed("board", scorer(bug))
    assert names == set()
    assert rows_of(summary, "patterns")[0]["covers"] >= 0.9 * summary.figure("differences") > 0


@pytest.mark.parametrize("board", ["standard", "super"])
def test_every_position_comes_from_legal_plays_and_one_bag(cli, board):
    cases = cli(f"cases board --board {board} --valid-only --rows 1500").rows
    limits = {"J": 1, "K": 1, "Q": 1, "X": 1, "Z": 1, "B": 2, "F": 2, "E": 12, "?": 2}
    for case in cases:
        size, laid = case["board"].count("/") + 1, {}
        for play in [*json.loads(case["moves"]), case | {"tiles": json.loads(case["tiles"])}]:
            grid = grid_of(laid, size)
            board_scorers.board(
                grid, int(play["row"]), int(play["column"]), play["direction"], play["word"]
            )
            new = {(row, column): letter for row, column, letter in play["tiles"]}
            assert len(play["word"]) > 1 or "case_id" in play
            assert 0 < len(new) <= 7
            assert not new.keys() & laid
            laid |= new
            step = board_scorers.DOWN if play["direction"] == "down" else board_scorers.ACROSS
            line = board_scorers.line_through(min(new), step, laid)
            assert "".join(map(laid.get, line)) == play["word"]
        assert grid == case["board"]
        used = Counter("?" if letter.islower() else letter for letter in laid.values())
        bags = 2 if size > 15 else 1
        assert all(used[tile] <= most * bags for tile, most in limits.items())


def test_without_blanks(cli):
    cases = cli("cases board --without blanks").rows
    assert len(cases) == 1000
    assert all((case["board"] + case["word"]).isupper() for case in cases)


def test_a_program_that_takes_only_moves_gets_every_board():
    def replaying(moves, row, column, direction, word):
        laid = {(r, c): tile for move in json.loads(moves) for r, c, tile in move["tiles"]}
        boards.append(grid_of(laid, 15))
        return board_scorers.board(boards[-1], row, column, direction, word)

    boards = []
    assert_scorer("board", replaying)
    assert len(set(boards)) > 500


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bug", "names"),
    [("premium from there on", set()), ("premium at once", {"word_premium_early"})],
)
def test_a_premium_on_part_of_a_word_is_no_wrong_corner(bug, names):
    assert diagnosed("board", scorer(bug))[1] == names


@pytest.mark.slow
def test_a_single_tiles_main_word_may_be_the_one_across():
    def across_first(board, tiles, row, column, direction, word):
        laid = {(r, c): letter for r, c, letter in json.loads(tiles)}
        letters = laid | {divmod(n, 16): own for n, own in enumerate(board) if own not in "./"}
        across = list(board_scorers.line_through(min(laid), board_scorers.ACROSS, letters))
        length = len(across) if len(laid) == 1 and len(across) > 1 else len(word)
        return scorer("no bingo")(board, row, column, direction, word) + 50 * (length >= 7)

    summary, names = diagnosed("board", across_first)
    assert (names, summary.figure("unexplained")) == ({"bingo_by_length"}, 0)


def test_cases_of_ones_own_may_have_no_history_and_any_board(cli):
    cases = cli("cases board --valid-only --rows 300").rows
    rows = [[*(case[name] for name in (*COLUMNS, "position", "tiles")), ""] for case in cases]
    huge = grid_of({(7, 7): "A", (20, 20): "B"}, 21)
    rows.append([huge, 7, 7, "across", "ATE", "8H", '[[7,8,"T"],[7,9,"E"]]', ""])
    write_csv("in.csv", [[*COLUMNS, "position", "tiles", "moves"], *rows])
    with pytest.raises(AssertionError, match=r"(?s)X is worth 1.*invalid_board"):
        assert_scorer("board", scorer("X"), cases="in.csv")


def test_squares_that_changed_alike_are_one_finding():
    (found,) = rows_of(diagnosed("board", scorer("four squares"))[0], "diagnoses")
    assert found["message"] == "F6, J6, F10 and J10 are DL in your program and should be TL"


def test_failures_are_told_apart_from_wrong_values():
    patterns = rows_of(diagnosed("board", scorer("last row", "down plus one"))[0], "patterns")
    wrong, failed = (pattern["message"] for pattern in patterns)
    assert re.match(r"The answer is 1 too high in \d+ cases that run down; no case like", wrong)
    assert 'row 15, with the error "IndexError: list index out of range"' in failed


@pytest.mark.slow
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
    assert re.search(r"\n +\d+ .*\[[A-Z]\]", said)
    assert "<pre" in Path("r.html").read_text()


@pytest.mark.parametrize(
    ("change", "code"),
    [
        pytest.param({}, "", id="all columns agree"),
        pytest.param({"board": "./."}, "invalid_board", id="board of the wrong size"),
        pytest.param({"row": 6}, "invalid_play", id="row differs from the tiles"),
        pytest.param({"tiles": "[]"}, "invalid_play", id="no tiles"),
        pytest.param({"word": "A?"}, "invalid_play", id="word with a non-letter"),
        pytest.param({"position": "x"}, "invalid_play", id="unreadable position"),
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
    cli("verify board in.csv --actual theirs -o out.csv", code=1 if code else 0)
    assert read_rows("out.csv")[0]["error_code"] == code


# Each stands in for a user's scorer, and is right on a first play of plain one-point tiles.
STAND_INS = {
    "my_scrabble.py": """
def score_play(grid, tiles): return 2 * len(tiles) + (grid[7][7] is not None)
class Game:
    def play(self, tiles): return 2 * len(tiles)
""",
    "my_scrabble.js": "exports.scorePlay = (grid, play) => 2 * play.length + (grid[7][7] !== null)",
}


def write_the_manuals_adapter(language, program):
    manual = (ROOT / "docs/verify.md").read_text()
    Path(program).write_text(re.search(rf"```{language}\n(\W+{program}.*?)```", manual, re.S)[1])
    return manual


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "program"),
    [
        pytest.param("python", "adapter.py", id="Python function of the board"),
        pytest.param("js", "adapter.js", id="Node program reading JSON Lines"),
        pytest.param("python", "replay.py", id="Python function replaying the moves"),
    ],
)
def test_the_manuals_adapters_work(cli, language, program):
    if language == "js" and not shutil.which("node"):
        unavailable("needs node on PATH")
    manual = write_the_manuals_adapter(language, program)
    for name, source in STAND_INS.items():
        Path(name).write_text(source)
    case = ["/".join(["." * 15] * 15), 7, 7, "across", "AT", "8H", '[[7,7,"A"],[7,8,"T"]]']
    write_csv("in.csv", [[*COLUMNS, "position", "tiles", "moves"], [*case, "[]"]])
    command = re.search(rf"scorepipe verify board (.*{program}.*)", manual)[1]
    assert cli.report(f"verify board in.csv {command}")["verdicts"] == {"match": 1}


@pytest.mark.slow
def test_the_manuals_java_adapter_finds_a_wrong_letter(cli):
    if not shutil.which("javac"):
        unavailable("needs javac on PATH")
    manual = write_the_manuals_adapter("java", "Adapter.java")
    shutil.copy(Path(__file__).with_name("MyScrabble.java"), ".")
    compiler, command = re.search(r"(javac .*) && scorepipe (.*)", manual).groups()
    subprocess.run(shlex.split(compiler), check=True)
    report = cli.report(command, code=1)
    assert [row["message"] for row in report["diagnoses"]] == [
        "K is worth 4 in your program and should be 5"
    ]
    assert report["unexplained"] == 0
