"""Finding a job's columns among a file's headers, and naming output columns so that none is
lost.
"""

import difflib
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from pipeline.errors import ScorepipeError
from pipeline.wording import listed

_NEAR_MISS = 0.85


def name_key(header: str) -> str:
    """What is left of a header without letter case, padding, spaces, hyphens and underscores."""
    return re.sub(r"[\s_\-\ufeff]+", "", header).casefold()


@dataclass(frozen=True)
class Wanted:
    """The columns that a run looks for."""

    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    # Optional columns that change the results, so that a misspelt one stops the run.
    decisive: tuple[str, ...] = ()
    # From --column. An empty header says that the file has no such column.
    headers: Mapping[str, str] = field(default_factory=dict)
    # Names that are never a misspelling, such as the job's own results.
    unrelated: tuple[str, ...] = ()
    # Advice to add when a column is missing.
    hints: Mapping[str, str] = field(default_factory=dict)

    @property
    def names(self) -> tuple[str, ...]:
        """Every wanted column, the required ones first."""
        return tuple(dict.fromkeys(self.required + self.optional))

    def requiring(self, headers: Mapping[str, str], hint: str) -> "Wanted":
        """With more required columns, each under the header that an option gave it."""
        return replace(
            self,
            required=(*self.required, *headers),
            headers={**self.headers, **headers},
            hints={**self.hints, **dict.fromkeys(headers, hint)},
        )

    def found_in(self, headers: Iterable[str]) -> set[str]:
        """The wanted columns that are among these headers."""
        keys = {name_key(header) for header in headers} - {""}
        return {name for name in self.names if name_key(self.headers.get(name, name)) in keys}

    def locate(self, headers: Sequence[str], source: str, notices: list[str]) -> dict[str, int]:
        """The place of each wanted column that the headers hold."""
        places = {
            name: place
            for name in self.names
            if (place := self._place(name, headers, source)) is not None
        }
        unrelated = {name_key(name) for name in self.unrelated}
        spare = {
            name_key(header): header
            for place, header in enumerate(headers)
            if place not in places.values()
            and name_key(header).removesuffix("input") not in unrelated
        }
        for name in self.names:
            if name in places:
                continue
            if name in self.required or self.headers.get(name):
                raise ScorepipeError(self._missing(name, headers, spare, source))
            if name not in self.headers and (near := _nearest(name, spare, _NEAR_MISS)):
                advice = (
                    f'{source}: the column "{near}" looks like "{name}". '
                    f'Pass --column "{name}={near}" '
                    f'to read it so, or --column "{name}=" if it is something else.'
                )
                if name in self.decisive:
                    raise ScorepipeError(advice)
                notices.append(advice)
        return places

    def _place(self, name: str, headers: Sequence[str], source: str) -> int | None:
        header = self.headers.get(name, name)
        fitting = [
            place
            for place, found in enumerate(headers)
            if header and name_key(found) == name_key(header)
        ]
        if name in self.headers:
            fitting = [place for place in fitting if headers[place] == header] or fitting
        else:
            fitting = [
                place for place in fitting if headers[place] not in self.headers.values()
            ] or fitting
        if len(fitting) > 1:
            twins = [headers[place] for place in fitting]
            if len(set(twins)) > 1:
                way = f"choose with --column {name}=HEADER"
            else:
                way = "rename one of them"
            raise ScorepipeError(
                f'{source}: the columns {listed(twins)} could each be "{name}"; {way}.'
            )
        return fitting[0] if fitting else None

    def _missing(
        self, name: str, headers: Sequence[str], spare: Mapping[str, str], source: str
    ) -> str:
        header = self.headers.get(name) or name
        near = _nearest(header, spare, 0.5)
        advice = f'The nearest is "{near}". ' if near else ""
        advice += self.hints.get(
            name, f'Pass --column "{name}={near or "HEADER"}" to read it from another column.'
        )
        return (
            f'{source} has no column "{header}". Its columns are {listed(headers) or "none"}. '
            f"{advice}"
        )


def _nearest(name: str, spare: Mapping[str, str], cutoff: float) -> str | None:
    key = name_key(name)
    # Two letters changing places cost a short name too much of its likeness.
    swapped = [
        other
        for other in spare
        if len(key) > 4 and other[:1] == key[:1] and sorted(other) == sorted(key)
    ]
    near = swapped or difflib.get_close_matches(
        key, [other for other in spare if len(other) < 200], 1, cutoff
    )
    return spare[near[0]] if near else None


def without_repeats(names: Sequence[str]) -> list[str]:
    """The names, with `_2`, `_3` and so on after each repeat."""
    taken, seen, result = set(names), dict[str, int](), []
    for name in names:
        unique = name
        while name in seen and unique in taken:
            seen[name] += 1
            unique = f"{name}_{seen[name]}"
        seen.setdefault(name, 1)
        taken.add(unique)
        result.append(unique)
    return result


def rename_collisions(names: Sequence[str], added: Collection[str]) -> list[str]:
    """The names that input columns keep when the `added` columns join them."""
    # Spreadsheets and SQL take "Score" and "score" for one name.
    reserved = {name.casefold() for name in added}
    taken, result = reserved | {name.casefold() for name in names}, []
    for name in names:
        if name.casefold() in reserved:
            while name.casefold() in taken:
                name += "_input"
            taken.add(name.casefold())
        result.append(name)
    return result
