"""Cases, the five forms of verify, and baselines."""

import json
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support import oracle
from tests.support.commands import PYTHON, read_rows, write_csv
from tests.support.subjects import JOBS
from tests.verify import scorers

PROGRAM = f"{PYTHON} -S {shlex.quote(scorers.__file__)}"


def test_the_command_lists_every_job():
    assert set(JOBS) == {*oracle.JOBS, "board"}


@pytest.mark.parametrize("job", oracle.JOBS)
def test_cases_agree_with_the_oracle(cli, job):
    cli(f"cases {job} -o cases.parquet --rows 1500 --seed 5")
    rows = read_rows("cases.parquet")
    for row in rows:
        expected = oracle.outcome(
            oracle.JOBS[job][0], *(row[name] for name in JOBS[job].rule_columns)
        )
        assert {name: row[f"expected_{name}"] for name in expected} == expected, row
    assert [row["case_id"] for row in rows] == list(range(1, 1501))
    assert {row["expected_error_code"] for row in rows} >= set(JOBS[job].codes)
    seeded = cli(f"cases {job} --seed 5").out
    assert cli(f"cases {job} --seed 5").out == seeded
    assert cli(f"cases {job} --seed 6").out != seeded
    assert cli(f"cases {job} --valid-only").column("expected_error_code") == [""] * 1000


@pytest.mark.slow
@pytest.mark.parametrize("job", oracle.JOBS)
def test_a_correct_scorer_passes_in_every_form(cli, job):
    main, function = oracle.JOBS[job][1], getattr(scorers, job.replace("-", "_"))
    cli(f"cases {job} -o cases.csv --rows 400")
    cases = read_rows("cases.csv")
    answers = [
        scorers.attempt(function, [row[name] for name in JOBS[job].rule_columns]) for row in cases
    ]
    write_csv(
        "both.csv",
        [
            [*cases[0], "theirs"],
            *([*row.values(), answer] for row, answer in zip(cases, answers, strict=True)),
        ],
    )
    write_csv("answers.csv", [["case_id", main], *reversed(list(enumerate(answers, 1)))])
    write_csv("few.csv", [cases[0], *(row.values() for row in cases[::20])])
    placeholders = " ".join(f"{{{name}}}" for name in JOBS[job].rule_columns)
    forms = [
        ("both.csv", "--actual", f"{main}=theirs"),
        ("cases.csv", "--results", "answers.csv", "--batch-rows", 100),
        ("cases.csv", "--results", "answers.csv", "--valid-only"),
        ("--run", f"{PROGRAM} {job}"),
        ("cases.csv", "--run", f"sh -c '{PROGRAM} {job} < $0 > $1' {{input}} {{output}}"),
        ("few.csv", "--run-each", f"{PROGRAM} {job} {placeholders}"),
        ("--call", f"{scorers.__file__}:{function.__name__}"),
    ]
    for form in forms:
        report = cli.report(f"verify {job} -o out.parquet", *form)
        assert (report["verdicts"], report["diagnoses"]) == ({"match": report["rows"]}, []), form


def test_comparison_is_exact(cli):
    rows = [
        # word, the program's score, verdict
        ("a", "1", "match"),
        ("a", "1.0", "match"),
        ("a", "1.0E0", "match"),
        ("a", " 1 ", "match"),
        ("a", "true", "wrong_value"),
        ("a", "1.01", "wrong_value"),
        ("a", "NaN", "wrongly_refused"),
        ("a", "", "wrongly_refused"),
        ("?", "0", "wrongly_accepted"),
        ("?", "", "match"),
    ]
    write_csv("in.csv", [("word", "theirs"), *((word, score) for word, score, _ in rows)])
    outcome = cli("verify scrabble in.csv --actual score=theirs", code=1)
    assert outcome.column("verdict") == [verdict for _, _, verdict in rows]

    write_csv(
        "in.csv",
        [
            ["total_points", "theirs"],
            [10**18 - 1, 10**18],
            [10**18 - 1, 10**18 + 1],
        ],
    )
    outcome = cli("verify wordz-levels in.csv --actual next_level_at=theirs", code=1)
    assert outcome.column("verdict") == ["match", "wrong_value"]


