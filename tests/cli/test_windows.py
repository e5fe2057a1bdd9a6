"""What differs on Windows. These run there, or under Wine."""

import os
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")


def test_an_output_that_is_open_leaves_nothing_behind(cli):
    for name in ("out.csv", "report.json"):
        Path(name).write_text("old")
    command = "scrabble -o out.csv --report report.json"
    with open("report.json"):
        assert "report.json: it seems to be open" in cli.on("word\nqi\n", command, code=2).err
    assert sorted(os.listdir()) == ["in.csv", "out.csv", "report.json"]
    assert Path("out.csv").read_text() == "old"
    cli(f"{command} in.csv")
    assert ",11," in Path("out.csv").read_text()


@pytest.fixture
def myscore(cli, monkeypatch):
    """Writes a batch file of these lines, where only PATH leads to it."""
    Path("bin").mkdir()
    monkeypatch.setenv("PATH", os.path.abspath("bin"), prepend=os.pathsep)
    return lambda *lines: Path("bin/myscore.cmd").write_text("\n".join(["@echo off", *lines, ""]))


@pytest.mark.parametrize("name", ["myscore", "./bin/myscore"])
def test_run_finds_a_batch_file(cli, myscore, name):
    myscore("echo case_id,score", "echo 1,11")
    assert cli.on("word\nqi\n", f"verify scrabble --run {name}").column("verdict") == ["match"]


def test_a_batch_file_gets_no_text_that_it_would_obey(cli, myscore):
    myscore("echo 11")
    outcome = cli.on(
        "word\nqi\nqi&cd>ran\n", "verify scrabble --run-each 'myscore 50% {word}'", code=1
    )
    assert outcome.column("verdict") == ["match", "missing"]
    assert not Path("ran").exists()
