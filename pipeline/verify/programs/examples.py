"""The example of a finding, and its wording as a test that the user can paste."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pipeline.verify.programs.child import Convention
from pipeline.wording import clipped, visible

_LONGEST_VALUE = 2000


@dataclass(frozen=True)
class Example:
    """A case that the program gets wrong, and the result in which it does."""

    case: Mapping[str, str]
    result: str
    # Each is None where that side gave no value.
    expected: Any
    actual: Any
    is_valid: bool
    was_refused: bool
    # The answer at the time of a baseline, if it has moved since. Empty for a refusal.
    before: str | None = None

    def described(self) -> dict[str, Any]:
        """The `example` of a report: the case's columns, `expected` and `actual`."""
        cells = {name: clipped(visible(text), _LONGEST_VALUE) for name, text in self.case.items()}
        expected = self.expected if self.is_valid else "refused"
        return {
            **cells,
            "expected": expected,
            "actual": self.answer_in_words,
            **self.past("refused"),
        }

    def past(self, refusal: str | None) -> dict[str, Any]:
        """`before`, if there is any, with that word for a refusal."""
        if self.before is None:
            return {}
        is_number = re.fullmatch("-?[0-9]{1,19}", self.before)
        return {"before": int(self.before) if is_number else self.before or refusal}

    @property
    def answer_in_words(self) -> Any:
        """The program's answer, or else why there is none."""
        if self.was_refused:
            return "refused"
        return "no answer" if self.actual is None else self.actual


def json_case(
    arguments: Mapping[str, Any], json_values: Mapping[str, Callable[[Any], Any]]
) -> dict[str, Any]:
    """The arguments with real lists and booleans. Text that is neither, on purpose, stays text."""
    case = dict(arguments)
    for name in case.keys() & json_values.keys():
        with suppress(ValueError, RecursionError):
            case[name] = json_values[name](case[name])
    return case


def json_test(example: Example, arguments: Mapping[str, Any], main: str) -> str:
    """One line of JSON: the arguments, `expected` and `actual`. A refusal is null."""
    test = dict(arguments)
    if example.result != main:
        test["result"] = example.result
    test["expected"] = example.expected
    test["actual"] = None if example.was_refused else example.actual
    test |= example.past(None)
    line = json.dumps(test, ensure_ascii=False)
    return line if line.isprintable() else json.dumps(test)


def python_test(
    example: Example, arguments: Mapping[str, Any], name: str, convention: Convention, decimals: int
) -> str:
    """One line of Python, which asserts the right answer of the function with this name."""
    passed = [repr(arguments[column]) for column in convention.by_place]
    for parameter, column in convention.by_name.items():
        passed.append(f"{parameter}={arguments[column]!r}")
    remark = f"# yours: {visible(str(example.answer_in_words))}"
    if example.before is not None:
        remark += f", before: {visible(example.before) or 'refused'}"

    answer = f"{name}({', '.join(passed)})"
    imports = ""
    if "async" in convention.returns:
        answer = f"asyncio.run({answer})"
        imports = "import asyncio; "
    if {"dict", "value"} <= set(convention.returns):
        answer = f"(got.get({example.result!r}) if isinstance(got := {answer}, dict) else got)"
    elif "dict" in convention.returns:
        answer += f"[{example.result!r}]"
    if not example.is_valid:
        imports += "from pipeline.testing import refuses; "
        return f"{imports}assert refuses(lambda: {answer})  {remark}"
    if decimals:
        answer = f"round(float({answer}), {decimals})"
    elif "text" in convention.returns and type(example.expected) is int:
        # A float takes "8.0", but would round a very large number.
        answer = f"float({answer})" if abs(example.expected) < 2**53 else f"int({answer})"
    return f"{imports}assert {answer} == {example.expected!r}  {remark}"
