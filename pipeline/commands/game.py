"""What a game's folder hands to the registry."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from pipeline.verify.subject import Subject


@dataclass(frozen=True)
class Game:
    # Its commands, which go directly under `scorepipe`, and those that go under `explain`.
    commands: Sequence[typer.Typer]
    explanations: typer.Typer = field(default_factory=typer.Typer)
    # The jobs that `cases` and `verify` take, by name. Each function is given the common options
    # and the side files. Its other parameters, declared as for Typer, become options of both.
    subjects: Mapping[str, Callable[..., "Subject"]] = field(default_factory=dict)


def group(name: str, commands: typer.Typer) -> typer.Typer:
    """The commands under one more word, as in `scorepipe NAME COMMAND`."""
    parent = typer.Typer()
    parent.add_typer(commands, name=name)
    return parent
