"""What a run says about a table's headers: the columns that are missing, misspelt or unclear.

Wrong advice gives wrong results with no error. So the option for a missing column has the word
HEADER, and the user chooses.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property, lru_cache

from pipeline.columns.matching import ColumnSpec, name_key, unnumbered_key
from pipeline.columns.unread import Suspect
from pipeline.columns.wordings import words_of
from pipeline.wording import Detail, listed

# How like a name a header must be, to be taken for a mistake. It may still be another word.
_NEAR = 0.85
# A header with one of these words could be what a vague one, such as `Score`, was taken for.
_AMOUNTS = {
    *("points", "pts", "score", "total", "xp", "exp"),
    *("sum", "career", "lifetime", "gained", "earned"),
}
# Headers that any table may have, and that do not make it one of the job's.
_EVERYDAY = {"name", "fullname", "status", "table"}


def _either(names: Sequence[str]) -> str:
    """As in '"a", "b" or "c"'."""
    return " or ".join(filter(None, [listed(names[:-1]), listed(names[-1:])]))


# A folder's files mostly have the same headers.
@lru_cache(256)
def _close_to(name: str, headers: tuple[str, ...], is_vital: bool) -> list[str]:
    # For a column that the results need, one mistake is near even in a short name.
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
        sentences = list(self._about_missing(missing)) if missing else []
        for name, headers in self._unclear.items():
            if name not in missing and name not in self.wanted.labels:
                sentences.append(self._about_unclear(name, headers))
        if sentences:
            # Said now, they spare the user a second refusal.
            told = set[str]().union(*self._unclear.values())
            unsaid = (own for header, own in self.suspects.items() if header not in told)
            sentences += [suspect.message for suspect in unsaid if not suspect.cells]
        return " ".join(sentences)

    @cached_property
    def suspects(self) -> dict[str, Suspect]:
        """The unread columns that would change the results, by header."""
        found = {}
        for header in self.unread:
            if way := next(self._ways_on(unnumbered_key(header)), None):
                seen = f"The column {listed([header])} is not read, but would change the results."
                found[header] = way._replace(message=f"{seen} {way.message}")
        return found

    def _ways_on(self, key: str) -> Iterator[Suspect]:
        """What to do about an unread header, for each kind of column that it looks like."""
        wanted = self.wanted
        meant = [name for name, form in wanted.resembling.items() if re.search(form, key)]
        if absent := [name for name in meant if name not in {*self.read, *wanted.headers}]:
            ways = [f'If it is "{name}", {wanted.how_to_name(name)}.' for name in absent]
            without = "rename it"
            if wanted.option_names.keys() >= set(absent):
                without = f"pass {wanted.option(dict.fromkeys(absent, ''))}"
            yield Suspect("", " ".join([*ways, f"If it is something else, {without}."]))
        for kind in wanted.unread:
            if re.search(kind.header, key) and self.read.keys().isdisjoint(kind.settled_by):
                yield Suspect(kind.cells, kind.ways_on())

    @property
    def is_unrelated(self) -> bool:
        """Whether no header is, or is nearly, one of the job's. A number is a row's cell."""
        is_row = any(re.fullmatch(r"\s*-?[\d.]+\s*", header) for header in self.headers[1:])
        is_near = any(self._nearest(name) for name in self.wanted.required)
        has_any = set(map(name_key, self.read.values())) - _EVERYDAY
        return not (has_any or self.contested or is_near or is_row)

    @property
    def is_list_of_players(self) -> bool:
        """Whether it has players, no amounts, and at most one further header that no list has.

        A table of games would need two, even if it had none of the job's other columns.
        """
        of_lists, headers = self.wanted.words_of_lists, list(map(words_of, self.unread))
        has_only_players = self.read.keys() <= {"player", "division"}
        has_amounts = any(words & _AMOUNTS for words in headers)
        others = sum(not words & of_lists for words in headers)
        return bool(of_lists) and has_only_players and not has_amounts and others < 2

    def notices(self) -> Iterator[str]:
        """What to say of a table that can be read."""
        for name, headers in self._unclear.items():
            yield self._about_unclear(name, headers)
        if renamed := [name for name in self.aliased if self.read[name] != name]:
            first, *others = renamed
            more = "".join(f', "{self.read[name]}" as "{name}"' for name in others)
            yield Detail(f'The column "{self.read[first]}" was read as "{first}"{more}.')

    @cached_property
    def _unclear(self) -> dict[str, Sequence[str]]:
        """The columns that the headers leave open, each with those that it may be."""
        unclear = {**self._near_misses, **self.contested}
        if rivals := [header for header in self.unread if words_of(header) & _AMOUNTS]:
            for name in filter(self._is_guess, self.aliased):
                unclear[name] = [self.read[name], *rivals]
        return unclear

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
        """Whether a required column was read from a vague header, beside others that are unread."""
        key = unnumbered_key(self.read[name])
        if key not in map(name_key, self.wanted.vague) or name not in self.wanted.required:
            return False
        # `Score` is plain beside a second `Score`, or beside `Opp Score`.
        is_alone = sum(key in name_key(header) for header in self.read.values()) == 1
        return is_alone and bool(self.unread)

    @cached_property
    def _maybe_misspelt(self) -> tuple[str, ...]:
        unrelated = set(map(name_key, self.wanted.unrelated))
        return tuple(header for header in self.unread if unnumbered_key(header) not in unrelated)

    def _nearest(self, name: str) -> list[str]:
        is_vital = name in (*self.wanted.required, *self.wanted.decisive)
        near = _close_to(self.wanted.headers.get(name) or name, self._maybe_misspelt, is_vital)
        # `sessions` is a count, and no misspelt `session`.
        return [header for header in near if is_vital or name_key(header) != f"{name_key(name)}s"]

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
        unnamed = [name for name in missing if not wanted.headers.get(name)]
        # A hint may offer the option itself, as one of two readings.
        hints = " ".join(filter(None, map(wanted.hints.get, missing)))
        if unnamed := [name for name in unnamed if wanted.how_to_name(name) not in hints]:
            yield from self._how_to_supply(unnamed)
        if len(missing) == 1 and (fellows := self._fellows(missing[0])):
            (name,), without = missing, wanted.option(dict.fromkeys(fellows, ""))
            yield f'To do without "{name}", and go by "{wanted.excused_by[name]}", pass {without}.'
        yield from dict.fromkeys(filter(None, map(wanted.hints.get, missing)))

    def _how_to_supply(self, missing: Sequence[str]) -> Iterator[str]:
        guessed = list(filter(self._is_guess, self.aliased))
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

    def _about_unclear(self, name: str, headers: Sequence[str]) -> str:
        seen = f"the columns {listed(headers)} could each be"
        if name in self._near_misses:
            seen = f"the column {_either(headers)} looks like"
        return (
            f'{self.source}: {seen} "{name}". '
            f"To read it so, {self.wanted.how_to_name(name)}{self._or_turn_off(name)}."
        )
