"""Finding a job's columns among a file's headers, and naming the output's so that none is lost."""

import difflib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import pyarrow as pa

from pipeline.columns.notation import in_plain_notation, plain_notation
from pipeline.errors import ScorepipeError
from pipeline.option_names import column_from
from pipeline.wording import clipped, listed

# The run's name for the column that --by names.
BY = "--by"
_NEAR_MISS = 0.85


# A folder of many small files asks about the same few headers a million times.
@lru_cache(4096)
def name_key(header: str) -> str:
    """A header in plain notation, without letter case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_\-\ufeff]+", "", in_plain_notation(header)).casefold()


@dataclass(frozen=True)
class ColumnSpec:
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
    # People's own headers for a column. One is read where it is the only candidate.
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Headers that are tried only where no alias fits.
    fallbacks: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # A pattern for headers that might be meant for a column, and so are not passed over in silence.
    resembling: Mapping[str, str] = field(default_factory=dict)
    # Required columns that a file may lack if it has another one.
    excused_by: Mapping[str, str] = field(default_factory=dict)
    # For a column whose header may stand twice: the columns that it could belong to, and the other
    # one's. The first of the two headers belongs to whichever of those comes first.
    belongs_to: Mapping[str, tuple[tuple[str, ...], tuple[str, ...]]] = field(default_factory=dict)
    may_be_objects: tuple[str, ...] = ()
    # The columns of notation, such as dates, as `notation.py` describes.
    notation: tuple[str, ...] = ()
    # Patterns for headers that show a layout which cannot be read, and what to do instead.
    unreadable: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Every wanted column, the required ones first."""
        return tuple(dict.fromkeys(self.required + self.optional))

    def requiring(self, headers: Mapping[str, str], hint: str) -> "ColumnSpec":
        """With more required columns, each under the header that an option gave it."""
        return replace(
            self,
            required=(*self.required, *headers),
            headers={**self.headers, **headers},
            hints={**self.hints, **dict.fromkeys(headers, hint)},
        )

    def as_read(self, name: str, cells: pa.Array) -> pa.Array:
        """The cells of a wanted column, as every job gets them."""
        return plain_notation(cells) if name in self.notation else cells

    def found_in(self, headers: Iterable[str]) -> set[str]:
        """The wanted columns that are among these headers."""
        keys = {name_key(header) for header in headers} - {""}
        found = {name for name in self.names if keys & self._keys[name]}
        return found | {name for name, other in self.excused_by.items() if other in found}

    @cached_property
    def _keys(self) -> dict[str, set[str]]:
        return {name: self._keys_of(name) for name in self.names}

    def _keys_of(self, name: str) -> set[str]:
        if name in self.headers:
            return {name_key(self.headers[name])}
        return set(
            map(name_key, (name, *self.aliases.get(name, ()), *self.fallbacks.get(name, ())))
        )

    def locate(self, headers: Sequence[str], source: str, notices: list[str]) -> dict[str, int]:
        """The place of each wanted column that the headers hold."""
        for pattern, advice in self.unreadable.items():
            if odd := [header for header in headers if re.fullmatch(pattern, name_key(header))]:
                raise ScorepipeError(f"{source} has the column {listed(odd[:1])}. {advice}")
        found = {name: self._place(name, headers, source) for name in self.names}
        places = {name: place for name, place in found.items() if place is not None}
        places |= self._by_alias(self._unused(headers, places), places, source, notices)
        unused = self._unused(headers, places)
        unrelated = set(map(name_key, self.unrelated))
        spare = {
            name_key(header): header
            for header in unused.values()
            if name_key(header).removesuffix("input") not in unrelated
        }
        for name in self.names:
            if name in places or self.excused_by.get(name) in places:
                continue
            if name in self.required or self.headers.get(name):
                raise ScorepipeError(self._missing(name, headers, spare, source))
            if name not in self.headers and (near := _nearest(name, spare, _NEAR_MISS)):
                advice = (
                    f'{source}: the column "{near}" looks like "{name}". '
                    f"Pass {column_from(name, near)} to read it so, "
                    f"or {column_from(name, '')} if it is something else."
                )
                if name in self.decisive:
                    raise ScorepipeError(advice)
                notices.append(advice)
        notices += self._passed_over(
            unused.values(), {name: headers[at] for name, at in places.items()}
        )
        return places

    def _unused(self, headers: Sequence[str], places: Mapping[str, int]) -> dict[int, str]:
        """The headers that nothing reads, by place. Our own results in a results file are none."""
        taken = {place for name, place in places.items() if name != BY}
        ours = set(self.unrelated) if "error_code" in headers else set()
        return {
            place: header
            for place, header in enumerate(headers)
            if place not in taken and header not in ours
        }

    def _by_alias(
        self, unused: Mapping[int, str], places: Mapping[str, int], source: str, notices: list[str]
    ) -> dict[str, int]:
        found: dict[str, int] = {}
        for name in self.names:
            if name in places or name in self.headers:
                continue
            free = {
                place: header for place, header in unused.items() if place not in found.values()
            }
            fitting = _named(free, self.aliases.get(name, ())) or _named(
                free, self.fallbacks.get(name, ())
            )
            headers = [unused[place] for place in fitting]
            if (
                len(fitting) == 2
                and name in self.belongs_to
                and len(set(map(_unnumbered, headers))) == 1
            ):
                known = {**places, **found}
                own, other = (
                    next((known[one] for one in names if one in known), 0)
                    for names in self.belongs_to[name]
                )
                fitting = [fitting[own > other]]
            if len(fitting) == 1:
                found[name] = fitting[0]
            elif fitting:
                doubt = f'{source}: the columns {listed(headers)} could each be "{name}"'
                advice = f"choose with {column_from(name)}."
                if name in self.required:
                    raise ScorepipeError(f"{doubt}; {advice}")
                notices.append(f"{doubt}, so none was used; {advice}")
        if found:
            (name, place), *others = found.items()
            more = "".join(f', "{unused[place]}" as "{name}"' for name, place in others)
            if name in self.required:
                way = f"{column_from(name)} reads another"
            else:
                way = f"{column_from(name, '')} turns that off"
            notices.append(f'The column "{unused[place]}" was read as "{name}"{more}. {way}.')
        return found

    def _passed_over(self, unused: Iterable[str], read: Mapping[str, str]) -> Iterator[str]:
        """A notice for each header that could have been meant for a column."""
        for header in unused:
            key, shown = name_key(header).removesuffix("input"), clipped(header, 40)
            meant = [name for name in read if name_key(header) in self._keys[name]]
            meant += (name for name, form in self.resembling.items() if re.search(form, key))
            for name in (name for name in meant[:1] if name not in self.headers):
                why = "but looks as if it would change the results"
                if name in read:
                    why = f'since "{read[name]}" was read in its place'
                advice = f"{column_from(name, shown)} reads it as {name}"
                yield f'The column "{shown}" was not used, {why}. {advice}.'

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
                way = f"choose with {column_from(name)}"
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
            name, f"Pass {column_from(name, near or 'HEADER')} to read it from another column."
        )
        return (
            f'{source} has no column "{header}". Its columns are {listed(headers) or "none"}. '
            f"{advice}"
        )


def _unnumbered(header: str) -> str:
    """The header's key, without the `.1` that pandas puts after a repeated one."""
    return name_key(header).removesuffix(".1")


def _named(headers: Mapping[int, str], names: Sequence[str]) -> list[int]:
    # Beside our `score`, a results file has the user's own as `score_input`.
    keys = set(map(name_key, names))
    return [
        place
        for place, header in headers.items()
        if _unnumbered(header.removesuffix("_input")) in keys
    ]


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
