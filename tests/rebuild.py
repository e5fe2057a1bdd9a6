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


def console_lines(page):
    """Each command after a `$` on the page, with the lines that are shown under it."""
    found = re.finditer(r"(?m)^\$ (.*)\n((?:[^$`].*\n)*)", page.read_text(encoding="utf-8"))
    return [(command[1], command[2].splitlines()) for command in found]


def readme_commands():
    """The README's first scorepipe command, and then its examples."""
    readme = ROOT / "README.md"
    first = re.search(r"\.venv/bin/(scorepipe .*)", readme.read_text(encoding="utf-8"))[1]
    return [(first, []), *console_lines(readme)]


def run_in_shell(command, folder):
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "COLUMNS": "200",
    }
    return subprocess.run(
        command, shell=True, cwd=folder, env=environment, capture_output=True, text=True
    )


def without_times(files):
    """The files without the durations in JUnit reports, which differ from run to run."""
    return {name: re.sub(rb' time="[\d.]+"', b"", content) for name, content in files.items()}


def run_readme(folder):
    """What each command gave, and the files that they wrote."""
    shutil.copytree(SAMPLES, folder / "sample_data")
    runs = [run_in_shell(command, folder) for command, _ in readme_commands()]
    return runs, {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def take_picture():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page = browser.new_page(viewport={"width": 1100, "height": 720})
        page.goto((ROOT / "reports/weekend.html").as_uri())
        page.screenshot(path=ROOT / "docs/page.png")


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
