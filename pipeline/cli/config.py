"""--config, which takes a command's options from a TOML file."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any

import typer

from pipeline.cli.options import OF_A_PATH, option
from pipeline.errors import ScorepipeError, reason
from pipeline.wording import listed


def _by_key(command: Any) -> dict[str, Any]:
    """The command's parameters, under their long names without the leading dashes."""
    parameters = (own for own in command.params if not own.is_eager)
    return {max(own.opts, key=len).lstrip("-"): own for own in parameters}


def _beside(folder: str, text: str, metavar: str) -> str:
    """A path as seen from the working folder. A name, a stream or an address stays as it is."""
    path = os.path.join(folder, os.path.expanduser(text))
    is_name = metavar.startswith("NAME|") and not os.path.exists(path)
    is_path = re.search(OF_A_PATH, metavar) and text not in ("", "-") and "://" not in text
    return path if is_path and not is_name else text


def _as_typed(value: Any, parameter: Any, file: str, key: str) -> Any:
    """The value as the command line would give it."""
    is_flag = getattr(parameter, "is_flag", False)
    if isinstance(value, dict) and parameter.metavar == "NAME=HEADER":
        value = [f"{name}={header}" for name, header in value.items()]
    values = value if isinstance(value, list) else [value]
    is_repeatable = parameter.multiple or parameter.nargs == -1
    takes_list = is_repeatable or ",N" in (parameter.metavar or "")
    is_odd = any(isinstance(own, bool) != is_flag or isinstance(own, dict | list) for own in values)
    if is_odd or (isinstance(value, list) and not takes_list):
        wanted = "true or false" if is_flag else "text or a number"
        raise ScorepipeError(f"{file}: {key} must be {wanted}.")
    if is_flag:
        return value
    texts = [_beside(os.path.dirname(file), str(own), parameter.metavar or "") for own in values]
    return texts if is_repeatable else ",".join(texts)


def _load(context: typer.Context, file: str | None) -> str | None:
    """Make the file's values the command's defaults, so that the command line wins."""
    if not file or context.parent is None:
        return file
    try:
        settings = tomllib.loads(Path(file).read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise ScorepipeError(f"Cannot read {file}: {reason(error)}.") from error
    own = _by_key(context.command)
    # One file may serve every command that takes one.
    commands = context.parent.command.commands.values()  # type: ignore[attr-defined]
    siblings = (it for it in commands if any(one.name == "config" for one in it.params))
    known = {key for sibling in siblings for key in _by_key(sibling)}
    context.default_map = {}
    for written, value in settings.items():
        key = written.replace("_", "-")
        if key not in known:
            raise ScorepipeError(
                f"{file}: {listed([written])} is no option. Each key is an option's name without "
                "its leading dashes, as in bye-spread = 50, and under no [heading]."
            )
        if key in own:
            context.default_map[own[key].name] = _as_typed(value, own[key], file, written)
    return file


ConfigOption = Annotated[
    str | None,
    option(
        "Running",
        "--config",
        metavar="FILE",
        help="A TOML file of these options. The command line wins.",
        callback=_load,
        is_eager=True,
    ),
]
