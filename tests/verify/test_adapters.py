"""Mistakes in passing a case on, what a pass leaves untested, and programs that print more."""

import json
from pathlib import Path

import pandas as pd
import pytest

from pipeline.errors import ScorepipeError
from pipeline.testing import assert_scorer
from tests.support.commands import PYTHON, read_rows, write_csv
from tests.verify import board_scorers, scorers
from tests.verify.diagnosing import diagnosed, rows_of
from tests.verify.simulation import EMPTY_BOARD, findings_of, passes
from tests.verify.test_boards import grid_of, scorer
from tests.verify.test_fitting import PLAIN, program

TURNED = {"across": "down", "down": "across"}


def transposed(board):
    return "/".join(map("".join, zip(*board.split("/"), strict=True)))


def by_tiles(board, tiles):
    """Scores any tiles that lie anywhere, and checks nothing."""
    rows = enumerate(board.split("/"))
    old = {(r, c): tile for r, line in rows for c, tile in enumerate(line) if tile != "."}
    new = {(row, column): letter for row, column, letter in tiles}
    letters, total = old | new, 50 if len(new) == 7 else 0
    steps = (board_scorers.ACROSS, board_scorers.DOWN)
    for word in {
        tuple(board_scorers.line_through(own, step, letters)) for own in new for step in steps
    }:
        points, factor = 0, 1
        for square in word:
            premium = board_scorers.premium_at(square, 15, ()) if square in new else "."
            value = board_scorers.VALUES.get(letters[square], 0)
            points += value * board_scorers.LETTER_FACTORS.get(premium, 1)
            factor *= board_scorers.WORD_FACTORS.get(premium, 1)
        total += points * factor if len(word) > 1 else 0
    return total


def moving_tiles(move):
    return lambda board, tiles: by_tiles(
        board, [(*move(r, c), own) for r, c, own in json.loads(tiles)]
    )


def changing(change, *bugs):
    def function(board, row, column, direction, word):
        return scorer(*bugs)(*change(board, row, column, direction), word)

    return function


def replaying_from_one(moves, tiles):
    laid = {(r + 1, c + 1): own for move in json.loads(moves) for r, c, own in move["tiles"]}
    return moving_tiles(lambda r, c: (r + 1, c + 1))(grid_of(laid, 15), tiles)


def right_in_any_form(**case):
    if "moves" in case:
        laid = {(r, c): own for move in json.loads(case["moves"]) for r, c, own in move["tiles"]}
        case["board"] = grid_of(laid, 15)
    return (
        by_tiles(case["board"], json.loads(case["tiles"])) if "tiles" in case else scorer()(**case)
    )


ADAPTERS = {
    "tiles swapped": (moving_tiles(lambda r, c: (c, r)), "swaps rows and columns"),
    "board swapped": (changing(lambda b, r, c, d: (transposed(b), r, c, d)), "swaps rows and"),
    "start swapped": (changing(lambda b, r, c, d: (b, c, r, d)), "the row and the column where"),
    "direction swapped": (changing(lambda b, r, c, d: (b, r, c, TURNED[d])), "across and down"),
    "tiles from 1": (moving_tiles(lambda r, c: (r + 1, c + 1)), "columns that are one too high"),
    "rows from 1": (changing(lambda b, r, c, d: (b, r + 1, c, d)), "rows that are one too high"),
    "one too low, and X": (changing(lambda b, r, c, d: (b, r - 1, c - 1, d), "X"), "one too low"),
    "every move from 1": (replaying_from_one, "one too high"),
    "no board": (lambda board, tiles: by_tiles("", json.loads(tiles)), "does not pass the board"),
    "no board, checked": (changing(lambda b, r, c, d: (EMPTY_BOARD, r, c, d)), "pass the board"),
}


@pytest.mark.parametrize("mistake", ADAPTERS)
def test_a_mistake_in_the_adapter_is_the_one_finding(mistake):
    function, said = ADAPTERS[mistake]
    summary, _ = diagnosed("board", function)
    (finding,) = findings_of(summary)
    assert "adapter" in finding["message"]
    assert said in finding["message"]
    test = finding["test"].replace("replaying_from_one", "function")
    assert (passes(test, function), passes(test, right_in_any_form)) == (False, True)


