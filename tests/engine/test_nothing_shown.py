"""An output destroys nothing of the user's, and a report shows only what the job has read."""

import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import (
    KILLED,
    SAMPLES,
    TABLE_COMMANDS,
    read_cells,
    start,
    wait_until,
    write_csv,
)

SHEET = "Round,Player,Score,Opponent,Score,Spread\n{},Ada,454,Ben,338,116\n"
REPORTS = ["r.json", "r.html", "r.md", "r.xml"]


@pytest.mark.parametrize("option", ["--standings", "-o", "--errors", "--games", "--doubts"])
def test_a_glob_after_an_option_does_not_destroy_the_first_sheet(cli, option):
    for number in (1, 2):
        Path(f"round{number}.csv").write_text(SHEET.format(number))
    assert "round1.csv looks like an input" in cli.refusal(
        f"results {option} round1.csv round2.csv"
    )
    assert Path("round1.csv").read_text() == SHEET.format(1)


@pytest.mark.parametrize(
    ("content", "command"),
    [
        ("Round,Player,Score,Oponent,Score\n1,Ada,454,Ben,338\n", "results in.csv --standings"),
        ("1,Ada,454,Ben,338\n", "results in.csv -o"),
        ("player,round\nAda,2\n", "results in.csv --standings"),
        ("player,level\nAda,2\n", "wordz levels in.csv --column points=Spread --changes"),
        ("word,score\nqi,11\n", "cases scrabble --rows 9 -o"),
    ],
)
def test_nor_a_table_that_is_nearly_an_input(cli, content, command):
    Path("in.csv").write_text(SHEET.format(2))
    Path("mine.csv").write_text(content)
    assert "looks like an input" in cli.refusal(f"{command} mine.csv")


def test_cells_that_slid_into_a_name_stay_off_the_page(cli):
    text = "Round,Score,Player,Email,Opponent,Score\n1,454,Ada,a@example.org,Ben,338\n"
    cli.on(text + "2,400,a@example.org,Ben,338\n", "results --page page.html --report r.html")
    assert "example.org" not in Path("page.html").read_text() + Path("r.html").read_text()


def test_nor_plays_with_a_score_of_their_own(cli):
    Path("a.json").write_text('[{"word": "qi", "score": 11}]')
    Path("b.json").write_text('[{"word": "za", "score": 11}]')
    for option in ("-o", "--report"):
        assert "looks like an input" in cli.refusal(f"scrabble {option} a.json b.json")


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["csv", "json", "parquet", "xlsx", "jsonl.gz"])
@pytest.mark.parametrize(
    ("command", "sample", "outputs"),
    [
        ("wordz levels --max-down 9", "wordz_export.csv", "players changes level-ups doubts"),
        ("wordz replay", "wordz_log.csv", "players rounds level-ups"),
        ("results", "result_sheet.csv", "standings games stats season doubts mismatches"),
        ("scrabble", "word_log.csv", "totals tiles standings games mismatches"),
        ("moves", "tournament_moves.csv", "standings games stats"),
        ("catan tokens", "catan_tokens.csv", ""),
    ],
)
def test_our_own_outputs_are_replaced(cli, command, sample, outputs, ending):
    options = [f"--{name}={name}.{ending}" for name in ["output", "errors", *outputs.split()]]
    for _ in range(2):
        cli(f"{command} --report r.json", SAMPLES / sample, *options)


def test_a_run_of_no_rows_leaves_the_page_and_the_standings(cli):
    for option, name in (("--page", "page.html"), ("--standings", "standings.csv")):
        cli.on(SHEET.format(1), f"results {option} {name}")
        before = Path(name).read_bytes()
        said = cli.on(SHEET.splitlines()[0], f"results {option} {name}", code=2).err
        assert (Path(name).read_bytes(), "no rows" in said) == (before, True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_a_replaced_file_keeps_its_permissions(cli):
    owner = (4321, 4321) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    for name in ("out.csv", "r.html"):
        Path(name).touch(0o640)
        os.chown(name, *owner)
    cli.on("word\nqi\n", "scrabble -o out.csv --report r.html")
    for found in map(os.stat, ("out.csv", "r.html")):
        assert (stat.S_IMODE(found.st_mode), found.st_uid, found.st_gid) == (0o640, *owner)


def test_a_later_run_removes_what_a_killed_one_left_but_not_what_a_live_one_writes(cli):
    Path("in.csv").write_text("word\nqi\n")
    subprocess.run([sys.executable, "-c", KILLED, "0", "scrabble", "in.csv", "-o", "killed.csv"])
    assert list(Path().glob(".killed.csv.*.partial"))
    with start("scrabble - -o live.csv", stdin=subprocess.PIPE) as live:
        live.stdin.write(b"word\n" + b"qi\n" * 200_000)
        live.stdin.flush()
        wait_until(lambda: list(Path().glob(".live.csv.*.partial")))
        cli("scrabble in.csv -o out.csv")
        live.communicate()
    assert (live.returncode, list(Path().glob(".*.partial"))) == (0, [])


COMMANDS = TABLE_COMMANDS | {
    "results --page page.html": "result_sheet.csv",
    "moves --page page.html": "tournament_moves.csv",
    "wordz levels --max-down 9": "wordz_export.csv",
}


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_a_report_has_no_unread_cell_and_no_folder(cli, tmp_path, command):
    header, *rows = read_cells(SAMPLES / COMMANDS[command])
    notes = ["renée@example.org", "cancelled by renée@example.org", "Final"]
    write_csv("in.csv", [[*header, "Note"], *([*row, notes[n % 3]] for n, row in enumerate(rows))])
    content = Path("in.csv").read_text()
    for codec, option in (("cp1252", ""), ("cp1252", "--encoding utf-8"), ("utf-8", "")):
        Path("in.csv").write_bytes(content.encode(codec, "replace"))
        reports = (f"--report={name}" for name in REPORTS)
        cli(f"{command} {option}", tmp_path / "in.csv", *reports, code=None)
        for path in filter(Path.exists, map(Path, [*REPORTS, "page.html"])):
            assert "example.org" not in path.read_text("utf-8"), path
            assert tmp_path.name not in path.read_text("utf-8"), path
    assert Path("r.json").exists()


def test_records_are_named_from_the_folder_that_they_share(cli):
    cli("gcg --report r.html --report r.json --page page.html", SAMPLES / "tournament")
    assert "round1_table1.gcg" in Path("r.json").read_text()
    for name in ("r.html", "r.json", "page.html"):
        assert str(SAMPLES) not in Path(name).read_text("utf-8")


@pytest.mark.parametrize("module", ["typer", "numpy", "pyarrow.lib", "pandas._libs.tslibs"])
def test_ctrl_c_during_an_import_prints_one_line(cli, module):
    program = f"""
import os, runpy, sys
class Interrupter:
    def find_spec(self, name, *_):
        if name == "{module}":
            os.kill(os.getpid(), {int(signal.SIGINT)})
sys.meta_path.insert(0, Interrupter())
runpy.run_module("pipeline", run_name="__main__")"""
    command = [sys.executable, "-c", program, "scrabble", SAMPLES / "scrabble_plays.csv"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "scorepipe: Interrupted.\n")
