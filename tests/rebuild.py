"""Rebuilds the generated files: `python -m tests.rebuild [--picture]`."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.commands import ROOT, SAMPLES
from tests.support.reference import reference_page


def readme_commands():
    """Each scorepipe command in the README, with the lines of output shown under it."""
    text = (ROOT / "README.md").read_text(encoding="utf-8")
    first = re.search(r"\.venv/bin/(scorepipe .*)", text)[1]
    return [
        (first, []),
        *(
            (found[1], found[2].splitlines())
            for found in re.finditer(r"(?m)^\$ (.*)\n((?:[^$`].*\n)*)", text)
        ),
    ]


def run_readme(folder):
    """What each command gave, and the files that they wrote."""
    shutil.copytree(SAMPLES, folder / "sample_data")
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "COLUMNS": "200",
    }
    runs = [
        subprocess.run(
            command, shell=True, cwd=folder, env=environment, capture_output=True, text=True
        )
        for command, _ in readme_commands()
    ]
    return runs, {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def take_picture():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page = browser.new_page(viewport={"width": 1040, "height": 900})
        page.goto((ROOT / "reports/tournament.html").as_uri())
        page.screenshot(path=ROOT / "docs/report.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        files = run_readme(Path(scratch))[1]
    shutil.rmtree(ROOT / "reports", ignore_errors=True)
    (ROOT / "reports").mkdir()
    for name, content in files.items():
        (ROOT / "reports" / name).write_bytes(content)
    (ROOT / "docs/reference.md").write_text(reference_page(), encoding="utf-8")
    if "--picture" in sys.argv:
        take_picture()
