"""Each finding's test to paste, and how findings are shown."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from pipeline.testing import refuses
from tests.support.commands import PYTHON
from tests.verify import scorers, test_boards
from tests.verify.diagnosing import diagnosed, rows_of
from tests.verify.simulation import findings_of, passes
from tests.verify.test_diagnosis import NAMED, UNKNOWN, scorer
from tests.verify.test_fitting import PLAIN, program

FAULTS = [
    (job, bug) for job in NAMED for bug in (*list(NAMED[job])[::2], *UNKNOWN.get(job, ())[:1])
]


@pytest.mark.parametrize(("job", "bug"), FAULTS)
def test_each_test_fails_on_the_faulty_function_and_passes_on_a_right_one(job, bug):
    findings = findings_of(diagnosed(job, scorer(job, bug))[0])
    assert findings
    for finding in findings:
        assert not passes(finding["test"], scorer(job, bug)), finding
        assert passes(finding["test"], scorer(job)), finding


@pytest.mark.parametrize(
    "source",
    [
        pytest.param("async def f(text, /): return {'score': str(own(text))}", id="every form"),
        pytest.param("def f(word): return f'{own(word)}.0'", id="text with a point"),
        pytest.param(
            "def f(word): return own(word) if word.strip().isalpha() else {'score': None}",
            id="a dict only to refuse",
        ),
        pytest.param("def f(word): return float(own(word))", id="float"),
        pytest.param(
            "def f(word): return {'score': plain(word), 'base_score': own(word)}",
            id="another result",
        ),
    ],
)
def test_a_printed_test_runs_as_it_is_in_the_functions_own_file(cli, source):
    def module(bugs):
        return f"{PLAIN}def own(word): return scorers.scrabble(word, '', 1, {bugs})\n{source}\n"

    Path("mine.py").write_text(module(["J", "trims"]))
    said = cli("verify scrabble --call mine.py:f -o out.csv", code=1).err
    tests = [line for line in said.splitlines() if "assert " in line]
    assert tests
    for test in tests:
        exec(module([]) + test, {})
        with pytest.raises(AssertionError):
            exec(module(["J", "trims"]) + test, {})


def test_a_line_of_json_can_be_piped_to_the_program(cli):
    Path("mine.py").write_text(
        f"{PLAIN}import json\n"
        "for case in map(json.loads, sys.stdin):\n"
        "    premiums = ';'.join('%d:%d' % tuple(own) for own in case['letter_multipliers'])\n"
        "    score = scorers.scrabble(case['word'], premiums, case['word_multiplier'], sys.argv)\n"
        "    print(json.dumps({'case_id': case['case_id'], 'score': score}))\n"
    )
    command = "verify scrabble --valid-only --run-format jsonl -o out.csv --run"
    said = cli(command, f"{PYTHON} -S mine.py 'letter ignored'", code=1).err
    (line,) = (line for line in said.splitlines() if line.startswith("{"))
    for bugs, side in ((["letter ignored"], "actual"), ([], "expected")):
        printed = subprocess.check_output([sys.executable, "mine.py", *bugs], input=line, text=True)
        assert json.loads(printed)["score"] == json.loads(line)[side]
    assert json.loads(line)["actual"] != json.loads(line)["expected"]


def test_an_example_is_shrunk_to_what_matters(cli):
    Path("in.csv").write_text("word,letter_multipliers,word_multiplier\nprojects,0:2;7:3,3\n")
    (found,) = cli.report(f"verify scrabble in.csv {program('bingo', 'J')}", code=1)["diagnoses"]
    assert found["example"] == {
        "word": "J",
        "letter_multipliers": "",
        "word_multiplier": "1",
        "expected": 8,
        "actual": 1,
    }


def test_a_boards_example_has_no_tile_to_spare():
    (found,) = rows_of(diagnosed("board", test_boards.scorer("X"))[0], "diagnoses")
    assert (found["example"]["moves"], len(found["example"]["word"])) == ("[]", 2)


def test_a_missing_import_is_no_refusal():
    assert refuses(lambda: scorers.scrabble("c4t", "", 1))
    assert not refuses(lambda: scorers.scrabble("cat", "", 1))
    with pytest.raises(NameError):
        refuses(lambda: eval("score('cat')"))


@pytest.mark.slow
def test_one_screen_has_one_board_and_three_patterns(cli):
    Path("mine.py").write_text(
        f"{PLAIN}import board_scorers\n"
        "def f(board, row, column, direction, word):\n"
        "    bugs = ['no bingo', 'last row', 'one cross']\n"
        "    score = board_scorers.board(board, row, column, direction, word, bugs)\n"
        "    return score + 99 * ('Q' in word) + 77 * (len(word) == 5) + 55 * (row == 2)\n"
    )
    outcome = cli("verify board --valid-only --call mine.py:f -o out.csv --report r.json", code=1)
    assert len(json.loads(Path("r.json").read_text())["patterns"]) > 3
    assert (outcome.err.count("[ ] new"), outcome.err.count("Covers ")) == (1, 3)
    assert "should have a score" not in Path("r.json").read_text()


def test_a_known_fault_is_no_failing_junit_test(cli):
    cli(f"verify scrabble {program('J')} -o out.csv --save-baseline b.json", code=1)
    command = f"verify scrabble {program('J', 'bingo')} -o out.csv --baseline b.json"
    cli(command, "--report", "r.xml", code=1)
    suite = ElementTree.parse("r.xml").find("testsuite")
    endings = {case.get("name"): case[0].tag for case in suite.iter("testcase")}
    assert endings == {
        "all rows": "failure",
        "1: bingo_bonus": "failure",
        "2: known": "skipped",
    }
    assert [suite.get(name) for name in ("tests", "failures", "skipped")] == ["3", "2", "1"]
    assert all(float(own.get("time")) >= 0 for own in suite.iter("testcase"))
    assert float(suite.get("time")) > 0
