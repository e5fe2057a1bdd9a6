"""Reads tsh's config.tsh: the event's divisions, and the settings that change its standings."""

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from pipeline.engine.side_files import whole_text
from pipeline.errors import ScorepipeError
from pipeline.tables.locations import Location
from pipeline.tables.reading.encodings import Encoding
from pipeline.tables.sources import Source, suffixes
from pipeline.wording import listed

_NAME = "config.tsh"
# tsh takes its keywords in any case, but not the names of settings.
_SETTING = re.compile(r"(?m)^[ \t]*((?i:config)\s+|(?i:perl)\s+\$config(?:'|::))(\w+)\s*=(.*)")
_DIVISION = re.compile(r"(?im)^[ \t]*division[ \t]+(\S+)[ \t]+(.*\S)")
# A value, and any comment after it. A `#` between quotes is none.
_VALUE = re.compile(r"""((?:"[^"]*"|'[^']*'|[^#])*+)(#.*)?""")
# The settings that each realm makes, as far as they change the standings.
_REALMS: dict[str, dict[str, str]] = {
    **{realm: {} for realm in ("absp", "caspa", "deu", "nga", "nor", "nsa", "pak", "sgp", "wespa")},
    "ken": {"show_inactive": "1"},
    "pol": {"all_byes_tie": "1", "sum_before_spread": "1"},
    "thai": {"spread_cap": "350"},
}
_OFF = ("", "0", "undef")
_FOLLOWED = (
    *("realm", "spread_cap", "sum_before_spread", "all_byes_tie", "zero_byes_tie"),
    "show_inactive",
)
# Under these settings tsh ranks in ways that are not followed: at any value, or at these values.
_NOT_FOLLOWED = (
    "standings_spread_cap",
    "oppless_spread",
    "spread_bad",
    "thai_points",
    "player_games",
)
_VALUES_NOT_FOLLOWED = {"pairing_system": ("none", "bracket"), "scores": ("wl", "wlt", "sudoku")}


class Config(NamedTuple):
    """What a config.tsh says. The default is for an event that has none."""

    # The name of each division, by its file.
    divisions: Mapping[str, str] = {}
    # Those that are on, with the realm's.
    settings: Mapping[str, str] = {}
    # One for each round. The last serves all later rounds.
    spread_caps: tuple[int, ...] = ()
    not_followed: tuple[str, ...] = ()

    def division_of(self, file: str) -> str:
        """The name of the division in that .t file: as it is declared, or else the file's own."""
        declared = {name.lower(): division for name, division in self.divisions.items()}
        return declared.get(file.lower(), file[: file.lower().rindex(".t")])

    def cap_of_round(self, number: int) -> int | None:
        if not self.spread_caps:
            return None
        return self.spread_caps[min(number, len(self.spread_caps)) - 1]


def parse_config(text: str) -> Config:
    """Parse a config.tsh, or the same lines in an archive."""
    written, commented = {}, []
    for keyword, name, rest in _SETTING.findall(text):
        value, comment = _VALUE.findall(rest)[0]
        written[name] = value.strip(" \t\r;'\"[]")
        if comment and keyword.strip().lower() == "config":
            # To tsh such a line is an error, which leaves the setting unset.
            if written[name] not in _OFF and name in _FOLLOWED:
                commented.append(name)
            written[name] = ""
    realm = written.get("realm", "").lower() or "nsa"
    settings = _REALMS.get(realm, {}) | written
    settings = {name: value for name, value in settings.items() if value not in _OFF}

    not_followed = [name for name in _NOT_FOLLOWED if name in settings]
    not_followed += [f"{name} with a comment after it" for name in commented]
    for name, values in _VALUES_NOT_FOLLOWED.items():
        if settings.get(name, "").lower() in values:
            not_followed.append(f"{name} = {settings[name]}")
    if realm not in _REALMS and not realm.startswith("naspa"):
        not_followed.append(f"realm = {realm}")
    caps = [cap.strip() for cap in settings.get("spread_cap", "").split(",") if cap.strip()]
    if not all(re.fullmatch("[0-9]{1,9}", cap) for cap in caps):
        caps, not_followed = [], ["spread_cap", *not_followed]
    divisions = {file: name for name, file in _DIVISION.findall(text)}
    return Config(divisions, settings, tuple(map(int, caps)), tuple(not_followed))


def _beside(location: Location, file: str) -> Location:
    folder = location.name.removesuffix(os.path.basename(location.name))
    return Location(folder + file, f"{os.path.dirname(location.path)}/{file}", location.store)


def config_beside(location: Location, notices: list[str]) -> Config:
    """Read the config.tsh in the folder of a .t file, if there is one."""
    config = _beside(location, _NAME)
    return parse_config(whole_text(config, Encoding(), notices)) if config.is_file else Config()


def _division_files(config: Location, notices: list[str]) -> list[Source] | None:
    """The files that a config.tsh names. None if it is an archive, which holds them itself."""
    text = whole_text(config, Encoding(), notices)
    if re.search(r"(?im)^#begin_file\s+name=.+\.t\s*$", text):
        return None
    files = []
    for file in parse_config(text).divisions:
        location = _beside(config, file)
        if suffixes(file)[0] != ".t" or os.path.dirname(file) or not location.is_file:
            raise ScorepipeError(
                f'{config.name} has a division in "{file}", which must be a .t file beside it.'
            )
        files.append(Source(location))
    return files


def event_files(sources: list[Source], notices: list[str]) -> list[Source]:
    """Replace each config.tsh among the inputs with the files of its divisions.

    tsh also keeps backups and exports of the same games in the event's folder. So no other .t, .tsh
    or .tou file there is read, unless it is of another config.tsh.
    """
    events: dict[Location, list[Source]] = {}
    for source in sources:
        is_config = os.path.basename(source.location.name).lower() == _NAME
        if is_config and (files := _division_files(source.location, notices)) is not None:
            events[source.location] = files
    folders = [_beside(config, "") for config, files in events.items() if files]
    declared = {file.location.identity() for files in events.values() for file in files}

    chosen, passed_over = [], []
    for source in sources:
        location = source.location
        is_software = suffixes(location.name)[0] in (".t", ".tsh", ".tou")
        if location in events:
            chosen += events[location]
        elif not is_software or not any(map(location.is_inside, folders)):
            chosen.append(source)
        elif location.identity() not in declared:
            passed_over.append(location.name)
    if passed_over:
        notices.append(
            f"Passed over {listed(passed_over, 5)}, since {_NAME} names the event's divisions."
        )
    if not chosen:
        raise ScorepipeError(f"{sources[0].location.name} names no division. Give the .t files.")
    return chosen
