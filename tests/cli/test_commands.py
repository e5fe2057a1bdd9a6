"""The command line's manners."""

import json
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import pipeline
from tests.support.commands import SAMPLES, SCOREPIPE, TABLE_COMMANDS, start

COMMANDS = ["", *TABLE_COMMANDS, "catan table", "gcg", "cases", "verify", "sample"]
COMMANDS += [f"explain {name}" for name in ("scrabble", "wordz", "level", "catan", "gcg")]
PLAYS = SAMPLES / "scrabble_plays.csv"


@pytest.mark.parametrize("command", COMMANDS)
def test_help_ends_with_an_example(cli, command):
    assert "Example: scorepipe" in "".join(
        re.sub(r"\x1b\[[\d;]*m", "", cli(f"{command} --help").out).splitlines()[-4:]
    )


@pytest.mark.parametrize(
    "arguments", ["--version", "--help", "wordz levels --help", "verify --help"]
)
def test_help_does_not_import_pandas(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *SCOREPIPE[1:], *arguments.split()],
        capture_output=True,
        text=True,
        check=True,
    )
    assert not re.search(r"\| +(pandas|pyarrow|numpy)$", done.stderr, re.M)
    assert "scorepipe" in done.stdout


def test_version(cli):
    assert cli("--version").out == f"scorepipe {pipeline.__version__}\n"


def test_completion():
    asked = {
        "_SCOREPIPE_COMPLETE": "complete_bash",
        "COMP_WORDS": "scorepipe wordz levels --acc",
        "COMP_CWORD": "3",
    }
    assert start("", env=os.environ | asked).communicate()[0].split() == [b"--accumulate"]


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ("", 0),
        ("--max-errors 4", 0),
        ("--max-errors 3", 1),
        ("--max-errors 10%", 0),
        ("--max-errors 9.9%", 1),
        ("--fail-on-mismatch", 1),
    ],
)
def test_checks_set_the_exit_code_and_still_write(cli, options, code):
    outcome = cli(f"scrabble -q -o out.csv {options}", PLAYS, code=code)
    assert (
        outcome.out,
        outcome.err.startswith("Failed"),
        Path("out.csv").read_text().count("\n"),
    ) == (
        "",
        bool(code),
        41,
    )


@pytest.mark.parametrize(
    "options",
    [
        "--max-errors some",
        "--threads 0",
        "--column word",
        "--column mot=word",
        "--by absent",
        "--decimal x",
        "--bogus",
    ],
)
def test_usage_errors_are_one_line(cli, options):
    assert cli.refusal(f"scrabble {options}", PLAYS).startswith("scorepipe: ")


def test_trim_and_by(cli):
    Path("in.csv").write_text("team,word\nx, cat \nx,qi\ny,a\n")
    assert [
        (row["team"], row["total"])
        for row in cli.report("scrabble in.csv --trim --by team --totals t.csv")["groups"]
    ] == [("x", 16), ("y", 1)]
    assert Path("t.csv").read_text().splitlines()[1] == "x,2,0,16,11"
    assert cli("scrabble in.csv").column("score") == ["", "11", "1"]


def test_explain(cli):
    play = json.loads(cli("explain scrabble QUIZ -l 0:2 -l 3:3 -w TW --json").out)
    assert ([tile["points"] for tile in play["tiles"]], play["score"]) == ([20, 1, 1, 30], 156)
    assert re.search(r"Score +156", cli("explain scrabble QUIZ -l '0:2;3:3' -w 3").out)
    assert re.search(
        r"Score +62", cli("explain scrabble QUIZ --rules tournament --blanks 0 --bingo").out
    )
    assert "= 35 points" in cli("explain wordz cœur --language fr").out
    assert "level 5" in cli("explain level 2500").out
    token = json.loads(cli("explain catan 6 --json").out)
    assert (token["pips"], len(token["table"])) == (5, 10)
    assert "•••••" in cli("explain catan 6").out
    assert "robber" in cli("explain catan 7", code=1).err
    assert json.loads(cli("explain level -5 --json", code=1).out)["error_code"] == "out_of_range"


def test_catan_table(cli):
    assert cli("catan table").column("pips") == list("1234554321")
    assert cli.report("catan table")["total"] == 30


def test_sample_never_overwrites(cli):
    cli("sample here")
    assert Path("here/scrabble_plays.csv").read_bytes() == PLAYS.read_bytes()
    Path("here/scrabble_plays.csv").write_text("mine")
    assert "differs" in cli.refusal("sample here")


def on_terminal(command, *more, **environment):
    ours, theirs = pty.openpty()
    inherited = {name: value for name, value in os.environ.items() if "COLOR" not in name}
    process = start(
        command,
        *more,
        stdout=theirs,
        stderr=theirs,
        env=inherited | {"TERM": "xterm", "COLUMNS": "100"} | environment,
    )
    os.close(theirs)
    seen = b""
    with suppress(OSError):
        while data := os.read(ours, 1 << 16):
            seen += data
    os.close(ours)
    assert process.wait() == 0
    return seen.decode()


def test_a_terminal_gets_a_short_table_that_fits():
    seen = on_terminal("scrabble", PLAYS, COLUMNS="44", NO_COLOR="1")
    assert "Showing 10 of 40 rows" in seen
    assert not re.search(r"\x1b\[[\d;]*3\d[;m]", seen)
    assert max(map(len, re.sub(r"\x1b\[[\d;]*m", "", seen).splitlines())) <= 44


@pytest.mark.parametrize(("options", "shown"), [("", True), ("-q", False)])
def test_a_slow_run_shows_progress(cli, options, shown):
    os.mkfifo("slow.csv")
    feed = "(echo word; yes cat | head -n 200000; sleep 1; yes cat | head -n 200000) > slow.csv"
    with subprocess.Popen(feed, shell=True):
        assert (
            bool(
                re.search(
                    r"\d rows .*━",
                    on_terminal(f"scrabble slow.csv -o out.csv --batch-rows 5000 {options}"),
                )
            )
            == shown
        )


def test_nobody_reading_the_summary_is_no_failure():
    with start("scrabble -o /dev/null", PLAYS) as process:
        process.stderr.close()
        assert process.wait(60) == 0


def test_red_tokens_are_red():
    assert re.findall(r"\x1b\[1;31m *(\d+)", on_terminal("catan table")) == ["6", "8"]


def test_one_screen_by_default_and_everything_when_verbose(cli):
    command = f"scrabble {SAMPLES}/scrabble_plays.csv -o out.csv --report r.html"
    lines = cli(command).err.splitlines()
    assert len(lines) <= 24
    assert (lines[0][:7], lines[-1]) == ("3 of 36", "Wrote out.csv, r.html.")
    assert ("Best plays" in "".join(lines), "Best plays" in cli(f"{command} -v").err) == (
        False,
        True,
    )


def test_every_division_is_on_the_one_screen(cli):
    said = cli(f"results {SAMPLES}/weekend_open.csv -o out.csv").err
    assert re.findall(r"Standings: Division (\w+)", said) == ["Novice", "Open"]


def test_help_starts_with_a_commands_own_options(cli):
    said = cli("results --help").out
    assert said.index("--help-all") < said.index("--standings") < said.index("--output")
    assert not re.search("--threads|--scheduler|--batch-rows", said)
    everything = cli("results --help-all").out
    assert everything.index("--output") < everything.index("--scheduler")
    assert not re.search("--resume|--no-header|<bool>", everything + cli("wordz --help").out)
    assert "--threads" in cli("wordz levels --help").out
