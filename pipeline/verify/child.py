"""Calls a user's function on each case.

It runs as a script, so that it starts quickly and may crash alone.
"""

import importlib
import inspect
import json
import os
import sys
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

_LONGEST = 200

# The main result, or several by name. Empty text is a refusal.
Answer = str | dict[str, str]


class Caller:
    """Gives a function the columns that it takes.

    It gets an `offered` one only by naming it. A TypeError here must not pass for a refusal later.
    """

    def __init__(
        self, function: Callable[..., Any], columns: list[str], offered: list[str]
    ) -> None:
        self._function = function
        self._by_place: list[str] = []
        self._by_name = {name: name for name in columns if name not in offered}
        try:
            signature = inspect.signature(function)
        except ValueError:
            return
        parameters = list(signature.parameters.values())
        own = {one.name: one.name for one in parameters if one.name in columns}
        # As in f(text): the first parameter is the first column, whatever it is called.
        for first in parameters[:1]:
            is_needed = first.default is first.empty and first.kind <= first.POSITIONAL_OR_KEYWORD
            if is_needed and first.name not in own and columns[0] not in own:
                own[first.name] = columns[0]
        by_place = [one.name for one in parameters if one.kind is one.POSITIONAL_ONLY]
        if any(one.kind is one.VAR_KEYWORD for one in parameters):
            own |= {name: name for name in columns if name not in (*own.values(), *offered)}
        self._by_place = [own.pop(name) for name in by_place if name in own]
        self._by_name = own
        signature.bind(*self._by_place, **self._by_name)
        if not self.columns:
            raise TypeError("it takes none of the job's columns by name")

    @property
    def columns(self) -> list[str]:
        """The columns that the function takes."""
        return [*self._by_place, *self._by_name.values()]

    def answer(self, case: Mapping[str, Any]) -> tuple[Answer, str | None]:
        """The function's answer, and the exception if one refused the case."""
        try:
            named = {parameter: case.get(name, "") for parameter, name in self._by_name.items()}
            value = self._function(*(case.get(name, "") for name in self._by_place), **named)
            if inspect.isawaitable(value):
                import asyncio

                value = asyncio.run(_awaited(value))
            if isinstance(value, Mapping):
                return {as_text(name): as_text(result) for name, result in value.items()}, None
            return as_text(value), None
        except Exception as error:
            return "", as_text(f"{type(error).__name__}: {error}")


async def _awaited(value: Awaitable[Any]) -> Any:
    return await value


def as_text(value: Any) -> str:
    """One result, cut short, and empty for None."""
    if isinstance(value, float) and abs(value) >= 2**53:
        return f"{value:.16E}"
    return "" if value is None else str(value)[:_LONGEST].encode(errors="backslashreplace").decode()


def _load(target: str) -> Any:
    module, _, name = target.rpartition(":")
    # A module that reads its arguments when imported must not see ours.
    sys.argv = [module]
    if module.endswith(".py"):
        folder, module = os.path.split(module.removesuffix(".py"))
        sys.path.insert(0, os.path.abspath(folder))
    found = importlib.import_module(module)
    for part in name.split("."):
        found = getattr(found, part)
    return found


def main(target: str, answers_path: str) -> None:
    """Say which columns `target` takes, or why it cannot be called; then answer each case."""
    sys.path.insert(0, os.getcwd())
    # The function gets an empty standard input, and its prints go nowhere that matters.
    with open(os.dup(0), "rb") as cases, open(answers_path, "a", buffering=1) as answers:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        try:
            caller = Caller(_load(target), *json.loads(cases.readline()))
        except BaseException as error:
            print(json.dumps(as_text(f"{type(error).__name__}: {error}")), file=answers)
            return
        print(json.dumps(caller.columns), file=answers)
        for case in map(json.loads, cases):
            print(json.dumps(caller.answer(case)), file=answers)
    # Threads that the function left running must not keep the process alive.
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
