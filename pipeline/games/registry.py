"""The one list of games. The command, `cases`, `verify` and `assert_scorer` all read it."""

import inspect
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from pipeline.commands.game import Game
from pipeline.errors import ScorepipeError
from pipeline.games.catan.commands import CATAN
from pipeline.games.scrabble.commands import SCRABBLE
from pipeline.games.wordz.commands import WORDZ

if TYPE_CHECKING:
    from pipeline.engine.job import Options
    from pipeline.engine.side_files import SideFiles
    from pipeline.verify.subject import Subject

GAMES: list[Game] = [SCRABBLE, WORDZ, CATAN]


def _subjects() -> dict[str, Callable[..., "Subject"]]:
    return {name: make for game in GAMES for name, make in game.subjects.items()}


def _own_parameters(make: Callable[..., "Subject"]) -> dict[str, inspect.Parameter]:
    _options, _files, *own = inspect.signature(make).parameters.values()
    return {parameter.name: parameter for parameter in own}


def job_names() -> list[str]:
    """The jobs that `cases` and `verify` take."""
    return list(_subjects())


def subject_parameters() -> list[inspect.Parameter]:
    """The options of all those jobs, each once."""
    parameters: dict[str, inspect.Parameter] = {}
    for make in _subjects().values():
        parameters |= _own_parameters(make)
    return list(parameters.values())


def subject_named(
    name: str, options: "Options", files: "SideFiles", choices: Mapping[str, Any]
) -> "Subject":
    """The job of that name, set up with those of the user's `choices` that apply to it."""
    subjects = _subjects()
    if name not in subjects:
        raise ScorepipeError(f'There is no job "{name}". The jobs are {", ".join(subjects)}.')
    own = _own_parameters(subjects[name])
    if "rules" not in own and choices.get("rules", "plain") != "plain":
        raise ScorepipeError("Only scrabble has tournament rules.")
    return subjects[name](options, files, **{key: choices[key] for key in choices if key in own})
