"""The examples in the manual of release 30ff13f still work, but for those that CHANGELOG.md names.

`manual/` has each page's examples as they were released. Never edit them: to change what one does,
quote its command in CHANGELOG.md, in backticks or on a line of a code block.
"""

import csv
import doctest
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.rebuild import console_lines, run_in_shell
from tests.support.commands import ROOT, SAMPLES, read_rows, unavailable, write_csv

MANUAL = Path(__file__).parent / "manual"
CHANGELOG = ROOT / "CHANGELOG.md"
PAGES = [
    pytest.param(page, id=page.name, marks=[pytest.mark.slow] if page.name == "README.md" else [])
    for page in sorted(MANUAL.glob("*.md"))
    if console_lines(page)
]

# Wren's 130 points are level 1, and Otter's 450 are level 2. Lynx's level is right already.
USERS = [("wren", 0), ("otter", 1), ("lynx", 1)]
SESSIONS = [
    ("wren", "b", "2026-03-02", 70),
    ("wren", "a", "2026-03-01", 60),
    ("otter", "a", "2026-03-01", 450),
    ("lynx", "a", "2026-03-01", 100),
]


def unwrapped(text):
    return re.sub(r" \\\n\s*", " ", text)


def is_exempt(command):
    """The start of a longer command does not count."""
    changelog = CHANGELOG.read_text(encoding="utf-8") if CHANGELOG.exists() else ""
    return bool(re.search(rf"(?m){re.escape(command)}(`|$)", unwrapped(changelog)))


def without_messages(lines):
    """The cells of a file's lines, but for the column whose wording is not promised."""
    rows = list(csv.reader(lines))
    if rows and "error_message" in rows[0]:
        place = rows[0].index("error_message")
        return [row[:place] + row[place + 1 :] for row in rows]
    return rows


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_commands(tmp_path, page):
    shutil.copytree(SAMPLES, tmp_path / "sample_data")
    examples = console_lines(page)
    if examples[0][0].startswith("cat "):
        # The page shows the file that its example starts from.
        command, shown = examples.pop(0)
        (tmp_path / command.removeprefix("cat ")).write_text("\n".join(shown) + "\n")
    exempt = False
    for command, shown in examples:
        done = run_in_shell(command, tmp_path)
        exempt = is_exempt(command) or (exempt and command.startswith("cat "))
        if exempt:
            continue
        # Each example of verify is of a faulty scorer.
        assert done.returncode == (1 if " verify " in command else 0), f"{command}\n{done.stderr}"
        if command.startswith(("cat ", "ls ")):
            assert without_messages(done.stdout.splitlines()) == without_messages(shown), command


class ApiRunner(doctest.DebugRunner):
    """Raises at the first failure of an example that is not exempt."""

    def report_failure(self, out, test, example, got):
        assert is_exempt(example.source.strip()), f"{example.source}gave\n{got}"

    def report_unexpected_exception(self, out, test, example, exc_info):
        if not is_exempt(example.source.strip()):
            raise exc_info[1]


def test_the_api_examples():
    page = (MANUAL / "api.md").read_text(encoding="utf-8")
    examples = doctest.DocTestParser().get_doctest(page, {}, "api.md", None, 0)
    assert ApiRunner(verbose=False).run(examples).attempted


def run_levels_script(language, folder):
    """Runs the levels guide's block of code in that language."""
    page = (MANUAL / "levels.md").read_text(encoding="utf-8")
    script = re.search(rf"(?s)```{language}\n(.*?)```", page)[1]
    if is_exempt(re.search(r"(?m)^scorepipe .*", unwrapped(script))[0]):
        pytest.skip("CHANGELOG.md names its command")
    done = run_in_shell(script, folder)
    assert done.returncode == 0, done.stderr


def test_the_levels_guide_finds_the_changes(tmp_path):
    write_csv(tmp_path / "users.csv", [("player", "level"), *USERS])
    write_csv(tmp_path / "export.csv", [("player", "session_id", "played_at", "points"), *SESSIONS])
    run_levels_script("bash", tmp_path)
    changes = {row["player"]: row["level"] for row in read_rows(tmp_path / "changes.csv")}
    assert changes == {"wren": "1", "otter": "2"}
    assert read_rows(tmp_path / "doubts.csv") == []


@pytest.mark.slow
def test_the_nightly_recipe_updates_sqlite(tmp_path):
    if not shutil.which("sqlite3"):
        unavailable("sqlite3 is not installed")
    with closing(sqlite3.connect(tmp_path / "game.db", isolation_level=None)) as game:
        game.execute("CREATE TABLE users (id, level INT)")
        game.execute("CREATE TABLE sessions (user_id, session_id, played_at, points)")
        game.executemany("INSERT INTO users VALUES (?, ?)", USERS)
        game.executemany("INSERT INTO sessions VALUES (?, ?, ?, ?)", SESSIONS)
        run_levels_script("sh", tmp_path)
        assert dict(game.execute("SELECT * FROM users")) == {"wren": 1, "otter": 2, "lynx": 1}
