"""What a release offered still works, and what it wrote still opens.

Additions pass; removals and changes fail.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import pipeline
from tests.compatibility.surface import surface
from tests.support.commands import PYTHON, ROOT, foreign_options, read_rows

FIRST, SECOND = RELEASES = sorted(Path(__file__).parent.glob("version_1*"))
WRITTEN = FIRST / "written"
COMMANDS = [
    pytest.param(release, line, id=f"{release.name} {line}")
    for release in RELEASES
    for line in (release / "commands.txt").read_text(encoding="utf-8").splitlines()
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
# Results that were wrong, by file.
CORRECTED = {
    # Today's level was compared with the total after every session.
    "version_1_extended/sessions.csv": {"level_delta"},
    "version_1_extended/folder/": {"level_delta", "compared", "mismatches", "mismatch_examples"},
    "version_1_extended/export.json": {"compared", "mismatches", "mismatch_examples"},
}
# The wording of messages is not promised.
PROSE = {"headline", "notices", "message", "error_message", "detail", "working"}


@pytest.fixture
def release():
    return FIRST


@pytest.fixture
def cli(cli, release):
    shutil.copytree(release, ".", dirs_exist_ok=True)
    return cli


def assert_holds(today, released, place, corrected=frozenset()):
    """Today's value has all that the released one had, and perhaps more keys."""
    if isinstance(released, dict):
        assert released.keys() <= today.keys(), place
        for key in released.keys() - PROSE - corrected:
            assert_holds(today[key], released[key], f"{place}.{key}", corrected)
    elif isinstance(released, list):
        assert len(today) == len(released), place
        for number, (new, old) in enumerate(zip(today, released, strict=True)):
            assert_holds(new, old, f"{place}[{number}]", corrected)
    else:
        assert today == released, place


def contents(path):
    if path.suffix == ".json":
        return json.loads(path.read_text(encoding="utf-8"))
    if path.suffix == ".jsonl":
        return list(map(json.loads, path.read_text(encoding="utf-8").splitlines()))
    return read_rows(path)


def test_nothing_that_was_offered_is_gone(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    today = surface(lambda arguments: cli("", *arguments).out, ROOT / "docs")
    for release in RELEASES:
        for kind, names in json.loads((release / "surface.json").read_text()).items():
            assert names
            gone = set(names) - set(today[kind])
            # The help leaves out the options that a command only refuses.
            hidden = {
                name
                for name in gone
                if " --" in name and not foreign_options(name.split()[:-1], name)
            }
            assert gone - hidden == set(), kind


@pytest.mark.parametrize(("release", "line"), COMMANDS)
def test_a_released_command_gives_what_it_gave(cli, release, line):
    written = release / "written"
    code, _, command = line.partition(" ")
    command, _, printed = command.replace("{python}", PYTHON).partition(" > ")
    outcome = cli(command, code=int(code))
    if printed:
        Path(printed).write_text(outcome.out, encoding="utf-8")
    names = [word for word in line.split() if (written / word).exists()]
    assert names
    for name in names:
        corrected = CORRECTED.get(f"{release.name}/{name}", set())
        if name.endswith((".gz", ".xlsx")):
            today, released = (cli("scrabble", path).rows for path in (name, written / name))
            assert [row["score_input"] for row in today] == [row["score_input"] for row in released]
        elif name.endswith("/"):
            for file in ("_manifest.json", "part-000000.parquet"):
                assert_holds(
                    contents(Path(name, file)),
                    contents(written / name / file),
                    name + file,
                    corrected,
                )
        else:
            assert_holds(contents(Path(name)), contents(written / name), name, corrected)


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
def test_a_frame_that_the_release_scored_gives_its_standings(name):
    ranked = pipeline.standings(pd.read_parquet(SECOND / f"written/{name}.parquet"))
    released = (SECOND / f"written/{name}_standings.csv").read_text()
    assert ranked.to_csv(index=False) == released
