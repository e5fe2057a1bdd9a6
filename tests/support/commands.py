"""Running scorepipe from tests, and reading what it wrote."""

import csv
import io
import json
import os
import re
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pyarrow.parquet as pq
import pytest
import typer

from pipeline.cli.main import _app, run

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "sample_data"
SCOREPIPE = [sys.executable, "-m", "pipeline"]
PYTHON = shlex.quote(sys.executable)
# How many times as many seeds the property tests take.
FUZZ = int(os.environ.get("SCOREPIPE_FUZZ", "1"))

# Runs the command, and is killed at the rename with that number.
KILLED = """
import os, signal, sys
from pipeline.cli.main import run
replace, renames = os.replace, iter(range(int(sys.argv[1]), -1, -1))
os.replace = lambda *paths: replace(*paths) if next(renames) else os.kill(os.getpid(), 9)
sys.exit(run(sys.argv[2:]))
"""

# Each command that reads a table, and its sample.
TABLE_COMMANDS = {
    "scrabble": "scrabble_plays.csv",
    "scrabble --rules tournament": "tournament_plays.csv",
    "wordz words": "wordz_words.csv",
    "wordz rounds": "wordz_rounds.csv",
    "wordz levels": "wordz_totals.csv",
    "wordz levels --accumulate": "wordz_sessions.csv",
    "wordz replay": "wordz_log.csv",
    "catan tokens": "catan_tokens.csv",
    "catan corners": "catan_corners.csv",
}


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out, newline="")))

    def column(self, name):
        return [row[name] for row in self.rows]


@cache
def _root():
    return typer.main.get_command(_app())


def foreign_options(arguments, said):
    """The options that a message advises and its command lacks. Every run of a test is checked."""
    command = _root()
    for word in arguments:
        command = getattr(command, "commands", {}).get(word, command)
    if hasattr(command, "commands"):
        return set()
    own = {flag for option in command.params for flag in option.opts} | {"--help"}
    known = set(re.findall(r"--[a-z-]+", " ".join(arguments))) | own
    # Advice may send the user to another command.
    said = re.sub(r"scorepipe \w+ --.*|scorepipe wordz levels .*|No such option.*", "", said)
    return set(re.findall(r"(?<![\w'\"-])--[a-z]{2}[a-z-]*", said)) - known


class Commands:
    def __init__(self, capfd):
        self._capfd = capfd

    def __call__(self, command, *more, code=0):
        outcome = Outcome(run([*shlex.split(command), *map(str, more)]), *self._capfd.readouterr())
        assert code is None or outcome.code == code, outcome.err
        assert foreign_options([*shlex.split(command), *map(str, more)], outcome.err) == set(), (
            outcome.err
        )
        return outcome

    def on(self, content, command="scrabble", *, name="in.csv", code=0):
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self(command, name, code=code)

    def report(self, command, *more, code=0):
        self(command, *more, "--report", "report.json", code=code)
        return json.loads(Path("report.json").read_text())

    def refusal(self, command, *more):
        """The one message of a run that cannot go on."""
        (message,) = self(command, *more, code=2).err.splitlines()
        return message


def start(command, *more, **settings):
    """A real process."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(
        [*SCOREPIPE, *shlex.split(command), *map(str, more)], **pipes | settings
    )


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)


def unavailable(reason):
    """Skip, except where everything is meant to be installed."""
    (pytest.fail if os.environ.get("SCOREPIPE_NO_SKIPS") else pytest.skip)(reason)


def write_csv(path, rows, **dialect):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows(rows)


def read_cells(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def read_rows(path):
    if str(path).endswith((".parquet", "/")):
        return pq.read_table(path).to_pylist()
    header, *rows = read_cells(path)
    return [dict(zip(header, row, strict=True)) for row in rows]
