"""Nothing is lost: real processes, signals, pipes and a full disk."""

import gzip
import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support.commands import SAMPLES, start, wait_until

OUTPUTS = "-o out.parquet --errors errors.csv --report report.json"
OLD = dict.fromkeys(["out.parquet", "errors.csv", "report.json"], b"old")
ROWS = b"cat,1\nc4t,1\n" * 200_000
HEADER = b"word,word_multiplier\n"


def files():
    return {
        path.name: path.read_bytes() for path in Path().iterdir() if not path.name.startswith("in.")
    }


@pytest.fixture
def old(cli):
    for name, content in OLD.items():
        Path(name).write_bytes(content)


@pytest.mark.parametrize(
    "sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda sent: sent.name
)
def test_a_signal_leaves_the_old_outputs(old, sent):
    with start(f"scrabble - {OUTPUTS} --batch-rows 5000", stdin=subprocess.PIPE) as process:
        process.stdin.write(HEADER + ROWS)
        wait_until(lambda: any(path.stat().st_size for path in Path().glob(".errors*")))
        process.send_signal(sent)
        assert process.wait(30) == (-sent if sent == signal.SIGKILL else 130)
        assert b"Traceback" not in process.stderr.read()
    assert {
        name: content for name, content in files().items() if sent != signal.SIGKILL or name in OLD
    } == OLD


@pytest.mark.parametrize(
    "extra",
    [
        pytest.param("", id="the usual outputs"),
        pytest.param("--mismatches more.xlsx", id="with a workbook"),
    ],
)
def test_running_out_of_room_leaves_the_old_outputs(old, extra):
    Path("in.csv").write_bytes(b"word,recorded_score\n" + ROWS[: 60_000 if extra else None])
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (700_000, 700_000))  # noqa: E731
    process = start(f"scrabble in.csv {OUTPUTS} {extra}", preexec_fn=limit)
    (message,) = process.communicate()[1].splitlines()
    assert (process.returncode, files()) == (2, OLD)
    assert message.startswith(b"scorepipe: Cannot write")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_one_output_failing_last_keeps_the_others_old(cli, old):
    assert "No space left" in cli.refusal(
        f"scrabble {OUTPUTS} --report /dev/full", SAMPLES / "scrabble_plays.csv"
    )
    assert files() == OLD


def test_an_input_found_truncated_late(cli, old):
    Path("in.csv.gz").write_bytes(gzip.compress(HEADER + ROWS)[:-20])
    assert "Cannot read in.csv.gz" in cli.refusal(f"scrabble in.csv.gz {OUTPUTS} --batch-rows 5000")
    assert files() == OLD


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        pytest.param("in.missing", "no such file", id="a missing input"),
        pytest.param("in.csv --column word=mot", 'no column "mot"', id="a missing column"),
        pytest.param(
            "in.csv --tiles in.csv", "both an input and an output", id="an output is the input"
        ),
        pytest.param(
            "in.csv --tiles in.link.csv",
            "both an input and an output",
            id="an output links to the input",
        ),
        pytest.param(
            "in.csv --tiles ./errors.csv", "named for two outputs", id="two outputs are one file"
        ),
        pytest.param("in.csv --tiles nowhere/t.csv", "no folder nowhere", id="a missing folder"),
        pytest.param("in.csv --tiles t.doc", "names no format", id="an unknown table format"),
        pytest.param("in.csv --report r.pdf", "must end in", id="an unknown report format"),
        pytest.param(
            "in.csv --fail-on-mismatch", "--fail-on-mismatch needs", id="nothing to compare with"
        ),
    ],
)
def test_a_run_that_cannot_start_touches_nothing(cli, old, arguments, said):
    Path("in.csv").write_text("word\ncat\n")
    os.symlink("in.csv", "in.link.csv")
    assert said in cli.refusal(f"scrabble {arguments} {OUTPUTS}")
    assert files() == OLD


def test_a_huge_row_is_refused_under_a_memory_cap(cli):
    Path("in.csv.gz").write_bytes(
        gzip.compress(b"word\ncat\n") + gzip.compress(b"a" * (1 << 24)) * 256
    )
    cap = lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))  # noqa: E731
    process = start("scrabble in.csv.gz -o out.csv --threads 2", preexec_fn=cap)
    assert (b"limit of 16 MiB" in process.communicate()[1], process.returncode) == (True, 2)


def test_a_symlink_and_its_permissions_stay(cli):
    Path("real.csv").touch(0o600)
    os.symlink("real.csv", "link.csv")
    cli.on("word\ncat\n", "scrabble -o link.csv")
    assert Path("link.csv").is_symlink()
    assert "cat,CAT,5" in Path("real.csv").read_text()
    assert Path("real.csv").stat().st_mode & 0o777 == 0o600


def test_pipes_in_and_out(cli):
    os.mkfifo("pipe.parquet")
    first = start("scrabble - -o pipe.parquet", stdin=subprocess.PIPE)
    with open("log.csv", "w") as log:
        log.write("kept\n")
        log.flush()
        second = start("scrabble pipe.parquet -o /dev/stdout", stdout=log)
        first.communicate(gzip.compress(b"word\nqi\n"))
        second.communicate()
    assert (first.returncode, second.returncode) == (0, 0)
    lines = Path("log.csv").read_text().splitlines()
    assert (lines[0], lines[2].split(",")[-4]) == ("kept", "11")


@pytest.mark.parametrize(
    ("extra", "code"),
    [
        pytest.param("", 0, id="the run ends quietly"),
        pytest.param("-q --report report.json", 0, id="a report is still finished"),
        pytest.param("-q --max-errors 0", 1, id="a check still fails"),
    ],
)
def test_a_reader_that_leaves_early(cli, extra, code):
    Path("in.csv").write_bytes(HEADER + ROWS)
    with start(f"scrabble in.csv {extra}") as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(60), bool(process.stderr.read())) == (code, bool(code))
    assert "report" not in extra or '"rows": 400000' in Path("report.json").read_text()
