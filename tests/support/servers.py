"""Servers that tests start on this machine."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.commands import wait_until


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def s3_server(folder, key, secret):
    """SeaweedFS with an account, and one that is limited to a prefix.

    Gives its address and its process.
    """
    identity = {
        "name": "tests",
        "credentials": [{"accessKey": key, "secretKey": secret}],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    limited = {
        "name": "limited",
        "credentials": [{"accessKey": f"{key}-limited", "secretKey": secret}],
        "actions": ["Read:bucket/own/*", "Write:bucket/own/*"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity, limited]}))
    services = [
        f"{service}.port{kind}"
        for service in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    ]
    ports = set()
    while len(ports) < len(services):
        ports.add(free_port())
    settings = dict(zip(services, ports, strict=True))
    settings |= {
        "dir": folder,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
    }
    settings |= {
        "master.telemetry": "false",
        "master.peers": "none",
        "master.volumeSizeLimitMB": 64,
        "volume.max": 100,
        "volume.minFreeSpace": "100MiB",
    }
    command = ["weed", "server", "-s3", *(f"-{name}={value}" for name, value in settings.items())]
    with (
        open(folder / "log", "w") as log,
        subprocess.Popen(command, stdout=log, stderr=log, cwd=folder) as process,
    ):
        try:
            wait_until(lambda: accepts(settings["s3.port"]) or process.poll() is not None)
            assert process.poll() is None, (folder / "log").read_text()
            yield f"http://127.0.0.1:{settings['s3.port']}", process
        finally:
            process.kill()


@contextmanager
def postgresql():
    """A server on a socket in a folder of its own.

    Gives the environment in which psql reaches it. The role `guarded` must give its password.
    """
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    programs = Path(initdb).parent
    # The server refuses to run as root.
    owner = {"user": "postgres"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, "postgres")

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, cwd=folder, stdout=subprocess.DEVNULL, **owner)

        run("initdb", "-U", "tests", "-E", "UTF8", "--no-sync", "-A", "trust")
        rules = "local all guarded scram-sha-256\nlocal all all trust\n"
        Path(folder, "data/pg_hba.conf").write_text(rules)
        run("pg_ctl", "start", "-w", "-l", f"{folder}/log", "-o", f"-h '' -k {folder} -p 5432")
        try:
            yield {"PGHOST": folder, "PGPORT": "5432", "PGUSER": "tests", "PGDATABASE": "postgres"}
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
