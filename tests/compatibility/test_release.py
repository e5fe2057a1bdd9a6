"""What a release offered still works, and what it wrote still opens.

Additions pass; removals and changes fail, unless corrections.py pins the change.
"""

import json
from pathlib import Path

import pandas as pd
import pytest

import pipeline
from tests.compatibility import frames
from tests.compatibility.released import (
    FIRST,
    RELEASES,
    SECOND,
    THIRD,
    assert_holds,
    contents,
    expected,
)
from tests.compatibility.surface import HELP_WIDTH, declared_options, surface
from tests.support.commands import PYTHON, ROOT, read_rows, sampled

WRITTEN = FIRST / "written"
COMMANDS = [
    pytest.param(
        release, line["command"], line["exit code"], id=f"{release.name} {line['command']}"
    )
    for release in RELEASES
    for line in expected(release, "commands.txt")
]
RESULTS = (
    "normalized_word",
    "base_score",
    "letter_bonus",
    "subtotal",
    "word_bonus",
    "score",
    "error_code",
)
in_third_release = pytest.mark.parametrize("release", [THIRD], ids=[THIRD.name])


@pytest.fixture
def release():
    return FIRST


def offered(release):
    return json.loads((release / "surface.json").read_text(encoding="utf-8"))


def test_nothing_that_was_offered_is_gone(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", HELP_WIDTH)
    today = surface(lambda arguments: cli("", *arguments).out, ROOT / "docs")
    # The help pages were read whole: no flag was cut short or lost in a wrapped line.
    shown = {name for name in today["commands"] if name.split()[-1] not in ("-h", "--help")}
    declared = declared_options()
    assert {name for name, hidden in declared.items() if not hidden} <= shown <= declared.keys()

    # The help leaves out the options that a command only refuses, which earlier releases listed.
    # Those must still be known, and no other may leave --help-all.
    refused = set(offered(THIRD)["hidden options"])
    today["hidden options"] += today["commands"]
    for release in RELEASES:
        for kind, names in offered(release).items():
            assert names
            kept = set(today[kind]) | (refused if kind == "commands" else set())
            assert set(names) - kept == set(), f"{release.name}: {kind}"


@pytest.mark.parametrize(("release", "line", "code"), sampled(COMMANDS))
def test_a_released_command_gives_what_it_gave(cli, release, line, code):
    written = release / "written"
    command, _, printed = line.replace("{python}", PYTHON).partition(" > ")
    outcome = cli(command, code=code)
    if printed:
        Path(printed).write_text(outcome.out, encoding="utf-8")
    names = [word for word in line.split() if (written / word).exists()]
    assert names
    for name in names:
        if name.endswith((".gz", ".xlsx")):
            today, released = (cli("scrabble", path).rows for path in (name, written / name))
            assert [row["score_input"] for row in today] == [row["score_input"] for row in released]
        else:
            parts = ("_manifest.json", "part-000000.parquet") if name.endswith("/") else ("",)
            for file in (name + part for part in parts):
                assert_holds(contents(Path(file)), expected(release, file), file)


@in_third_release
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("call", frames.CALLS, ids=lambda call: call.__name__)
def test_a_released_call_gives_what_it_gave(cli, release, call):
    name = f"api/{call.__name__}.json"
    assert_holds(frames.as_rows(call()), expected(release, name), name)


@in_third_release
@pytest.mark.parametrize(
    ("command", "page"),
    [
        ("results inputs/sheet.csv", "page.html"),
        ("moves inputs/moves.csv", "page.md"),
        ("gcg inputs/games", "page.md"),
    ],
)
def test_a_page_has_its_title_and_players(cli, release, command, page):
    cli(command, "--page", page, "--title", "Spring Cup")
    text = Path(page).read_text(encoding="utf-8")
    assert "Spring Cup" in text
    assert "Otter" in text


@in_third_release
def test_a_released_folder_with_doubts_opens_whole(cli, release):
    rescored = cli("wordz levels written/folder/ --accumulate --corrections")
    assert rescored.column("points") == [row["points"] for row in read_rows("inputs/export.csv")]


@pytest.mark.parametrize(
    "name", ["plays.csv", "plays.tsv.gz", "plays.jsonl", "plays.parquet", "plays.xlsx", "folder"]
)
def test_released_results_open_whole(cli, name):
    rescored = cli("scrabble", WRITTEN / name).rows
    released = [[row[column] for column in RESULTS] for row in read_rows(WRITTEN / "plays.csv")]
    assert [[row[column] for column in RESULTS] for row in rescored] == released
    assert [[row[f"{column}_input"] for column in RESULTS] for row in rescored] == released


def test_released_cases_keep_their_expected_values(cli):
    cli("verify scrabble written/cases.csv --actual score=expected_score")


def test_a_released_folder_can_be_replaced(cli):
    cli("catan tokens inputs/catan_tokens.csv -o written/folder/ --overwrite")
    assert "pips" in read_rows("written/folder/")[0]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["frame_of_results", "frame_of_moves"])
def test_a_frame_that_the_release_scored_gives_its_standings(cli, name):
    ranked = pipeline.standings(pd.read_parquet(SECOND / f"written/{name}.parquet"))
    Path("standings.csv").write_text(ranked.to_csv(index=False, lineterminator="\n"))
    assert read_rows("standings.csv") == expected(SECOND, f"{name}_standings.csv")