def test_a_probability_agrees_if_it_rounds_to_ours(cli):
    write_csv(
        "in.csv",
        [
            ["number", "p", "red"],
            [6, 5 / 36, True],
            [6, 0.138889, "true"],
            [6, 0.1389, True],
            [6, 5 / 36, 1],
        ],
    )
    outcome = cli("verify catan-tokens in.csv --actual probability=p --actual is_red=red", code=1)
    assert outcome.column("verdict") == ["match", "match", "wrong_value", "wrong_value"]


def test_keys(cli):
    write_csv(
        "cases.csv",
        [
            ["id", "word"],
            [1, "a"],
            [2, "b"],
            [3, "c"],
        ],
    )
    write_csv(
        "answers.csv",
        [
            ["id", "score"],
            [9, 1],
            [3, 3],
            ["1.0", 1],
            [3, 3],
        ],
    )
    report = cli.report(
        "verify scrabble cases.csv --results answers.csv --key id -o out.parquet", code=1
    )
    assert [(row["id"], row["verdict"]) for row in read_rows("out.parquet")] == [
        ("1", "match"),
        ("2", "missing"),
        ("3", "duplicate"),
        ("9", "unexpected"),
    ]
    assert (report["rows"], report["unexplained"]) == (3, 3)
    assert "More than one case" in cli.refusal(
        "verify scrabble answers.csv --column word=score --results answers.csv --key id"
    )


def test_a_run_that_compared_nothing_fails(cli):
    outcome = cli.on("word,theirs\n", "verify scrabble --actual theirs", code=1)
    assert "no answer was compared" in outcome.err


def test_baselines(cli):
    command = "verify scrabble in.csv --actual theirs"
    write_csv(
        "in.csv",
        [
            ["word", "theirs"],
            ["a", 1],
            ["b", 9],
            ["c", 9],
        ],
    )
    cli(f"{command} --save-baseline known.json", code=1)
    assert Path("known.json").read_text().splitlines()[4:6] == [
        '    {"word": "b", "verdict": "wrong_value", "actual_score": "9"},',
        '    {"word": "c", "verdict": "wrong_value", "actual_score": "9"}',
    ]
    write_csv(
        "in.csv",
        [
            ["word", "theirs"],
            ["c", 9],
            ["b", 3],
        ],
    )
    report = cli.report(f"{command} --baseline known.json")
    assert (report["known_differences"], [row["word"] for row in report["mended"]]) == (1, ["b"])
    write_csv(
        "in.csv",
        [
            ["word", "theirs"],
            ["c", 8],
            ["b", 9],
        ],
    )
    assert cli.report(f"{command} --baseline known.json", code=1)["changed_differences"] == 1
    assert "is no baseline" in cli.refusal(f"{command} --baseline report.json")
    Path("known.json").write_text(json.dumps({"format_version": 2, "job": "scrabble"}))
    assert "format 2" in cli.refusal(f"{command} --baseline known.json")


def test_junit_stays_small_and_well_formed(cli):
    write_csv("in.csv", [["word", "theirs"], *([f"]]></x>\x1b{n}", 1] for n in range(100_000))])
    cli("verify scrabble in.csv --actual theirs -o out.parquet --report junit.xml", code=1)
    suite = ElementTree.parse("junit.xml").find("testsuite")
    assert int(suite.get("failures")) == len(suite.findall("testcase/failure")) == 2
    assert Path("junit.xml").stat().st_size < 20_000
    write_csv("in.csv", [["word", "theirs"], ["a", 1]])
    cli("verify scrabble in.csv --actual theirs --report junit.xml")
    assert [len(case) for case in ElementTree.parse("junit.xml").iter("testcase")] == [0]
