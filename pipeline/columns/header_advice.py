"""What a run says about a table's headers: the columns that are missing, misspelt or guessed.

Wrong advice gives wrong results with no error. So a header is suggested for a column only if it is
a misspelling of it, and nothing else comes close to either. Otherwise the option is shown with the
word HEADER, and the user chooses.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache

from pipeline.columns.names import ColumnSpec, name_key, unnumbered_key
from pipeline.option_names import column_from, columns_from
from pipeline.wording import Detail, clipped, listed

# From this likeness up, a header is a near miss of a name. It may still be another word.
_NEAR_MISS = 0.85
# By how much a suggested header's likeness must pass that of every other pairing.
_CLEAR_LEAD = 0.1
# With one more letter, so short a name is often another word, as `mode` becomes `model`.
_SHORT_NAME = 5
# Headers that need no escaping between double quotes, in any shell or in Python.
_QUOTABLE = re.compile(r"[\w .'-]+")


@lru_cache(4096)
def _likeness(key: str, name: str) -> float:
    """How like a header's key is to a name's, from 0 to 1."""
    key, name = key.replace("pts", "points"), name.replace("pts", "points")
    if len(key) > 2 * len(name):
        return 0
    # Two letters changing places would cost a short name too much.
    if len(name) > 3 and key[:1] == name[:1] and sorted(key) == sorted(name):
        return 1
    return SequenceMatcher(None, key, name).ratio()


def _lacking_a_letter(key: str) -> set[str]:
    return {key[:place] + key[place + 1 :] for place in range(1, len(key))}


def _is_misspelling(key: str, name: str) -> bool:
    """Whether the key is the name with letters swapped, or with one left out or put in.

    One letter in place of another too often makes a word of its own, as `played` does of `player`.

    >>> [_is_misspelling(key, "word") for key in ("wrod", "wrd", "words", "world", "work")]
    [True, True, True, False, False]
    """
    if _likeness(key, name) == 1 or key in _lacking_a_letter(name):
        return True
    return name in _lacking_a_letter(key) and (len(name) > _SHORT_NAME or key == f"{name}s")


def _digits(key: str) -> list[str]:
    return re.findall(r"\d", key)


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
        misspelt = [name for name in self._near_misses() if name in self.wanted.decisive]
        if not missing and not misspelt:
            return ""
        return " ".join(
            [
                *(self._about_missing(missing) if missing else ()),
                *map(self._about_near_miss, misspelt),
                *map(self._about_guess, self._guessed()),
            ]
        )

    def notices(self) -> Iterator[str]:
        """What to say of a table that can be read."""
        for name, headers in self.contested.items():
            yield (
                f'{self.source}: the columns {listed(headers)} could each be "{name}", '
                f"so none was used. To read one, {self._how_to_name([name])}."
            )
        guessed = self._guessed()
        yield from map(self._about_guess, guessed)
        if certain := [name for name in self.aliased if name not in guessed]:
            first, *others = certain
            more = "".join(f', "{self.read[name]}" as "{name}"' for name in others)
            yield Detail(f'The column "{self.read[first]}" was read as "{first}"{more}.')
        near_misses = self._near_misses()
        yield from map(self._about_near_miss, near_misses)
        told = {header for headers in self.contested.values() for header in headers}
        told |= {header for headers in near_misses.values() for header in headers}
        for header in self._others():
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
        return name not in self.read and self.wanted.excused_by.get(name) in self.read

    def _others(self) -> list[str]:
        """The unread headers, but for those that are known to be no input."""
        return [header for header in self.unread if header not in self.wanted.never_inputs]

    def _spare(self) -> list[str]:
        """The headers that may be a misspelling."""
        unrelated = set(map(name_key, self.wanted.unrelated))
        return [header for header in self._others() if unnumbered_key(header) not in unrelated]

    def _near_misses(self) -> dict[str, list[str]]:
        """For each optional column that is absent, any headers that are nearly its name."""
        if not (spare := self._spare()):
            return {}
        wanted = self.wanted
        settled = {*wanted.required, *wanted.headers, *self.read}
        near = {
            name: [own for own in spare if _likeness(name_key(own), name_key(name)) >= _NEAR_MISS]
            for name in wanted.names
            if name not in settled
        }
        return {name: headers for name, headers in near.items() if headers}

    def _guessed(self) -> list[str]:
        """The columns that were read from a vague header, where another reading was possible."""
        vague = set(map(name_key, self.wanted.vague))
        keys = [unnumbered_key(self.read[name]) for name in self.aliased]
        guessed = []
        for name, key in zip(self.aliased, keys, strict=True):
            # A header that stands twice goes by the order of the columns.
            if key in vague and keys.count(key) == 1:
                fits_another = any(map(self._is_open, self.wanted.found_in([key])))
                if fits_another or self._others():
                    guessed.append(name)
        return guessed

    def _is_open(self, name: str) -> bool:
        """Whether the column was not found, and no other stands in for it."""
        return name not in self.read and not self._is_excused(name)

    def _spellings(self, name: str, key: str) -> list[str]:
        """The column's names that have the key's digits. `score1` is no slip for `score2`."""
        names = [name, *self.wanted.aliases.get(name, ())]
        if chosen := self.wanted.headers.get(name):
            names = [chosen]
        return [own for own in map(name_key, names) if _digits(own) == _digits(key)]

    def _fit(self, name: str, header: str) -> float:
        """How like the header is to the closest of the column's names."""
        key = name_key(header)
        return max((_likeness(key, own) for own in self._spellings(name, key)), default=0)

    def _suggestion(self, name: str) -> str | None:
        """The header that is clearly the best for this column, if the column is so for it too."""
        if not (spare := self._spare()):
            return None
        best, *others = sorted(spare, key=lambda header: -self._fit(name, header))
        key = name_key(best)
        if not any(_is_misspelling(key, own) for own in self._spellings(name, key)):
            return None
        rivals = [self._fit(name, header) for header in others]
        rivals += [self._fit(other, best) for other in self.wanted.names if other != name]
        lead = self._fit(name, best) - max(rivals, default=0)
        return best if lead >= _CLEAR_LEAD and _QUOTABLE.fullmatch(best) else None

    def _about_missing(self, missing: Sequence[str]) -> Iterator[str]:
        wanted = self.wanted
        sought = [wanted.headers.get(name) or name for name in missing]
        yield f"{self.source} has no column {_either(sought)}."
        yield f"Its columns are {listed(self.headers) or 'none'}."

        suggested = {name: near for name in missing if (near := self._suggestion(name))}
        for name, header in zip(missing, sought, strict=True):
            if name in suggested:
                to_which = f' to "{header}"' if len(missing) > 1 else ""
                yield f'The nearest{to_which} is "{suggested[name]}".'
        # A user who mistyped a header in an option knows which option that was.
        unnamed = [name for name in missing if not wanted.headers.get(name)]
        if unnamed and wanted.takes_column_option:
            options = columns_from({name: suggested.get(name, "HEADER") for name in unnamed})
            candidates = [header for header in self._others() if header not in suggested.values()]
            if candidates and set(unnamed) - set(suggested):
                yield f"Pass {options}, where HEADER may be {_either(candidates)}."
            else:
                yield f"Pass {options}."
        hints = (wanted.hints.get(name) for name in missing if name not in suggested)
        yield from dict.fromkeys(filter(None, hints))
        excused = [name for name in wanted.required if self._is_excused(name)]
        if excused and self._others():
            yield f"If it has {_either(excused)} under another header, name that too."

    def _about_near_miss(self, name: str) -> str:
        header = self._suggestion(name)
        near = [header] if header else self._near_misses()[name]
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
        meant = meant or [name for name, form in wanted.resembling.items() if re.search(form, key)]
        meant = [name for name in meant if name not in wanted.headers]
        if not meant:
            return None
        seen = f'The column "{clipped(header, 40)}" was not used'
        absent = [name for name in meant if name not in self.read]
        if not absent:
            why = f'since "{self.read[meant[0]]}" was read in its place'
            return f"{seen}, {why}. If that is wrong, {self._how_to_name(meant)}."
        why = "but looks as if it would change the results"
        for name in absent:
            if self._suggestion(name) == header:
                return f"{seen}, {why}. {column_from(name, header)} reads it."
        return f"{seen}, {why}. If it should, {self._how_to_name(absent)}."

    def _how_to_name(self, names: Sequence[str]) -> str:
        if not self.wanted.takes_column_option:
            return f"rename it to {_either(names)} in {self.source}"
        return f"name it in {' or '.join(map(column_from, names))}"
