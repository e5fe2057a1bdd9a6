"""A real S3 server on this machine."""

import io
import json
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from pyarrow import fs

from tests.support.commands import read_rows, start, unavailable, wait_until
from tests.support.servers import s3_server

pytestmark = pytest.mark.slow

KEY, SECRET = "made-up-key", "made-up-secret"


class Store:
    def __init__(self, endpoint, process):
        self.endpoint, self.process = endpoint, process
        self.files = fs.S3FileSystem(
            access_key=KEY,
            secret_key=SECRET,
            endpoint_override=endpoint,
            region="us-east-1",
            allow_bucket_creation=True,
        )
        self.files.create_dir("bucket")
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("AWS_") and "proxy" not in name.lower()
        }
        self.environment |= {
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def put(self, path, content):
        with self.files.open_output_stream(f"bucket/{path}") as file:
            file.write(content)

    def get(self, path):
        return self.files.open_input_file(f"bucket/{path}").read()

    def names(self, folder):
        found = self.files.get_file_info(
            fs.FileSelector(f"bucket/{folder}", allow_not_found=True, recursive=True)
        )
        return sorted(info.path.removeprefix(f"bucket/{folder}/") for info in found if info.is_file)

    def start(self, command):
        return start(command, env=self.environment, text=True)

    def run(self, command, code=0):
        process = self.start(command)
        out, said = process.communicate(timeout=120)
        assert process.returncode == code, said
        assert SECRET not in out + said
        assert code != 2 or said.count("\n") == 1, said
        return out, said


@contextmanager
def running_store(folder):
    if not shutil.which("weed"):
        unavailable("SeaweedFS is not installed; conda-forge has it")
    with pytest.MonkeyPatch.context() as patch, s3_server(folder, KEY, SECRET) as server:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        yield Store(*server)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with running_store(tmp_path_factory.mktemp("s3")) as running:
        yield running


def test_read_and_write(cli, store):
    store.put("logs/a.csv", b"word\nqi\n")
    store.put("logs/day=2/b.csv", b"word\ncat\n")
    store.run(
        "scrabble s3://bucket/logs/ -o s3://bucket/one/out.parquet --report s3://bucket/one/r.json"
    )
    rows = pq.read_table(io.BytesIO(store.get("one/out.parquet"))).to_pylist()
    assert [(row["day"], row["score"]) for row in rows] == [(None, 11), ("2", 5)]
    assert (json.loads(store.get("one/r.json"))["total"], store.names("one")) == (
        16,
        ["out.parquet", "r.json"],
    )
    assert store.run("scrabble 's3://bucket/logs/*.csv'")[0].count("\n") == 2
    assert (
        "both an input"
        in store.run("scrabble s3://bucket/logs/a.csv -o s3://bucket/logs/a.csv", 2)[1]
    )


def test_credentials_in_an_address_are_never_shown(cli, store):
    store.put("c.csv", b"word\nc4t\n")
    address = f"s3://{KEY}:{SECRET}@bucket/%s?endpoint_override={store.endpoint[7:]}&scheme=http&region=us-east-1"
    store.run(f"scrabble '{address % 'c.csv'}' --errors e.csv")
    assert read_rows("e.csv")[0]["file"] == "s3://bucket/c.csv"
    store.run(f"scrabble '{address % 'absent.csv'}'", 2)
    store.run(f"scrabble '{address % 'c.csv'}&nonsense=1'", 2)


def test_resume(cli, plays, store):
    store.put("in.parquet", Path("in.parquet").read_bytes())
    command = "scrabble s3://bucket/in.parquet --batch-rows 500 -o s3://bucket/parts/"
    with store.start(command) as process:
        wait_until(lambda: "_parts/000001.state" in store.names("parts"))
        process.kill()
    assert "_manifest.json" not in store.names("parts")
    store.run(f"{command} --resume")
    cli(f"scrabble {plays} -o local/")
    assert pq.read_table("bucket/parts", filesystem=store.files).to_pylist() == read_rows("local/")
    local = {str(path.relative_to("local")) for path in Path("local").rglob("*.*")}
    # Only a local folder is locked.
    assert store.names("parts") == sorted(local - {".lock"})


@pytest.mark.parametrize(
    "paths",
    [
        pytest.param("s3://absent/in.csv", id="input"),
        pytest.param("in.parquet -o s3://absent/out.csv", id="output file"),
        pytest.param("in.parquet -o s3://absent/out/", id="output folder"),
    ],
)
def test_a_missing_bucket(plays, store, paths):
    assert "s3://absent/" in store.run(f"scrabble {paths} --report r.json", 2)[1]
    assert not Path("r.json").exists()


def test_a_server_that_stops(plays, tmp_path_factory):
    with (
        running_store(tmp_path_factory.mktemp("s3")) as own,
        own.start(f"scrabble {plays} -o s3://bucket/out/ --report r.json") as process,
    ):
        wait_until(lambda: "_parts/000001.state" in own.names("out"))
        assert "_manifest.json" not in own.names("out")
        own.process.kill()
        said = process.communicate(timeout=200)[1]
    assert (process.returncode, said.count("\n"), Path("r.json").exists()) == (2, 1, False), said


def test_a_wildcard_and_credentials_for_one_prefix(cli, store, monkeypatch):
    for name in ("r1", "r2", "r10"):
        store.put(f"wild/{name}.csv", f"id,word\n{name},QI\n".encode())
    store.run("scrabble s3://bucket/wild/r?.csv -o out.csv")
    assert len(read_rows("out.csv")) == 2
    monkeypatch.setitem(store.environment, "AWS_ACCESS_KEY_ID", f"{KEY}-limited")
    store.run("scrabble out.csv -o s3://bucket/own/again.csv")
    assert store.get("own/again.csv").count(b"\n") == 3
