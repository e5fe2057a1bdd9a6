"""What one change broke in a program that had faults already."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

from tests.support.commands import ROOT
from tests.verify.diagnosing import diagnosed, names_of, rows_of
from tests.verify.simulation import Program
from tests.verify.test_fitting import PLAIN

# The last is in no catalogue.
OLD_FAULTS = [("letter", "J", 1), "centre", "no cross", "down across", "first word premium"]

# None of the stored baseline's cases runs down.
FAR_OFF = """
def score(board, direction, tiles):
    return old(board, direction, tiles) + 1000 * (direction == "down")
"""


def board_program(name, faults):
    Path(f"{name}.py").write_text(
        f"{PLAIN}import board_scorers\n"
        "def f(board, row, column, direction, word):\n"
        f"    return board_scorers.board(board, row, column, direction, word, {faults})\n"
    )
    return f"verify board --valid-only --call {name}.py:f"


def word_program(name, faults, word_factor="word_multiplier"):
    Path(f"{name}.py").write_text(
        f"{PLAIN}import scorers\n"
        "def score(word, letter_multipliers, word_multiplier):\n"
        f"    return scorers.scrabble(word, letter_multipliers, {word_factor}, bugs={faults})\n"
    )
    return f"verify scrabble --valid-only --call {name}.py:score"


def against_its_past(job, old, new):
    diagnosed(job, Program(job, old).function, can_be_asked=False, save_baseline="b.json")
    return diagnosed(job, Program(job, new).function, baseline="b.json")[0]


@pytest.mark.slow
@pytest.mark.parametrize("past", ["--baseline b.json", "--against old.csv"])
def test_the_new_fault_comes_first_and_the_known_ones_take_one_line(cli, past):
    cli(f"{board_program('old', OLD_FAULTS)} -o old.csv --save-baseline b.json", code=1)
    command = board_program("new", [*OLD_FAULTS, ("letter", "V", 5)])
    said = cli(f"{command} {past} -o new.csv --report r.xml", code=1).err.splitlines()
    (finding,) = (line for line in said if line[:1].isdecimal() and line[1:2] == ".")
    (test,) = (line for line in said if line.startswith("assert"))
    (known,) = (line for line in said if line.startswith("Known: "))
    assert finding == "1. New: V is worth 5 in your program and should be 4."
    assert test.endswith("word='AV') == 5  # yours: 6, before: 5")
    assert "J is worth 1" in known

    _, new, old = (case[0] for case in ElementTree.parse("r.xml").iter("testcase"))
    assert (new.tag, f"1. {new.get('message')}.") == ("failure", finding)
    assert (old.tag, f"{old.get('message')}.") == ("skipped", known)
    assert test in new.text


@pytest.mark.parametrize(
    ("saved", "run", "said"),
    [
        ("", "--valid-only", "without --valid-only"),
        ("--valid-only", "", "with --valid-only"),
        ("", "--seed 1", "with --seed 0"),
        ("--rows 500", "", "with --rows 500"),
    ],
)
def test_old_faults_are_not_called_new_on_cases_that_the_baseline_never_saw(cli, saved, run, said):
    Path("mine.py").write_text("def score(word): return len(word)")
    command = "verify scrabble --call mine.py:score -o verdicts.csv"
    cli(f"{command} {saved} --save-baseline b.json", code=1)
    shutil.copy("verdicts.csv", "old.csv")
    assert f"saved {said}," in cli.refusal(f"{command} {run} --baseline b.json")
    cli(f"{command} {saved} --baseline b.json")
    assert "were not in the earlier run" in cli(f"{command} {run} --against old.csv", code=1).err
    cli(f"{command} {saved} --against old.csv")


@pytest.mark.parametrize("past", ["--baseline b.json", "--against old.csv"])
def test_old_faults_stay_known_when_a_log_of_cases_grows(cli, past):
    cli("cases scrabble --rows 900 -o all.csv")
    Path("first.csv").write_text("".join(Path("all.csv").read_text().splitlines(True)[:400]))
    command = f"verify scrabble --call {ROOT}/sample_data/faulty_scorer.py:score"
    cli(f"{command} first.csv -o old.csv --save-baseline b.json", code=1)
    said = cli(f"{command} all.csv -o new.csv {past}", code=1).err
    assert "none of them is new" in said
    assert "New:" not in said


def test_verdicts_that_name_no_case_excuse_nothing(cli):
    Path("old.csv").write_text("verdict\nmatch\n")
    command = word_program("new", [("letter", "K", 4)])
    said = cli(f"{command} -o new.csv --against old.csv", code=1).err
    assert "were not in the earlier run" in said


def test_a_new_fault_with_no_name_is_described_by_how_the_answers_moved(cli):
    summary = against_its_past("scrabble", ["french"], ["french", ("long", "adds 10")])
    (pattern,) = rows_of(summary, "patterns")
    example = pattern["example"]
    assert pattern["message"].startswith("The answer is 10 higher than before in")
    assert "9 or more letters" in pattern["message"]
    assert example["actual"] == example["before"] + 10


@pytest.mark.parametrize(
    ("old", "new"),
    [
        pytest.param(["bingo"], "alphabet order", id="a whole table at once"),
        pytest.param(["trims"], "J", id="accepted input gets other answers"),
        pytest.param(["plus one"], "word ignored", id="no case right"),
    ],
)
def test_only_what_changed_is_new(cli, old, new):
    summary = against_its_past("scrabble", old, [*old, new])
    called_new = names_of(row for row in rows_of(summary, "diagnoses") if row["new"])
    assert called_new == Program("scrabble", [new]).names


@pytest.mark.slow
@pytest.mark.parametrize(
    ("job", "old", "new"),
    [
        ("board", ["one cross", "single"], ("letter", "A", 4)),
        ("board", ["no cross word premium"], "no letter premium"),
        ("scrabble", ["letter added", ("premium first", "adds 1")], "alphabet order"),
    ],
)
def test_a_fault_that_the_earlier_answers_show_is_not_new(cli, job, old, new):
    summary = against_its_past(job, old, [*old, new])
    called_new = names_of(row for row in rows_of(summary, "diagnoses") if row["new"])
    assert called_new
    assert called_new <= Program(job, [new]).names


@pytest.mark.parametrize("past", ["--baseline b.json", "--against old.csv"])
@pytest.mark.parametrize("log", ["", "log.csv"])
def test_a_fault_is_new_though_it_shifts_scores_as_a_fixed_one_did(cli, past, log):
    cli("cases scrabble --valid-only -o log.csv")
    old = word_program("old", [("letter", "B", 2)])
    cli(f"{old} {log} -o old.csv --save-baseline b.json", code=1)
    new = word_program("new", [("letter", "K", 4)])
    assert "1. New: K is worth 4" in cli(f"{new} {log} -o new.csv {past}", code=1).err


def test_a_fault_that_has_spread_is_new(cli):
    old = word_program("old", [], "{3: 1}.get(word_multiplier, word_multiplier)")
    cli(f"{old} -o out.csv --save-baseline b.json", code=1)
    said = cli(f"{word_program('new', [], '1')} -o out.csv --baseline b.json", code=1).err
    assert "1. New: Your program ignores the word premium" in said


def test_a_fault_is_new_though_one_with_no_name_was_fixed_with_it(cli):
    summary = against_its_past("scrabble", [("premium first", "doubles")], ["J"])
    assert names_of(row for row in rows_of(summary, "diagnoses") if row["new"]) == {
        "letter_value J"
    }


def test_a_fixed_fault_is_counted_and_passes(cli):
    summary = against_its_past("scrabble", ["J"], [])
    assert not summary.needs_action
    assert f"{summary.figure('mended_differences')} known differences are fixed" in summary.headline


@pytest.mark.slow
def test_a_baseline_of_the_classic_suite_still_knows_its_differences(cli):
    stored = ROOT / "tests/compatibility/version_1_extended"
    shutil.copy(stored / "written/board_baseline.json", "b.json")
    entries = json.loads(Path("b.json").read_text())["differences"]
    source = (stored / "inputs/faulty_board_scorer.py").read_text()
    Path("old.py").write_text(source)
    Path("new.py").write_text(source.replace('8: "JX"', '8: "J", 9: "X"'))
    command = "verify board --valid-only -o out.csv --call old.py:score"
    report = cli.report(f"{command} --baseline b.json")
    assert report["known_differences"] >= len(entries) > 0
    assert "Save it again" in report["notices"][0]
    assert "New" not in cli(f"{command} --baseline b.json").err
    said = cli(f"{command.replace('old', 'new')} --baseline b.json", code=1).err
    assert "1. New: X is worth 9" in said
    Path("far.py").write_text(f"{source}\nold = score\n{FAR_OFF}")
    assert "New" in cli(f"{command.replace('old', 'far')} --baseline b.json", code=1).err
    cli(f"{command} --save-baseline b.json", code=1)
    assert "Save it again" not in cli(f"{command} --baseline b.json").err
    assert "games and strict" in cli.refusal(f"{command} --suite classic")


@pytest.mark.slow
def test_verdicts_on_ones_own_cases_are_compared_case_by_case(cli):
    cli("cases board --valid-only --rows 60 -o all.csv")
    columns = ["board", "row", "column", "direction", "word", "position", "tiles"]
    pd.read_csv("all.csv")[columns].to_csv("own.csv", index=False)
    command = f"{board_program('old', ['centre'])} own.csv"
    cli(f"{command} -o old.csv", code=1)
    assert "Save it again" not in cli(f"{command} -o out.csv --against old.csv").err


@pytest.mark.slow
def test_a_baseline_cannot_fail_on_cases_that_came_after_it(cli):
    command = board_program("old", ["single"])
    cli(f"{command} -o out.csv --save-baseline b.json", code=1)
    older = json.loads(Path("b.json").read_text()) | {"differences": []}
    Path("b.json").write_text(json.dumps(older))
    cli(f"{command} -o out.csv --baseline b.json", code=1)
    del older["suite"]
    Path("b.json").write_text(json.dumps(older))
    assert "Save it again" in cli(f"{command} -o out.csv --baseline b.json").err
