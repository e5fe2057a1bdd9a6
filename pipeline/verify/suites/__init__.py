"""The one list of games. The command, `cases`, `verify` and `assert_scorer` all read it."""

import inspect
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from pipeline.cli.catan import CATAN
from pipeline.cli.options import Game
from pipeline.cli.scrabble import SCRABBLE
from pipeline.cli.wordz import WORDZ
from pipeline.errors import ScorepipeError

if TYPE_CHECKING:
    from pipeline.engine.job import Settings
    from pipeline.engine.side_files import SideFiles
    from pipeline.verify.spec import VerifySpec

GAMES: list[Game] = [SCRABBLE, WORDZ, CATAN]


def _verify_specs() -> dict[str, Callable[..., "VerifySpec"]]:
    return {name: make for game in GAMES for name, make in game.verify_specs.items()}


def _own_parameters(make: Callable[..., "VerifySpec"]) -> dict[str, inspect.Parameter]:
    _options, _files, *own = inspect.signature(make).parameters.values()
    return {parameter.name: parameter for parameter in own}


def job_names() -> list[str]:
    """The jobs that `cases` and `verify` take."""
    return list(_verify_specs())


def verify_parameters() -> list[inspect.Parameter]:
    """The options of all those jobs, each once."""
    parameters: dict[str, inspect.Parameter] = {}
    for make in _verify_specs().values():
        parameters |= _own_parameters(make)
    return list(parameters.values())


def verify_spec(
    name: str, settings: "Settings", files: "SideFiles", choices: Mapping[str, Any]
) -> "VerifySpec":
    """The job of that name, set up with those of the user's `choices` that apply to it."""
    verify_specs = _verify_specs()
    if name not in verify_specs:
        raise ScorepipeError(f'There is no job "{name}". The jobs are {", ".join(verify_specs)}.')
    own = _own_parameters(verify_specs[name])
    if "rules" not in own and choices.get("rules") not in (None, "plain"):
        raise ScorepipeError("Only scrabble has tournament rules.")
    return verify_specs[name](
        settings, files, **{key: choices[key] for key in choices if key in own}
    )
