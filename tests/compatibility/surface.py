"""For tests/test_one_way.py."""

import typer

from pipeline.cli.main import _app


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
