"""Programs as they are: their own signatures, their failures, and one version against the next."""

import os
from pathlib import Path

import pandas as pd
import pytest

from pipeline.testing import assert_scorer
from pipeline.verify.programs.processes import split_command
from tests.support.commands import PYTHON, ROOT
from tests.verify import scorers
from tests.verify.test_diagnosis import scorer

PLAIN = f"""import sys
sys.path.insert(0, {str(ROOT / "tests/verify")!r})
import scorers
def plain(word): return scorers.scrabble(word, "", 1)
"""


def program(*bugs):
    """Write a Scrabble scorer with these faults, and return the option that calls it."""
    name = "_".join(["v", *bugs]).replace(" ", "")
    Path(f"{name}.py").write_text(
        f"{PLAIN}def f(**case): return scorers.scrabble(**case, bugs={bugs})"
    )
    return f"--call {name}.py:f"


@pytest.mark.parametrize(
    "source",
    [
        pytest.param("def f(text): return plain(text)", id="parameter of another name"),
        pytest.param("def f(word, /): return plain(word)", id="positional-only parameter"),
        pytest.param("async def f(word): return plain(word)", id="async function"),
        pytest.param("assert len(sys.argv) == 1\nf = plain", id="module sees no arguments"),
        pytest.param(
            "def f(word): return {'score': plain(word), 'base_score': plain(word), 'other': 1}",
            id="dict of results with a stray key",
        ),
    ],
)
def test_a_function_of_the_word_alone(cli, source):
    Path("mine.py").write_text(PLAIN + source)
    report = cli.report("verify scrabble --call mine.py:f -o out.csv")
    assert report["verdicts"] == {"match": 1000}
    assert 'untested: cases that need "letter_multipliers"' in report["notices"][0]
    assert report["headline"].endswith("cases with no letter_multipliers and no word_multiplier.")


def test_a_parameter_without_a_column_stops_the_run_and_either_advice_works(cli):
    source = (
        "def f(word, bonuses='', times=1):\n"
        "    return scorers.scrabble(word, bonuses, times) + 999 * (times == 3)"
    )
    Path("mine.py").write_text(PLAIN + source)
    command = "verify scrabble --call mine.py:f -o out.csv"
    said = cli.refusal(command)
    for name in ("bonuses", "times", "letter_multipliers", "word_multiplier"):
        assert f'"{name}"' in said
    cli(f"{command} --without letter_multipliers --without word_multiplier")
    renamed = source.replace("bonuses", "letter_multipliers").replace("times", "word_multiplier")
    Path("renamed.py").write_text(PLAIN + renamed)
    report = cli.report(command.replace("mine", "renamed"), code=1)
    assert "999 too high" in report["patterns"][0]["message"]


def test_a_spare_parameter_is_no_fault_if_every_column_is_tested():
    def score(word, letter_multipliers, word_multiplier, verbose=False):
        return scorers.scrabble(word, letter_multipliers, word_multiplier)

    assert_scorer("scrabble", score)


def test_a_command_may_print_json_and_lack_columns(cli):
    Path("mine.py").write_text(
        PLAIN + 'print(\'{"score": %d, "base_score": 0}\' % plain(sys.argv[1]))'
    )
    report = cli.report(
        "verify scrabble --rows 3 -o out.csv --run-each", f"{PYTHON} -S mine.py {{word}}", code=1
    )
    assert report["difference_examples"][0]["actual_base_score"] == "0"


def test_without_and_max_length(cli):
    rows = cli("cases scrabble --without letter_multipliers --max-length 4").rows
    assert len(rows) == 1000
    assert {row["letter_multipliers"] for row in rows} == {""}
    assert max(len(row["word"]) for row in rows) == 4
    assert "word_multiplier" in cli.refusal("cases scrabble --without word")


def test_a_word_premium_always_has_a_free_square(cli):
    for row in cli("cases scrabble --rules tournament --valid-only --rows 5000").rows:
        letter_premiums = row["letter_multipliers"].count(":")
        assert row["word_multiplier"] == "1" or letter_premiums < len(row["word"])


def test_an_earlier_verdicts_file_gives_the_programs_answers(cli):
    first = cli.report(f"verify scrabble {program('J')} -o old.csv", code=1)
    cli("cases scrabble -o cases.csv")
    again = cli.report("verify scrabble cases.csv --results old.csv -o new.csv", code=1)
    assert again["differences"] == first["differences"] > 0


@pytest.mark.parametrize(
    "form",
    [
        pytest.param("--call mine.py:f", id="function"),
        pytest.param(f"--run-each '{PYTHON} -S mine.py {{word}}'", id="process for each case"),
    ],
)
def test_a_program_that_never_answers_is_told_so(cli, form):
    Path("mine.py").write_text(
        "def f(word): import no_such_module\nif __name__ == '__main__': f('')"
    )
    Path("in.csv").write_text("word\ncat\nCAT\nc4t\n")
    report = cli.report(f"verify scrabble in.csv -o out.csv {form}", code=1)
    assert report["headline"].startswith("The program never answered (ModuleNotFoundError")
    assert (report["diagnoses"], report["verdicts"].get("match")) == ([], None)


def test_each_kind_of_accepted_character_is_named(cli):
    Path("mine.py").write_text(
        PLAIN + "def f(word): return plain(word.replace(' ', '').replace('4', ''))"
    )
    found = cli.report("verify scrabble --call mine.py:f -o out.csv", code=1)["diagnoses"]
    assert {row["accepts"]: row["example"]["word"] for row in found} == {
        "spaces": " C",
        "digits": "4T",
    }


@pytest.mark.parametrize("old", ["old.csv", "old.parquet"])
@pytest.mark.slow
def test_old_against_new(cli, old):
    first = program("J", "word first", "any factor")
    cli(f"verify scrabble {first} -o {old} --save-baseline b.json", code=1)
    fixed = f"verify scrabble {program('J', 'any factor')} -o new.csv"
    report = cli.report(f"{fixed} --against {old}")
    assert report["new_differences"] == 0
    assert report["changed_differences"] > 0
    assert report["mended_differences"] > 0
    by_baseline = cli.report(f"{fixed} --baseline b.json", code=1)
    assert by_baseline["changed_differences"] == report["changed_differences"]
    cli(f"{fixed} --baseline b.json --allow-changed")
    assert_scorer("scrabble", scorer("scrabble", "J"), baseline="b.json", allow_changed=True)

    broken = cli.report(
        f"verify scrabble {program('J', 'bingo')} -o new.csv --against {old}", code=1
    )
    assert [(row["kind"], row["new"]) for row in broken["diagnoses"]] == [
        ("bingo_bonus", True),
        ("letter_value", False),
    ]


def test_assert_scorer_takes_cases(cli):
    cases = pd.DataFrame({"word": ["cat", "jam"]})
    cases.to_csv("cases.csv", index=False)
    assert_scorer("scrabble", scorers.scrabble, cases="cases.csv")
    with pytest.raises(AssertionError, match="1 of 2 cases"):
        assert_scorer("scrabble", scorer("scrabble", "J"), cases=cases)


def test_backslashes_are_paths_where_the_system_says_so(monkeypatch):
    monkeypatch.setattr(os, "sep", "\\")
    words = split_command(r'"C:\My Tools\score.exe" data\in.csv')
    monkeypatch.undo()
    assert words == [r"C:\My Tools\score.exe", r"data\in.csv"]
