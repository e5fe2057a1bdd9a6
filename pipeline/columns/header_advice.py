"""What a run says about a table's headers: the columns that are missing, misspelt or guessed.

An option is shown with a header only if that one is clearly meant. Otherwise it has the word
HEADER, and the user chooses.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from pipeline.columns.misspellings import clearly_meant, near_misses
from pipeline.columns.names import ColumnSpec, name_key, unnumbered_key
from pipeline.option_names import column_from, columns_from, is_quotable
from pipeline.wording import Detail, clipped, listed


def _either(names: Sequence[str]) -> str:
    """As in '"a", "b" or "c"'."""
    return " or ".join(filter(None, [listed(names[:-1]), listed(names[-1:])]))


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

    def notices(self) -> Iterator[str]:
        """What to say of a table that can be read."""
        for name, headers in self.contested.items():
            yield (
                f'{self.source}: the columns {listed(headers)} could each be "{name}", '
                f"so none was used. To read one, {self._how_to_name([name])}."
            )
        guessed = list(filter(self._is_guess, self.aliased))
        yield from map(self._about_guess, guessed)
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

    @cached_property
    def _near_misses(self) -> dict[str, tuple[str, ...]]:
        """For each optional column that is absent, any headers that are nearly its name."""
        settled = {*self.wanted.required, *self.wanted.headers, *self.read}
        absent = (name for name in self.wanted.names if name not in settled)
        return {name: near for name in absent if (near := near_misses(name, self._maybe_misspelt))}

    def _suggestion(self, name: str) -> str | None:
        wanted = self.wanted
        names = {own: (own, *wanted.aliases.get(own, ())) for own in wanted.names}
        names |= {own: (header,) for own, header in wanted.headers.items() if header}
        header = clearly_meant(name, self._maybe_misspelt, names)
        return header if header and is_quotable(header) else None

    def _about_missing(self, missing: Sequence[str]) -> Iterator[str]:
        wanted = self.wanted
        sought = {name: wanted.headers.get(name) or name for name in missing}
        yield f"{self.source} has no column {_either(list(sought.values()))}."
        yield f"Its columns are {listed(self.headers) or 'none'}."

        suggested = {}
        for name in missing:
            if name in self.contested:
                yield f'The columns {listed(self.contested[name])} could each be "{name}".'
            elif header := self._suggestion(name):
                suggested[name] = header
                to_which = f' to "{sought[name]}"' if len(missing) > 1 else ""
                yield f'The nearest{to_which} is "{header}".'
        # A user who mistyped a header in an option knows which option that was.
        if unnamed := [name for name in missing if not wanted.headers.get(name)]:
            yield from self._how_to_supply(unnamed, suggested)
        if len(missing) == 1 and not suggested and (fellows := self._fellows(missing[0])):
            (name,), without = missing, columns_from(dict.fromkeys(fellows, ""))
            yield f'To do without "{name}", and go by "{wanted.excused_by[name]}", pass {without}.'
        hints = (wanted.hints.get(name) for name in missing if name not in suggested)
        yield from dict.fromkeys(filter(None, hints))

    def _how_to_supply(self, missing: Sequence[str], suggested: Mapping[str, str]) -> Iterator[str]:
        if not self.wanted.takes_column_option:
            yield "If it has another header for that, rename it."
            return
        guessed = [name for name in self.wanted.required if name in self.aliased]
        guessed = list(filter(self._is_guess, guessed))
        for name in guessed:
            yield f'"{self.read[name]}" may or may not be "{name}".'
        headers = {
            self.wanted.option_names.get(name, name): suggested.get(name, "HEADER")
            for name in [*missing, *guessed]
        }
        free = {*self.unread, *(self.read[name] for name in guessed)} - {*suggested.values()}
        candidates = [header for header in dict.fromkeys(self.headers) if header in free]
        if "HEADER" not in headers.values():
            yield f"Pass {columns_from(headers)}."
        elif candidates:
            yield f"Pass {columns_from(headers)}, where HEADER may be {_either(candidates)}."
        else:
            yield f"If it is one of those, pass {columns_from(headers)}."
        if twice := [header for header in candidates if self.headers.count(header) > 1]:
            yield f"{listed(twice[:1])} stands twice, so first rename one."
        excused = list(filter(self._is_excused, self.wanted.required))
        if excused and candidates:
            yield f"If it has {_either(excused)} under another header, name that too."

    def _about_near_miss(self, name: str) -> str:
        header = self._suggestion(name)
        near = [header] if header else self._near_misses[name]
        seen = f'{self.source}: the column {_either(near)} looks like "{name}".'
        if not self.wanted.takes_column_option:
            return f"{seen} Rename it to have it read."
        return (
            f"{seen} Pass {column_from(name, header or 'HEADER')} to read it so, "
            f"or {column_from(name, '')} if it is something else."
        )

    def _about_guess(self, name: str) -> str:
        seen = f'The column "{self.read[name]}" was read as "{name}", which is a guess.'
        if not self.wanted.takes_column_option:
            return f'{seen} To be sure, give {self.source} the header "{name}".'
        advice = f"{column_from(name)} settles it"
        if name not in self.wanted.required:
            advice += f", and {column_from(name, '')} turns it off"
        return f"{seen} {advice}."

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
        seen = f'The column "{clipped(header, 40)}" was not used'
        absent = [name for name in meant if name not in self.read]
        if not absent:
            why = f"since {_either([self.read[name] for name in meant])} was read in its place"
            return f"{seen}, {why}. If that is wrong, {self._how_to_name(meant)}."
        why = "but looks as if it would change the results"
        for name in absent:
            if wanted.takes_column_option and self._suggestion(name) == header:
                return f"{seen}, {why}. {column_from(name, header)} reads it."
        return f"{seen}, {why}. If it should, {self._how_to_name(absent)}."

    def _how_to_name(self, names: Sequence[str]) -> str:
        if not self.wanted.takes_column_option:
            return f"rename it to {_either(names)} in {self.source}"
        return f"name it in {' or '.join(map(column_from, names))}"
