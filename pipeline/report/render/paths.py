"""Takes the machine's folders out of a summary, since a report is made to be passed on."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, replace
from pathlib import PurePath
from typing import Any

from pipeline.report.model import Section, Summary
from pipeline.tables.locations import Location

# A folder above this depth, such as /home, is shared by files that have nothing in common.
_LEAST_PARTS = 3


def without_folders(summary: Summary, files: Iterable[Location]) -> Summary:
    """Name the files that were given by absolute paths from the folder that they share."""
    folders = {PurePath(file.name).parent for file in files if os.path.isabs(file.name)}
    if not folders:
        return summary
    trees: dict[tuple[str, ...], list[PurePath]] = {}
    for folder in folders:
        trees.setdefault(folder.parts[:_LEAST_PARTS], []).append(folder)
    shared = [PurePath(os.path.commonpath(own)) for own in trees.values()]
    # A message may name a folder above, or cut a long path short.
    hidden = {os.path.join(above, "") for own in shared for above in (own, *own.parents)[:-1]}
    if not hidden:
        return summary
    starts = "|".join(map(re.escape, sorted(hidden, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w./\\-])({starts})")
    return _with_texts(summary, lambda text: type(text)(pattern.sub("", text)))


def _with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """Change every text in a summary, at any depth."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, Mapping):
        return {key: _with_texts(item, change) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_with_texts(item, change) for item in value)
    if isinstance(value, Summary | Section):
        parts = {own.name: _with_texts(getattr(value, own.name), change) for own in fields(value)}
        return replace(value, **parts)
    return value
