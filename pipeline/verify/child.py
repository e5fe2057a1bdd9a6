"""Calls a user's function on each case.

It runs as a script, so that it starts quickly and may crash alone.
"""

import importlib
import importlib.util
import inspect
import json
import os
import sys
from collections.abc import Callable, Mapping
from typing import Any

_LONGEST = 200


def accepted_names(function: Callable[..., Any], names: list[str]) -> list[str]:
    """The columns that the function takes. A TypeError here must not pass for a refusal later."""
    try:
        signature = inspect.signature(function)
    except ValueError:
        return names
    if not any(
        parameter.kind is parameter.VAR_KEYWORD for parameter in signature.parameters.values()
    ):
        names = [name for name in names if name in signature.parameters]
    signature.bind(**dict.fromkeys(names))
    if not names:
        raise TypeError("it takes none of the job's columns by name")
    return names


def answer(function: Callable[..., Any], case: Mapping[str, Any]) -> tuple[str, str | None]:
    """The result as text, empty for a refusal, and the exception that refused."""
    try:
        value = function(**case)
        if isinstance(value, float) and abs(value) >= 2**53:
            return f"{value:.16E}", None
        return "" if value is None else _short(value), None
    except Exception as error:
        return "", _short(f"{type(error).__name__}: {error}")


def _short(value: Any) -> str:
    return str(value)[:_LONGEST].encode(errors="backslashreplace").decode()


def _load(target: str) -> Any:
    module, _, name = target.rpartition(":")
    if module.endswith(".py"):
        folder, module = os.path.split(module.removesuffix(".py"))
        sys.path.insert(0, os.path.abspath(folder))
    found = importlib.import_module(module)
    for part in name.split("."):
        found = getattr(found, part)
    return found


def main(target: str, answers_path: str) -> None:
    """Answer the cases on standard input with `target`, one JSON line each."""
    sys.path.insert(0, os.getcwd())
    # The function gets an empty standard input, and its prints go nowhere that matters.
    with open(os.dup(0), "rb") as cases, open(answers_path, "a", buffering=1) as answers:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        try:
            function = _load(target)
            names = accepted_names(function, json.loads(cases.readline()))
        except BaseException as error:
            print(json.dumps(_short(f"{type(error).__name__}: {error}")), file=answers)
            return
        print("null", file=answers)
        for case in map(json.loads, cases):
            print(json.dumps(answer(function, {name: case[name] for name in names})), file=answers)
    # Threads that the function left running must not keep the process alive.
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
