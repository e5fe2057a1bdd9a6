"""What a run says about a table's headers: the columns that are missing, misspelt or guessed.

Wrong advice gives wrong results with no error. So the option for a missing column has the word
HEADER, and the user chooses.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property, lru_cache

from pipeline.columns.names import ColumnSpec, name_key, unnumbered_key
from pipeline.wording import Detail, clipped, listed

# How like a name a header must be, to be taken for a slip. It may still be another word.
_NEAR = 0.85


def _either(names: Sequence[str]) -> str:
    """As in '"a", "b" or "c"'."""
    return " or ".join(filter(None, [listed(names[:-1]), listed(names[-1:])]))


# A folder's files mostly have the same headers.
@lru_cache(256)
def _close_to(name: str, headers: tuple[str, ...], is_vital: bool) -> list[str]:
    # For a column that the results need, one slip is near even in a short name.
    cutoff = min(_NEAR, 1 - 1 / max(len(name), 4)) if is_vital else _NEAR
    by_key = {name_key(header): header for header in headers}
    return [by_key[key] for key in get_close_matches(name_key(name), by_key, cutoff=cutoff)]


@dataclass(frozen=True)
class HeaderAdvice:
    """A table's headers, once its columns have been looked for."""

    wanted: ColumnSpec
    source: str
    headers: Sequence[str]
    # The header of each column that was found.
    read: Mapping[str, str]
    # Those of them that were found under an alias.
    aliased: Sequence[str]
    # The headers of each column that several aliases fit. None of them is read.
    contested: Mapping[str, Sequence[str]]
    unread: Sequence[str]

    def refusal(self) -> str:
        """All the reasons why the table cannot be read, in one message; or empty text."""
        missing = [name for name in self.wanted.names if self._is_missing(name)]
        misspelt = [name for name in self._near_misses if name in self.wanted.decisive]
        sentences = list(self._about_missing(missing)) if missing else []
        return " ".join([*sentences, *map(self._about_near_miss, misspelt)])

    @property
    def is_unrelated(self) -> bool:
        """Whether no header is, or is nearly, one of the job's. A number is a row's cell."""
        is_row = any(re.fullmatch(r"\s*-?[\d.]+\s*", header) for header in self.headers[1:])
        is_near = any(self._nearest(name) for name in self.wanted.required)
        return not (self.read or self.contested or is_near or is_row)

    def notices(self) -> Iterator[str]:
        """What to say of a table that can be read."""
        for name, headers in self.contested.items():
            yield (
                f'{self.source}: the columns {listed(headers)} could each be "{name}", '
                f"so none was used. To read one, {self.wanted.how_to_name(name)}."
            )
        guessed = list(filter(self._is_guess, self.aliased))
        for name in guessed:
            yield (
                f'The column "{self.read[name]}" was read as "{name}", which is a guess. '
                f"To settle it, {self.wanted.how_to_name(name)}{self._or_turn_off(name)}."
            )
        renamed = (name for name in self.aliased if self.read[name] != name)
        if certain := [name for name in renamed if name not in guessed]:
            first, *others = certain
            more = "".join(f', "{self.read[name]}" as "{name}"' for name in others)
            yield Detail(f'The column "{self.read[first]}" was read as "{first}"{more}.')
        yield from map(self._about_near_miss, self._near_misses)
        told = set[str]().union(*self.contested.values(), *self._near_misses.values())
        for header in self.unread:
            if header not in told and (notice := self._about_unread(header)):
                yield notice

    def _is_missing(self, name: str) -> bool:
        if name in self.read:
            return False
        if name in self.contested:
            return name in self.wanted.required
        is_needed = name in self.wanted.required or bool(self.wanted.headers.get(name))
        return is_needed and not self._is_excused(name)

    def _is_excused(self, name: str) -> bool:
        """Whether another column stands in for it. One that stands in for two does so for both."""
        if name in self.read or self.wanted.excused_by.get(name) not in self.read:
            return False
        return not self._fellows(name) or self.wanted.headers.get(name) == ""

    def _fellows(self, name: str) -> list[str]:
        """The columns that were read, although this one's stand-in could serve for them too."""
        excuses = self.wanted.excused_by
        if excuses.get(name) not in self.read:
            return []
        return [other for other in self.read if excuses.get(other) == excuses[name]]

    def _is_guess(self, name: str) -> bool:
        """Whether the column was read from a vague header, where another reading was possible."""
        key = unnumbered_key(self.read[name])
        if key not in map(name_key, self.wanted.vague):
            return False
        # `Score` is plain beside a second `Score`, or beside `Opp Score`.
        if sum(key in name_key(header) for header in self.read.values()) > 1:
            return False
        if self.unread and name in self.wanted.required:
            return True
        others = self.wanted.found_in([key]) - self.read.keys()
        return not all(map(self._is_excused, others))

    @cached_property
    def _maybe_misspelt(self) -> tuple[str, ...]:
        unrelated = set(map(name_key, self.wanted.unrelated))
        return tuple(header for header in self.unread if unnumbered_key(header) not in unrelated)

    def _nearest(self, name: str) -> list[str]:
        is_vital = name in (*self.wanted.required, *self.wanted.decisive)
        return _close_to(self.wanted.headers.get(name) or name, self._maybe_misspelt, is_vital)

    @cached_property
    def _near_misses(self) -> dict[str, list[str]]:
        """For each optional column that is absent, any headers that are nearly its name."""
        settled = {*self.wanted.required, *self.wanted.headers, *self.read}
        absent = (name for name in self.wanted.names if name not in settled)
        return {name: near for name in absent if (near := self._nearest(name))}

    def _about_missing(self, missing: Sequence[str]) -> Iterator[str]:
        wanted = self.wanted
        sought = {name: wanted.headers.get(name) or name for name in missing}
        yield f"{self.source} has no column {_either(list(sought.values()))}."
        yield f"Its columns are {listed(self.headers) or 'none'}."
        for name in missing:
            if name in self.contested:
                yield f'The columns {listed(self.contested[name])} could each be "{name}".'
            elif near := self._nearest(name):
                yield f'The nearest to "{sought[name]}" is {_either(near)}.'
        # A user who mistyped a header in an option knows which option that was.
        if unnamed := [name for name in missing if not wanted.headers.get(name)]:
            yield from self._how_to_supply(unnamed)
        if len(missing) == 1 and (fellows := self._fellows(missing[0])):
            (name,), without = missing, wanted.option(dict.fromkeys(fellows, ""))
            yield f'To do without "{name}", and go by "{wanted.excused_by[name]}", pass {without}.'
        yield from dict.fromkeys(filter(None, map(wanted.hints.get, missing)))

    def _how_to_supply(self, missing: Sequence[str]) -> Iterator[str]:
        guessed = [name for name in self.wanted.required if name in self.aliased]
        guessed = list(filter(self._is_guess, guessed))
        for name in guessed:
            yield f'"{self.read[name]}" may or may not be "{name}".'
        free = {*self.unread, *(self.read[name] for name in guessed)}
        candidates = [header for header in dict.fromkeys(self.headers) if header in free]
        how = self.wanted.how_to_name(*missing, *guessed)
        yield f"If it is {_either(candidates) or 'one of those'}, {how}."
        if twice := [header for header in candidates if self.headers.count(header) > 1]:
            yield f"{listed(twice[:1])} stands twice, so first rename one."

    def _or_turn_off(self, name: str) -> str:
        if name in self.wanted.required or name not in self.wanted.option_names:
            return ""
        return f", or {self.wanted.option({name: ''})} if it is something else"

    def _about_near_miss(self, name: str) -> str:
        return (
            f'{self.source}: the column {_either(self._near_misses[name])} looks like "{name}". '
            f"To read it so, {self.wanted.how_to_name(name)}{self._or_turn_off(name)}."
        )

    def _about_unread(self, header: str) -> str | None:
        """A notice, if the header could have been meant for a column."""
        wanted, key = self.wanted, unnumbered_key(header)
        meant = [name for name in self.read if name_key(header) in wanted.keys[name]]
        if set(meant) & set(wanted.ranked):
            return None
        meant = meant or [name for name, form in wanted.resembling.items() if re.search(form, key)]
        meant = [name for name in meant if name not in wanted.headers]
        if not meant:
            return None
        absent = [name for name in meant if name not in self.read]
        why = "but looks as if it would change the results"
        if not absent:
            why = f"since {_either([self.read[name] for name in meant])} was read in its place"
        how = " or ".join(map(wanted.how_to_name, absent or meant))
        return f'The column "{clipped(header, 40)}" was not used, {why}. To read it, {how}.'