@pytest.mark.slow
def test_a_program_that_is_mostly_wrong_by_itself_has_a_sound_adapter():
    summary, names = diagnosed("board", scorer("reused", "no cross", "no letter premium"))
    assert (rows_of(summary, "adapter"), summary.figure("unexplained")) == ([], 0)
    assert "cross_words_ignored" in names


def test_the_advice_to_try_another_tile_set_works(cli):
    command = f"verify scrabble {program('french')} --valid-only -o out.csv"
    said = cli(command, code=1).err
    assert (
        "1. Your program has the letter values of another tile set: try --tile-set french" in said
    )
    assert "is worth" not in said
    cli(command, "--tile-set", "french")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bug", "squares"),
    [("centre", "H8"), ("no letter premium", "D8 H4 H12 L8")],
)
def test_a_claim_is_no_wider_than_the_first_plays_that_were_tried(bug, squares):
    def opening(row, column, direction, word):
        return scorer(bug)(EMPTY_BOARD, row, column, direction, word)

    summary, names = diagnosed("board", opening)
    assert names == {f"square_premium {square}" for square in squares.split()}
    assert rows_of(summary, "diagnoses")[0]["message"].endswith("other squares may be wrong too")


def test_a_pass_says_what_went_untested(cli):
    Path("mine.py").write_text("def f(tiles): return 6")
    options = "--tile-set spanish --valid-only --rows 1 --call mine.py:f -o out.csv"
    (notice,) = cli.report(f"verify board {options}")["notices"]
    for untested in ("CH, LL and RR", "have a gap", "--suite strict", "invalid cases"):
        assert untested in notice


def lax(board, tiles, row, column, direction, word):
    """Checks that a play is joined to the board, but not its shape."""
    scorer()(board, row, column, direction, word)
    return by_tiles(board, json.loads(tiles))


def strict(board, tiles, row, column, direction, word):
    places = range(len(word))
    line = [(row + n, column) if direction == "down" else (row, column + n) for n in places]
    squares = [(r, c) for r, c, _ in json.loads(tiles)]
    if len(squares) > 7 or not set(squares) <= set(line):
        raise ValueError("bad shape")
    return lax(board, tiles, row, column, direction, word)


def d_is_three(board, tiles):
    return by_tiles(board.replace("D", "B"), json.loads(tiles.replace("D", "B")))


def test_the_strict_suite_fails_a_program_that_takes_any_shape():
    assert_scorer("board", lax, rows=300)
    assert_scorer("board", strict, rows=300, suite="strict")
    with pytest.raises(AssertionError, match="3 faults explain every") as failure:
        assert_scorer("board", lax, rows=300, suite="strict")
    for shape in ("plays with a gap", "not in one line", "more than 7 tiles"):
        assert shape in str(failure.value)
    with pytest.raises(AssertionError, match="D is worth 3"):
        assert_scorer("board", d_is_three, rows=300, suite="strict")
    with pytest.raises(ScorepipeError, match="take tiles"):
        assert_scorer("board", scorer(), suite="strict")


CASES = [["word"], ["cat"], ["jam"], ["c4t"]]


@pytest.mark.parametrize(
    ("output", "skipped"),
    [
        pytest.param("ready\ncase_id,score\n1,5\n2,12\n3,\ndone, 3 cases\n", 2, id="banner"),
        pytest.param(
            "case_id,score\n5\n1,5\n2\n2,12\n3\n", 2, id="bare scores, and a bare refusal"
        ),
        pytest.param('case_id,score\n"odd\n1,5\n{"a":1,"b":2}\n2,12\n3,\n', 2, id="quotes"),
        pytest.param("case_id,word\nscore;case_id\n5;1\n12;2\n;3\n", 1, id="the input's header"),
        pytest.param(
            'case_id,score,why\n1,5,\n2,12,\n3,,"no\nword"\n', 0, id="a cell of two lines"
        ),
    ],
)
def test_lines_that_are_no_answers_are_no_cases(cli, output, skipped):
    write_csv("in.csv", CASES)
    Path("printed").write_text(output)
    report = cli.report("verify scrabble in.csv --run 'cat printed' -o out.csv")
    assert (report["rows"], report["verdicts"]) == (3, {"match": 3})
    counts = [notice.split()[1] for notice in report["notices"]]
    assert counts == ([str(skipped)] if skipped else [])


