"""Finds the columns that a run wants among a table's headers.

A column is found under its own name or the header that the user gave it, and failing that under an
alias. `header_advice.py` words what is then said of the rest.
"""

import re
from collections.abc import Mapping, Sequence

from pipeline.columns.header_advice import HeaderAdvice
from pipeline.columns.matching import BY, OTHER, ColumnSpec, name_key, unnumbered
from pipeline.errors import ListOfPlayers, MissingColumns, NoTable, ScorepipeError
from pipeline.wording import listed


def locate(
    wanted: ColumnSpec, headers: Sequence[str], source: str, notices: list[str]
) -> dict[str, int]:
    """Give the place of each wanted column that the headers hold.

    Stops if a required column is missing, or if one that changes the results is unclear.
    """
    for pattern, way_out in wanted.unreadable.items():
        if odd := [header for header in headers if re.fullmatch(pattern, name_key(header))]:
            raise ScorepipeError(f"{source} has the column {listed(odd[:1])}. {way_out}")
    named = (name for name in wanted.names if name in wanted.headers or name not in wanted.ranked)
    found = {name: _by_name(wanted, name, headers, source) for name in named}
    by_name = {name: place for name, place in found.items() if place is not None}
    by_alias, contested = _by_alias(wanted, _unread(wanted, headers, by_name), by_name)
    places = by_name | by_alias

    unread = _unread(wanted, headers, places)
    advice = HeaderAdvice(
        wanted,
        source,
        headers,
        read={name: headers[place] for name, place in places.items()},
        aliased=list(by_alias),
        contested=contested,
        unread=[header for header in unread.values() if header not in wanted.never_inputs],
    )
    if refusal := advice.refusal():
        if advice.is_unrelated:
            raise NoTable(refusal)
        raise (ListOfPlayers if advice.is_list_of_players else MissingColumns)(refusal)
    notices += advice.notices()
    places |= {own.name: headers.index(header) for header, own in advice.suspects.items()}
    if wanted.takes_others:
        places |= {OTHER + header: place for place, header in unread.items()}
    return places


def _by_name(wanted: ColumnSpec, name: str, headers: Sequence[str], source: str) -> int | None:
    header = wanted.headers.get(name, name)
    fitting = [
        place
        for place, found in enumerate(headers)
        if header and name_key(found) == name_key(header)
    ]
    if name in wanted.headers:
        fitting = [place for place in fitting if headers[place] == header] or fitting
    else:
        fitting = [
            place for place in fitting if headers[place] not in wanted.headers.values()
        ] or fitting
    if len(fitting) > 1:
        alike = [headers[place] for place in fitting]
        way = "rename one of them"
        if len(set(alike)) > 1 and name in wanted.option_names:
            way = wanted.how_to_name(name)
        raise ScorepipeError(
            f'{source}: the columns {listed(alike)} could each be "{name}"; {way}.'
        )
    return fitting[0] if fitting else None


def _unread(
    wanted: ColumnSpec, headers: Sequence[str], places: Mapping[str, int]
) -> dict[int, str]:
    """The headers that nothing reads, by place. Our own results in a results file are none."""
    taken = {place for name, place in places.items() if name != BY}
    ours = set(wanted.unrelated) if "error_code" in headers else set()
    return {
        place: header
        for place, header in enumerate(headers)
        if place not in taken and header not in ours
    }


def _by_alias(
    wanted: ColumnSpec, unread: Mapping[int, str], by_name: Mapping[str, int]
) -> tuple[dict[str, int], dict[str, list[str]]]:
    """Give the places of the columns that one alias fits, and the headers where several do."""
    free = _unnumbered(wanted, unread)
    found, contested = dict[str, int](), {}
    for name in wanted.names:
        if name in by_name or name in wanted.headers:
            continue
        fitting = {
            place: name_key(own) for place, own in free.items() if wanted.is_alias(name, own)
        }
        if not fitting and not _has_stand_in(wanted, name, free, by_name):
            fitting = _named(free, wanted.fallbacks.get(name, ()))
        if name in wanted.ranked:
            by_rank = (_named(free, [alias]) for alias in wanted.aliases[name])
            fitting = next(filter(None, by_rank), {})
        is_one_header_twice = len(fitting) == 2 and len(set(fitting.values())) == 1
        its_place = None
        if is_one_header_twice and name in wanted.belongs_to:
            its_place = _own_of_two(list(fitting), wanted.belongs_to[name], {**by_name, **found})
        if its_place is not None:
            found[name] = its_place
        elif len(fitting) == 1:
            (found[name],) = fitting
        elif fitting:
            contested[name] = [unread[place] for place in fitting]

        if name in found:
            del free[found[name]]
        elif name in wanted.required:
            # The run will stop, and no later column is to take one of these by default.
            free = {place: own for place, own in free.items() if place not in fitting}
    return found, contested


def _has_stand_in(
    wanted: ColumnSpec, name: str, free: Mapping[int, str], by_name: Mapping[str, int]
) -> bool:
    """Whether the column has one that stands in for it, and that comes before its fallbacks."""
    other = wanted.excused_by.get(name, "")
    is_there = other in by_name or any(wanted.is_alias(other, own) for own in free.values())
    return name in wanted.yielding and is_there


def _unnumbered(wanted: ColumnSpec, headers: Mapping[int, str]) -> dict[int, str]:
    """Each header as it was typed. `Score_1` beside `Score`, with no `Score_2`, is a repeat."""
    typed = {place: unnumbered(header) for place, header in headers.items()}
    present = set(map(name_key, typed.values()))
    may_repeat = {name_key(own) for name in wanted.belongs_to for own in wanted.fallbacks[name]}
    repeats = {f"{key}1": key for key in may_repeat & present if f"{key}2" not in present}
    return {place: repeats.get(name_key(own), own) for place, own in typed.items()}


def _named(headers: Mapping[int, str], names: Sequence[str]) -> dict[int, str]:
    """The keys, by place, of those headers that are one of these names."""
    wanted = set(map(name_key, names))
    return {place: name_key(own) for place, own in headers.items() if name_key(own) in wanted}


def _own_of_two(
    alike: Sequence[int], sides: Sequence[Sequence[str]], places: Mapping[str, int]
) -> int | None:
    """Which of two places is a column's own, by the order of the sides. Each has several names.

    None if the first lies before both sides, and the other side leads: it could then be either's.
    """
    own, other = (next((places[name] for name in names if name in places), 0) for names in sides)
    if own <= other:
        return alike[0]
    return None if alike[0] < other else alike[1]
