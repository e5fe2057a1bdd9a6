"""The releases' files, and how today's results are held against them."""

import json
from pathlib import Path

from tests.compatibility.corrections import CORRECTIONS
from tests.compatibility.pins import ABSENT
from tests.support.commands import read_rows

FIRST, SECOND, THIRD = RELEASES = sorted(Path(__file__).parent.glob("version_1*"))
# The wording of messages is not promised.
PROSE = {"headline", "notices", "message", "error_message", "detail", "working"}


def contents(path):
    if path.suffix == ".json":
        return json.loads(path.read_text(encoding="utf-8"))
    if path.suffix == ".jsonl":
        return list(map(json.loads, path.read_text(encoding="utf-8").splitlines()))
    if path.name == "commands.txt":
        lines = (line.partition(" ") for line in path.read_text(encoding="utf-8").splitlines())
        return [{"exit code": int(code), "command": command} for code, _, command in lines]
    return read_rows(path)


def expected(release, name):
    """What the release wrote in this file, or its commands.txt, with every correction since."""
    released = contents(release / name if name == "commands.txt" else release / "written" / name)
    for correction in CORRECTIONS:
        for edit in correction.edits.get(f"{release.name}/{name}", ()):
            edit.apply(released)
    return released


def assert_holds(today, released, place):
    """Today's value has all that the released one had, and perhaps more keys."""
    if isinstance(released, dict):
        for key, value in released.items():
            assert (key in today) == (value is not ABSENT), f"{place}.{key}"
            if key in today and key not in PROSE:
                assert_holds(today[key], value, f"{place}.{key}")
    elif isinstance(released, list):
        assert len(today) == len(released), place
        for number, (new, old) in enumerate(zip(today, released, strict=True)):
            assert_holds(new, old, f"{place}[{number}]")
    else:
        assert today == released, place