def test_a_process_for_each_case_may_print_beside_its_answer(cli):
    write_csv("in.csv", CASES[:2])
    report = cli.report(
        "verify scrabble in.csv --run-each", "printf 'scoring %s\\n5\\nthe end\\n' {word}"
    )
    assert 'such as "scoring cat"' in report["notices"][-1]


def test_error_output_is_shown_only_if_the_run_fails(cli):
    write_csv("in.csv", CASES)
    for answer, code in ((12, 0), (13, 1)):
        Path("mine.sh").write_text(
            f"echo bad word >&2; printf 'case_id,score\\n1,5\\n2,{answer}\\n3,\\n'"
        )
        said = cli("verify scrabble in.csv --run 'sh mine.sh' -o out.csv", code=code).err
        assert ("bad word" in said) == bool(code)


def test_json_lines_has_real_lists_and_numbers(cli):
    header = ["word", "letter_multipliers", "word_multiplier", "blanks", "bingo"]
    write_csv(
        "in.csv", [header, ["QUIZ", "0:DL, 3:3;", "TW", "1;", "0"], ["CAT", "first", "x", "", ""]]
    )
    Path("mine.py").write_text(
        "import sys; cases = sys.stdin.read(); open('got', 'w').write(cases); print(cases)\n"
        """print('{"case_id": 2, "score": 0, "error": "no"}\\n7\\n{"case_id": 1, "score": 153}')"""
    )
    command = "verify scrabble in.csv --rules tournament --run-format jsonl -o out.csv --run"
    assert "Skipped 3 lines" in cli(command, f"{PYTHON} -S mine.py").err
    good, bad = map(json.loads, Path("got").read_text().splitlines())
    assert [good[name] for name in header] == ["QUIZ", [[0, 2], [3, 3]], 3, [1], False]
    assert [bad[name] for name in header] == ["CAT", "first", "x", [], False]
    assert [row["detail"] for row in read_rows("out.csv")] == ["", "no"]


def test_the_advice_to_pass_jsonl_works(cli):
    write_csv("in.csv", CASES[:2])
    Path("mine.py").write_text("import json; print(json.dumps(json.loads(input()) | {'score': 5}))")
    command = f"verify scrabble in.csv --run '{PYTHON} -S mine.py' -o out.csv"
    assert "--run-format jsonl" in cli(command, code=1).err
    cli(command, "--run-format", "jsonl")


def test_the_case_that_stops_a_program_is_its_example(cli):
    write_csv("in.csv", [["word"], ["cat"], ["cat"], ["jam"], ["cat"], ["a"]])
    Path("mine.py").write_text(
        "import sys; print('case_id,score')\n"
        "for line in list(sys.stdin)[1:]: print(line[0], {'cat': 5}[line.split(',')[1]], sep=',')"
    )
    report = cli.report(f"verify scrabble in.csv --run '{PYTHON} -S mine.py' -o out.csv", code=1)
    (pattern,) = report["patterns"]
    assert (pattern["covers"], pattern["example"]["word"]) == (1, "jam")
    assert "stopped after 2 answers" in report["notices"][-1]


def test_a_program_that_keeps_state_is_told_that_its_example_is_right_alone(cli):
    Path("mine.py").write_text(
        f"{PLAIN}seen = []\ndef f(word): seen.append(word); return plain(''.join(seen))"
    )
    write_csv("in.csv", [["word"], *[["cat"]] * 4])
    said = cli("verify scrabble in.csv --call mine.py:f -o out.csv", code=1).err
    assert "Asked alone, the example below is right" in said


def test_a_program_with_a_dictionary_is_judged_on_the_words_that_it_takes():
    words = ["JAM", "JOG", "JET", "RAJ", "MAT", "GOT", "TAR", "GEM", "ROE"]

    def checking(word):
        return scorers.scrabble(words[words.index(word)], "", 1, ["J"])

    with pytest.raises(AssertionError, match="J is worth 1"):
        assert_scorer("scrabble", checking, cases=pd.DataFrame({"word": words}))
