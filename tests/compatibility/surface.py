"""What a program can see of scorepipe, as sets of names.

A release's own answer is kept beside its files.
"""

import importlib
import inspect
import json
import re
import subprocess
import sys

PUBLIC_MODULES = ("pipeline", "pipeline.testing")


def command_options(run, words=()):
    """Every command, and every option after its command, from the help pages."""
    page = run([*words, "--help"])
    options, _, commands = page.partition("─ Commands ")
    found = {
        " ".join([*words, flag])
        for flag in re.findall(r"(?m)(?:^│ [ *]*|(?<=\w) +)(--?[a-z][\w-]*)(?=  )", options)
    }
    for name in re.findall(r"(?m)^│ ([a-z][\w-]*) ", commands):
        found |= {" ".join([*words, name]), *command_options(run, (*words, name))}
    return found


def parameters():
    """Each public name, and each parameter with its kind, its default and, if it is positional,
    its place.
    """
    found = set()
    for module in map(importlib.import_module, PUBLIC_MODULES):
        for name in module.__all__:
            found.add(f"{module.__name__}.{name}")
            value = getattr(module, name)
            if not inspect.isfunction(value) and not hasattr(value, "_fields"):
                continue
            for place, parameter in enumerate(inspect.signature(value).parameters.values()):
                where = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else place
                default = (
                    "required" if parameter.default is parameter.empty else repr(parameter.default)
                )
                found.add(f"{module.__name__}.{name}({parameter.name}: {where}, {default})")
    return found


def reference_names(page):
    """The columns and error codes of the reference page, each after its section."""
    found = set()
    for section in page.split("\n## "):
        title = section.splitlines()[0].lstrip("# ")
        found |= {f"{title}: {name}" for name in re.findall(r"(?m)^\| `(\w+)` \|", section)}
    return found


def verify_names(page):
    """The verdicts and the kinds of diagnosis."""
    verdicts = re.search(r"a `verdict`: (.*?)\.\n", page, re.S)[1]
    kinds = "".join(re.findall(r"(?m)^\|[^|\n]*\| ((?:`\w+`(?:, )?)+).*\|$", page))
    return set(re.findall(r"`(\w+)`", verdicts + kinds))


def surface(run, docs):
    return {
        "commands": sorted(command_options(run)),
        "api": sorted(parameters()),
        "columns and codes": sorted(
            reference_names((docs / "reference.md").read_text(encoding="utf-8"))
        ),
        "verdicts and diagnoses": sorted(
            verify_names(
                "".join(
                    page.read_text(encoding="utf-8") for page in sorted(docs.glob("verify*.md"))
                )
            )
        ),
    }


def in_a_process(arguments):
    return subprocess.run(
        [sys.executable, "-m", "pipeline", *arguments], capture_output=True, text=True
    ).stdout


if __name__ == "__main__":
    from pathlib import Path

    print(json.dumps(surface(in_a_process, Path("docs")), indent=1))
