"""Calls a user's function on each case.

For `--call` this file runs as a script, so that the function may crash or hang alone. It imports
nothing of scorepipe's, so that it starts quickly. It reads and writes lines of JSON:

| Line  | Standard input               | The answers file                                    |
| ----- | ---------------------------- | --------------------------------------------------- |
| First | `[columns, offered columns]` | The `Convention` as an object, or an error          |
| Later | One case, as an object       | `[answer, the exception that refused it, or null]`  |

The `Convention` is written again whenever an answer adds to it.
"""

import importlib
import inspect
import json
import os
import sys
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, NamedTuple

_LONGEST = 200

# The main result, or several by name. Empty text is a refusal.
Answer = str | dict[str, str]


class Convention(NamedTuple):
    """How a function is called, and how it has been seen to answer."""

    # The columns to pass by position, and the column for each keyword.
    by_place: list[str]
    by_name: dict[str, str]
    # Any of "async", "value", "dict", and "text" for numbers that are given as text.
    returns: list[str]
    # The parameters that get no column.
    unfilled: Sequence[str] = ()

    @property
    def columns(self) -> list[str]:
        """The columns that the function takes."""
        return [*self.by_place, *self.by_name.values()]


class Caller:
    """Passes a function the columns that it takes.

    An `offered` column is passed only if a parameter has its name, and never through `**kwargs`.
    A signature that does not fit raises TypeError here, since later that would pass for a refusal.
    """

    def __init__(
        self, function: Callable[..., Any], columns: list[str], offered: list[str]
    ) -> None:
        self._function = function
        self.convention = Convention(
            [], {name: name for name in columns if name not in offered}, []
        )
        try:
            signature = inspect.signature(function)
        except ValueError:
            # Some built-in functions have no signature.
            return
        parameters = list(signature.parameters.values())
        by_name = _column_of_each_parameter(parameters, columns, offered)
        unfilled = [
            one.name
            for one in parameters
            if one.name not in by_name and one.kind is not one.VAR_KEYWORD
        ]
        by_place = []
        for parameter in parameters:
            if parameter.kind is parameter.POSITIONAL_ONLY and parameter.name in by_name:
                by_place.append(by_name.pop(parameter.name))
        signature.bind(*by_place, **by_name)
        self.convention = Convention(by_place, by_name, [], unfilled)
        if not self.convention.columns:
            raise TypeError("it takes none of the job's columns by name")

    def _note(self, form: str) -> None:
        """Record a form in which the function answers."""
        if form not in self.convention.returns:
            self.convention.returns.append(form)

    def answer(self, case: Mapping[str, Any]) -> tuple[Answer, str | None]:
        """The function's answer, and the exception if one refused the case."""
        by_place, by_name = self.convention.by_place, self.convention.by_name
        try:
            named = {parameter: case.get(name, "") for parameter, name in by_name.items()}
            value = self._function(*(case.get(name, "") for name in by_place), **named)
            if inspect.isawaitable(value):
                import asyncio

                self._note("async")
                value = asyncio.run(_awaited(value))
            results = value.values() if isinstance(value, Mapping) else [value]
            if any(
                isinstance(result, str) and result.strip()[-1:].isdecimal() for result in results
            ):
                self._note("text")
            if isinstance(value, Mapping):
                self._note("dict")
                return {as_text(name): as_text(result) for name, result in value.items()}, None
            if value is not None:
                self._note("value")
            return as_text(value), None
        except Exception as error:
            return "", as_text(f"{type(error).__name__}: {error}")


def _column_of_each_parameter(
    parameters: list[inspect.Parameter], columns: list[str], offered: list[str]
) -> dict[str, str]:
    column_of = {one.name: one.name for one in parameters if one.name in columns}
    if parameters:
        # As in f(text): the first parameter is the first column, whatever it is called.
        first = parameters[0]
        is_positional = first.kind in (first.POSITIONAL_ONLY, first.POSITIONAL_OR_KEYWORD)
        is_required = first.default is first.empty
        are_both_free = first.name not in column_of and columns[0] not in column_of
        if is_positional and is_required and are_both_free:
            column_of[first.name] = columns[0]
    if any(one.kind is one.VAR_KEYWORD for one in parameters):
        skipped = {*column_of.values(), *offered}
        column_of |= {name: name for name in columns if name not in skipped}
    return column_of


async def _awaited(value: Awaitable[Any]) -> Any:
    return await value


def as_text(value: Any) -> str:
    """One result as text, cut short, and empty for None."""
    if value is None:
        return ""
    if isinstance(value, float) and abs(value) >= 2**53:
        # A float this large may have lost digits, so it must not look like a whole number.
        return f"{value:.16E}"
    return str(value)[:_LONGEST].encode(errors="backslashreplace").decode()


def _load(target: str) -> Any:
    """Import what `module:name` or `path/to/file.py:name` points to."""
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
        convention = caller.convention
        print(json.dumps(convention._asdict()), file=answers)
        for case in map(json.loads, cases):
            forms = len(convention.returns)
            print(json.dumps(caller.answer(case)), file=answers)
            if len(convention.returns) > forms:
                print(json.dumps(convention._asdict()), file=answers)
    # Threads that the function left running must not keep the process alive.
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
