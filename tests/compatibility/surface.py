"""What a program can see of scorepipe, as sets of names.

A release's own answer is kept beside its files.
"""

import importlib
import inspect
import json
import os
import re
import subprocess
import sys

import typer

from pipeline.cli.main import _app

PUBLIC_MODULES = ("pipeline", "pipeline.testing")
# A narrow page cuts long flags short.
HELP_WIDTH = "200"


def command_options(run, words=()):
    """Every command, and every option after its command, from the help pages."""
    page = run([*words, "--help"])
    if "--help-all" in page:
        page = run([*words, "--help-all"])
    options, _, commands = page.partition("─ Commands ")
    found = {
        " ".join([*words, flag])
        for flag in re.findall(r"(?m)(?:^│ [ *]*|(?<=\w) +)(--?[a-z][\w-]*)(?=  )", options)
    }
    for name in re.findall(r"(?m)^│ ([a-z][\w-]*) ", commands):
        found |= {" ".join([*words, name]), *command_options(run, (*words, name))}
    return found


def declared_options(command=None, words=()):
    """Every command and option that the parser knows, and whether the help leaves it out."""
    command = command or typer.main.get_command(_app(""))
    found = {
        " ".join([*words, flag]): option.hidden
        for option in command.params
        for flag in (*option.opts, *option.secondary_opts)
        if flag.startswith("-")
    }
    for name, inner in getattr(command, "commands", {}).items():
        found |= {" ".join([*words, name]): inner.hidden, **declared_options(inner, (*words, name))}
    return found


def parameters():
    """Each public name, and each parameter with its kind, its default and, if it is positional,
    its place. A named tuple also has the attributes that lie outside the tuple.
    """
    found = set()
    for module in map(importlib.import_module, PUBLIC_MODULES):
        for name in module.__all__:
            found.add(f"{module.__name__}.{name}")
            value = getattr(module, name)
            if not inspect.isfunction(value) and not hasattr(value, "_fields"):
                continue
            if inspect.isclass(value):
                attributes = inspect.get_annotations(value).keys() - value._fields
                found |= {f"{module.__name__}.{name}.{attribute}" for attribute in attributes}
            for place, parameter in enumerate(inspect.signature(value).parameters.values()):
                # No caller sees the name of `**`. The calls in frames.py hold what it takes.
                if parameter.kind is parameter.VAR_KEYWORD:
                    continue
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


def other_names(page):
    """The other headers that each column of the reference page is read from."""
    found = set()
    for section in page.split("\n## "):
        title = section.splitlines()[0].lstrip("# ")
        for column, names in re.findall(r"(?m)^\| `(\w+)` \|.*Also called (.*)$", section):
            found |= {f"{title}: {column} as {name}" for name in re.findall(r"`(.+?)`", names)}
    return found


def verify_names(page):
    """The verdicts and the kinds of diagnosis."""
    verdicts = re.search(r"\| Verdict \| Meaning \|(.*?)\n\n", page, re.S)[1]
    kinds = re.search(r"a (`kind` in the JSON report:\n\n.*?)\n\n", page, re.S)[1]
    # The bold words name the jobs.
    kinds = re.sub(r"\*\*.*?\*\*", "", kinds)
    return set(re.findall(r"`(\w+)`", verdicts + kinds))


def surface(run, docs):
    reference = (docs / "reference.md").read_text(encoding="utf-8")
    return {
        "commands": sorted(command_options(run)),
        "hidden options": sorted(name for name, hidden in declared_options().items() if hidden),
        "api": sorted(parameters()),
        "columns and codes": sorted(reference_names(reference)),
        "other names of columns": sorted(other_names(reference)),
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
        [sys.executable, "-m", "pipeline", *arguments],
        capture_output=True,
        text=True,
        env=os.environ | {"COLUMNS": HELP_WIDTH},
    ).stdout


if __name__ == "__main__":
    from pathlib import Path

    print(json.dumps(surface(in_a_process, Path("docs")), indent=1))
