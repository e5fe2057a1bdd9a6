"""Declaring the columns that a run looks for, and naming the output's so that none is lost."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import pyarrow as pa

from pipeline.columns.notation import cells_in_ascii, text_in_ascii
from pipeline.columns.unread import UNREAD, Suspect, Unread
from pipeline.columns.wordings import Wording
from pipeline.option_names import columns_from
from pipeline.wording import listed

# The run's name for the column that --by names.
BY = "--by"
# Starts the run's name for a column that it does not read, and yet looks at. The header follows.
OTHER = "other:"
# Letters that writers put for each other, and the stretching stroke.
_ARABIC_SPELLINGS = str.maketrans("أإآةىیک", "اااهييك", "\u0640")


# A folder of many small files asks about the same few headers a million times.
@lru_cache(4096)
def name_key(header: str) -> str:
    """What is left of a header without case, spacing, direction marks and ways of spelling."""
    return (
        re.sub(r"[\s_\-\ufeff]+|(?<=\w)[?:*]\s*$", "", text_in_ascii(header))
        .translate(_ARABIC_SPELLINGS)
        .casefold()
    )


def unnumbered(header: str) -> str:
    """A header without the `.1` that pandas puts after a repeat, or our own `_input`."""
    return header.removesuffix("_input").removesuffix(".1")


def unnumbered_key(header: str) -> str:
    """The key of that."""
    return name_key(unnumbered(header))


@dataclass(frozen=True)
class ColumnSpec:
    """The columns that a run looks for."""

    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    # Optional columns that change each row's score, so that even one mistake in a header is
    # noticed.
    decisive: tuple[str, ...] = ()
    # Optional columns that change no result, so that an unclear one does not stop the run.
    labels: tuple[str, ...] = ()
    # From --column. An empty header says that the file has no such column.
    headers: Mapping[str, str] = field(default_factory=dict)
    # What --column calls each column that it can name. A side file's are mostly not among them.
    option_names: Mapping[str, str] = field(default_factory=dict)
    # Headers that are known to be no input, and so get no advice.
    never_inputs: tuple[str, ...] = ()
    # Names that are never a misspelling, such as the job's own results.
    unrelated: tuple[str, ...] = ()
    # The column that makes a copy of a row harmless, if there is one.
    row_id: str = ""
    # Advice to add when a column is missing.
    hints: Mapping[str, str] = field(default_factory=dict)
    # People's own headers for a column. One is read where it is the only candidate.
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Further aliases, which are known by their words.
    wordings: Mapping[str, Sequence[Wording]] = field(default_factory=dict)
    # Headers that are tried only where no alias fits.
    fallbacks: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Columns whose aliases are in order of preference. The first that the table has is read.
    ranked: tuple[str, ...] = ()
    # Optional columns that a row of text must reach, as it must the required ones.
    in_every_row: tuple[str, ...] = ()
    # True if every further column is found too, under OTHER and its header.
    takes_others: bool = False
    # Those aliases and fallbacks that could well mean something else, such as `score`.
    vague: tuple[str, ...] = ()
    # A pattern for headers that might be meant for a column. Without it, they must hold nothing.
    resembling: Mapping[str, str] = field(default_factory=dict)
    # Other columns that must hold nothing.
    unread: Sequence[Unread] = ()
    # Required columns that a file may lack if it has another one.
    excused_by: Mapping[str, str] = field(default_factory=dict)
    # Those of them whose fallbacks are not tried if the file has that other column.
    yielding: tuple[str, ...] = ()
    # For a column whose header may stand twice: the columns that it could belong to, and the other
    # one's. The first of the two headers belongs to whichever of those comes first.
    belongs_to: Mapping[str, tuple[tuple[str, ...], tuple[str, ...]]] = field(default_factory=dict)
    may_be_objects: tuple[str, ...] = ()
    # The columns of notation, such as positions, as `notation.py` describes.
    notation: tuple[str, ...] = ()
    # Patterns for headers that show a layout which cannot be read, and what to do instead.
    unreadable: Mapping[str, str] = field(default_factory=dict)
    # Patterns for headers that show a workbook's sheet to be another table, which is passed over.
    of_other_tables: tuple[str, ...] = ()
    # Words of headers that show a table to be a list of players, which may lie among the inputs.
    words_of_lists: frozenset[str] = frozenset()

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

    def option(self, headers: Mapping[str, str]) -> str:
        """The option that reads these columns from those headers."""
        return columns_from({self.option_names[name]: own for name, own in headers.items()})

    def how_to_name(self, *names: str) -> str:
        """What the user can do to have these columns read from other headers."""
        if self.option_names.keys() >= set(names):
            return f"pass {self.option(dict.fromkeys(names, 'HEADER'))}"
        return f"rename it to {listed(names)}"

    def as_read(self, name: str, cells: pa.Array) -> pa.Array:
        """The cells of a wanted column, as every job gets them."""
        if name.startswith(UNREAD):
            Suspect.named(name).refuse_unless_empty(cells)
        return cells_in_ascii(cells) if name in self.notation else cells

    def is_alias(self, name: str, header: str) -> bool:
        """Whether the header is one of that column's aliases, to the letter or by its words."""
        if name_key(header) in map(name_key, self.aliases.get(name, ())):
            return True
        return any(wording.fits(header) for wording in self.wordings.get(name, ()))

    def found_in(self, headers: Iterable[str]) -> set[str]:
        """The wanted columns that are among these headers."""
        headers = list(headers)
        keys = {name_key(header) for header in headers} - {""}
        found = {name for name in self.names if keys & self.keys[name]}
        for name in self.wordings.keys() - self.headers.keys() - found:
            if any(own.fits(header) for own in self.wordings[name] for header in headers):
                found.add(name)
        return found | {name for name, other in self.excused_by.items() if other in found}

    @cached_property
    def keys(self) -> dict[str, set[str]]:
        """For each column, the keys of the headers under which it is read."""
        return {name: self._keys_of(name) for name in self.names}

    def _keys_of(self, name: str) -> set[str]:
        if name in self.headers:
            return {name_key(self.headers[name])}
        return set(
            map(name_key, (name, *self.aliases.get(name, ()), *self.fallbacks.get(name, ())))
        )


@dataclass(frozen=True)
class FoundColumns:
    """The run's columns that an input has."""

    # The header of each, in the first file that has it.
    headers: Mapping[str, str]
    # The types of those that every file holds as integers.
    integers: Mapping[str, pa.DataType]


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
