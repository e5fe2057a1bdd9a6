"""Other programs that misbehave."""

import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest

from pipeline.interrupts import interruptible
from tests.support.commands import PYTHON, start, wait_until, write_csv


def is_gone(pid_file):
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", Path(pid_file).read_text().strip()],
        capture_output=True,
        text=True,
    )
    return state.stdout.strip()[:1] in ("", "Z")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "verdicts"),
    [
        pytest.param(
            "printf 'case_id,score\\n1,1\\n2,9'; exit 3",
            {"match": 1, "crashed": 2},
            id="crashes in the middle of a line",
        ),
        pytest.param("kill -SEGV $$", {"crashed": 3}, id="killed by a signal"),
        pytest.param(
            "printf 'case_id,score\\n1,1\\n'; sleep 600",
            {"match": 1, "timed_out": 2},
            id="hangs after one answer",
        ),
        pytest.param("yes", {"crashed": 3}, id="floods its output"),
        pytest.param("yes >&2", {"timed_out": 3}, id="floods its error output"),
        pytest.param("printf 'rub\\0\\377bish'", {"missing": 3}, id="prints binary rubbish"),
        pytest.param("true", {"missing": 3}, id="prints nothing"),
        pytest.param(
            "printf 'case_id,score\\n1,1\\n2,3\\n3,3\\n'; exit 1",
            {"match": 3},
            id="fails after the last answer",
        ),
    ],
)
def test_one_process(cli, script, verdicts):
    Path("program.sh").write_text(script)
    report = cli.report("verify scrabble --rows 3 --timeout 2 --run 'sh program.sh'", code=1)
    assert report["verdicts"] == verdicts


def test_a_program_that_never_reads_many_cases(cli):
    report = cli.report("verify scrabble --rows 50000 --run true -o out.parquet", code=1)
    assert report["verdicts"] == {"missing": 50_000}


def test_the_tail_of_the_error_output_is_shown_as_text(cli):
    Path("program.sh").write_text("seq 100000 >&2; printf 'last \\033[2Jwords' >&2; exit 1")
    said = cli("verify scrabble --rows 3 --run 'sh program.sh'", code=1).err
    assert "100000\nlast \\x1b[2Jwords" in said
    assert len(said) < 5000


def test_children_left_behind_are_ended(cli):
    Path("program.sh").write_text("sleep 600 & echo $! > child; printf 'case_id,score\\n1,1\\n'")
    cli("verify scrabble --rows 1 --run 'sh program.sh'")
    wait_until(lambda: is_gone("child"))


@pytest.mark.parametrize(
    "form",
    [
        pytest.param("--run 'sh program.sh'", id="one process"),
        pytest.param("--run-each 'sh program.sh {word}'", id="process for each case"),
    ],
)
def test_an_interrupt_ends_the_program(cli, form):
    Path("program.sh").write_text("sleep 600 & echo $! > new; mv new child; wait")
    with start(f"verify scrabble --rows 1 --timeout 600 {form}") as process:
        wait_until(Path("child").exists)
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 130
    wait_until(lambda: is_gone("child"))


def test_an_interrupt_while_the_program_starts_ends_it(cli, monkeypatch):
    started = []

    class Interrupted(subprocess.Popen):
        def __init__(self, *arguments, **settings):
            super().__init__(*arguments, **settings)
            started.append(self)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            time.sleep(0.2)

    monkeypatch.setattr(subprocess, "Popen", Interrupted)
    with interruptible():
        cli("verify scrabble --rows 1 --run 'sleep 30'", code=130)
    assert started[0].wait(10) == -signal.SIGKILL


def test_case_text_is_one_argument(cli):
    words = ["a b", "$(touch hit)", "; touch hit", "'", "{word_multiplier}", "-n", ""]
    write_csv("in.csv", [["id", "word"], *enumerate(words)])
    Path("program.sh").write_text('printf "%s<%s>" $# "$1"')
    outcome = cli("verify scrabble in.csv --raw-text --run-each 'sh program.sh {word}'", code=1)
    assert outcome.column("actual_score") == [f"1<{word}>" for word in words]
    assert "would be run as a command" in cli.refusal(
        "verify scrabble in.csv --run-each", "sh -c 'echo {word}'"
    )
    assert not Path("hit").exists()


@pytest.mark.slow
def test_each_case_has_its_own_fate(cli):
    Path("program.sh").write_text(
        "case $1 in A) echo 1;; B) kill -9 $$;; C) sleep 600;; D) exit 1;; E) yes;; "
        "*) echo 4;; esac"
    )
    Path("module.py").write_text(
        "import os, time\n"
        "def score(word):\n"
        "    print('chatter')\n"
        "    if word in 'BE': os._exit(0)\n"
        "    if word == 'C': time.sleep(600)\n"
        "    return {'A': 1.0, 'F': 4}[word]\n"
    )
    for form in ("--run-each 'sh program.sh {word}'", "--call module:score"):
        outcome = cli(f"verify scrabble --rows 6 --timeout 2 {form}", code=1)
        assert outcome.column("verdict") == [
            "match",
            "crashed",
            "timed_out",
            "wrongly_refused",
            "crashed",
            "match",
        ]


def test_a_program_that_always_hangs_is_given_up(cli):
    Path("program.sh").write_text("sleep 600")
    report = cli.report("verify scrabble --timeout 0.05 --run-each 'sh program.sh {word}'", code=1)
    assert report["verdicts"] == {"timed_out": 1000}
    assert "were not run" in report["headline"]


@pytest.mark.parametrize(
    ("form", "said"),
    [
        pytest.param(("--run", "./absent"), 'Cannot start "./absent"', id="--run of no such file"),
        pytest.param(("--run", __file__), "name its interpreter", id="--run of a bare script"),
        pytest.param(
            ("--run-each", "./absent {word}"),
            'Cannot start "./absent"',
            id="--run-each of no such file",
        ),
        pytest.param(("--run-each", f"{PYTHON} x.py"), "names no column", id="no placeholder"),
        pytest.param(("--call", "absent:score"), "No module named 'absent'", id="no such module"),
        pytest.param(
            ("--call", "os.path:samefile"),
            "missing a required argument",
            id="signature does not fit",
        ),
        pytest.param((), "in one way", id="no program named"),
    ],
)
def test_a_program_that_cannot_start(cli, form, said):
    assert said in cli.refusal("verify scrabble -o out.csv", *form)
    assert not Path("out.csv").exists()
