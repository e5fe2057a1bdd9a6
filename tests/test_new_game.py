"""A game from outside the package gets its command, summary, cases and verify by registering."""

from pathlib import Path

import pytest

from pipeline.testing import assert_scorer
from pipeline.verify import suites as registry
from tests.support.commands import read_rows
from tests.support.darts import DARTS


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setattr(registry, "GAMES", [*registry.GAMES, DARTS])


def test_its_command_and_summary(cli):
    Path("in.csv").write_text("player,sector,ring\nAl,20,3\nAl,21,1\nBo,5,2\n")
    report = cli.report("darts in.csv -o out.csv")
    outcomes = [row["points"] or row["error_code"] for row in read_rows("out.csv")]
    assert outcomes == ["60", "out_of_range", "10"]
    assert [(row["player"], row["total"]) for row in report["groups"]] == [("Al", 60), ("Bo", 10)]
    assert "darts" in cli("--help").out


def test_its_cases_and_verify(cli):
    cli("cases darts -o cases.csv --rows 80")
    cases = read_rows("cases.csv")
    assert [cases[0][name] for name in ("sector", "ring", "expected_points")] == ["20", "3", "60"]
    cli("verify darts cases.csv --actual points=expected_points")
    Path("theirs.py").write_text("def score(sector, ring):\n    return sector + ring\n")
    report = cli.report("verify darts --call theirs.py:score --valid-only --rows 50", code=1)
    assert report["difference_examples"][0]["actual_points"] == "23"
    assert_scorer("darts", lambda sector, ring: sector * ring, valid_only=True)


def test_the_layers_below_the_games_name_none():
    package = Path(registry.__file__).parents[1]
    layers = ("engine", "verify", "tables", "summary", "render", "columns", "commands")
    files = [file for layer in layers for file in (package / layer).rglob("*.py")]
    games = ("scrabble", "wordz", "catan", "gcg")
    assert len(files) > 50
    assert [f for f in files if any(game in f.read_text("utf-8").lower() for game in games)] == []
