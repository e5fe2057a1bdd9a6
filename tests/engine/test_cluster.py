"""A real Dask cluster on this machine, with a process for each worker."""

import importlib.util
import json
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.levels.exports import outcome, save_untidy_export
from tests.support.commands import (
    FUZZ,
    SAMPLES,
    read_cells,
    read_rows,
    start,
    unavailable,
    wait_until,
    write_csv,
)
from tests.support.servers import free_port

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _needs_dask():
    if not importlib.util.find_spec("distributed"):
        unavailable("Dask is not installed; it is the extra [dask]")


@pytest.fixture
def cluster(tmp_path_factory):
    """The scheduler's address and its two workers, which run in another folder."""
    address, folder = f"tcp://127.0.0.1:{free_port()}", tmp_path_factory.mktemp("cluster")
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    def launch(module, *arguments):
        return subprocess.Popen(
            [sys.executable, "-m", f"distributed.cli.{module}", *arguments, *common],
            cwd=folder,
            stderr=subprocess.DEVNULL,
        )

    processes = [launch("dask_scheduler", "--port", address.rpartition(":")[2])]
    processes += [launch("dask_worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        import distributed

        with distributed.Client(address, timeout=90) as client:
            client.wait_for_workers(2, timeout=90)
        yield address, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.parametrize(
    "options",
    [
        pytest.param("", id="a row job"),
        pytest.param("--accumulate --column points=total_points", id="a grouped job"),
    ],
)
def test_a_killed_worker_changes_nothing(cli, plays, cluster, options):
    address, (_, worker, _) = cluster
    local = cli.report(f"wordz levels {options} {plays} -o local.parquet --players local.csv")
    with start(
        f"wordz levels {options} {plays} -o out/ --players players.csv --report r.json "
        f"--scheduler {address}"
    ) as process:
        wait_until(Path("out/_parts/000001.state").exists)
        worker.kill()
        assert not Path("out/_manifest.json").exists()
        assert process.wait(120) == 0, process.stderr.read()
    assert json.loads(Path("r.json").read_text()) == local
    assert (read_rows("out/"), read_rows("players.csv")) == (
        read_rows("local.parquet"),
        read_rows("local.csv"),
    )


def test_a_worker_that_is_killed_in_the_shuffle_changes_nothing(cli, cluster):
    import distributed

    address, (_, worker, _) = cluster
    # Enough rows for several splits, and totals that pass the limit.
    rng, size = np.random.default_rng(0), 400_000
    points = np.where(rng.random(size) < 0.0002, 10**18, rng.integers(-1, 3000, size))
    sessions = pa.table({"player": rng.integers(20_000, size=size), "points": points})
    pq.write_table(sessions, "in.parquet", row_group_size=40_000)
    command = "wordz levels --accumulate in.parquet --batch-rows 10000"
    local = cli.report(f"{command} -o local.parquet --players local.csv")

    def is_shuffling(dask_scheduler):
        return bool(dask_scheduler.plugins["shuffle"].active_shuffles)

    with (
        distributed.Client(address) as client,
        start(f"{command} -o out/ --players side.csv --report r.json --scheduler {address}") as run,
    ):
        wait_until(lambda: client.run_on_scheduler(is_shuffling))
        worker.kill()
        assert not list(Path("out").glob("part-*"))
        assert run.wait(120) == 0, run.stderr.read()
    assert json.loads(Path("r.json").read_text()) == local
    assert pq.read_table("out").equals(pq.read_table("local.parquet"))
    assert read_rows("side.csv") == read_rows("local.csv")


def test_a_scheduler_that_stops_is_exit_2(cli, plays, cluster):
    address, (scheduler, *_) = cluster
    with start(f"scrabble {plays} -o out/ --scheduler {address}") as process:
        wait_until(Path("out/_parts/000001.state").exists)
        scheduler.kill()
        said = process.communicate(timeout=120)[1].decode()
    assert (process.returncode, said.count("\n")) == (2, 1), said
    assert not Path("out/_manifest.json").exists()


def test_a_local_cluster(cli, plays):
    local = cli.report(f"scrabble {plays} -o local.parquet")
    process = start(f"scrabble {plays} -o out/ --report r.json --scheduler local --threads 2 -q")
    assert (*process.communicate(timeout=120), process.returncode) == (b"", b"", 0)
    assert (json.loads(Path("r.json").read_text()), read_rows("out/")) == (
        local,
        read_rows("local.parquet"),
    )


def test_an_unreachable_scheduler(cli, plays):
    process = start(f"scrabble {plays} -o out/ --scheduler tcp://127.0.0.1:{free_port()}")
    (message,) = process.communicate(timeout=60)[1].splitlines()
    assert (process.returncode, Path("out").exists()) == (2, False)
    assert b"Cannot reach the scheduler" in message


def test_a_worker_of_another_version_stops_the_run(cli, cluster):
    import distributed

    with distributed.Client(cluster[0]) as client:
        client.run(exec, "import pipeline.engine.part as part; part.__version__ = '0.0.1'")
    Path("in.csv").write_text("word\nQI\n")
    assert "A worker has scorepipe 0.0.1" in cli.refusal(
        f"scrabble in.csv -o out/ --scheduler {cluster[0]}"
    )
    assert not list(Path("out").glob("*.parquet"))


@pytest.mark.parametrize(
    ("command", "sample"),
    [
        pytest.param(
            f"wordz replay --opening {SAMPLES}/wordz_opening.csv --players",
            "wordz_log.csv",
            id="replay with opening totals",
        ),
        pytest.param(
            "wordz levels --max-down 1 --changes",
            "wordz_export.csv",
            id="running totals of an export",
        ),
        pytest.param("moves --standings", "tournament_moves.csv", id="moves"),
        pytest.param("results --standings", "result_sheet.csv", id="results"),
    ],
)
def test_groups_that_span_files_give_a_local_runs_results(cli, cluster, command, sample):
    header, *rows = read_cells(SAMPLES / sample)
    for number in range(3):
        write_csv(f"in{number}.csv", [header, *rows[number::3]])
    local = cli.report(f"{command} local.csv in?.csv -o local.parquet --batch-rows 20")
    assert (
        cli.report(f"{command} side.csv in?.csv -o out/ --batch-rows 20 --scheduler {cluster[0]}")
        == local
    )
    assert (read_rows("out/"), read_rows("side.csv")) == (
        read_rows("local.parquet"),
        read_rows("local.csv"),
    )


def test_levels_without_rows_are_a_local_runs_levels(cli, cluster):
    for seed in range(6 * FUZZ):
        command = save_untidy_export(random.Random(seed))
        shared = f"{command} --no-rows -o out/ --overwrite --batch-rows 15 --scheduler {cluster[0]}"
        assert outcome(cli, shared) == outcome(cli, f"{command} -o rows.parquet")
        assert not list(Path("out").glob("part-*"))


def test_game_records_are_split_by_file(cli, cluster):
    shutil.copytree(SAMPLES / "tournament", "games")
    first = sorted(Path("games").glob("*.gcg"))[0].read_text()
    # The same game again, and under other spellings of its players, who must stay the same people.
    Path("games/z.gcg").write_text(re.sub(r"(?m)^#player\d \S+ .*", _shouted, first))
    Path("games/zz.gcg").write_bytes(b"%PDF-1.4")
    local = cli.report("gcg games -o local.parquet --standings local.csv --words words.csv")
    assert "The same game counts once" in str(local["notices"])
    shared = cli.report(
        f"gcg games -o out/ --standings side.csv --words side_words.csv --scheduler {cluster[0]}"
    )
    assert shared == local
    assert len(list(Path("out").glob("part-*"))) == len(list(Path("games").glob("*.gcg")))
    assert list(map(read_rows, ["out/", "side.csv", "side_words.csv"])) == list(
        map(read_rows, ["local.parquet", "local.csv", "words.csv"])
    )


def _shouted(line):
    mark, nickname, name = line[0].split(" ", 2)
    return f"{mark} {nickname} {name.upper()}"
