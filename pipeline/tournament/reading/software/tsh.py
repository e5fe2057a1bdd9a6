"""Reads tsh's .t files, which have one division each, and its .tsh archives of them."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import partial
from pathlib import PurePath

from pipeline.errors import ScorepipeError
from pipeline.games.scrabble.rules import TIE
from pipeline.tables.locations import Location
from pipeline.tournament.reading.software.pairing import (
    NUMBER,
    PlayerLine,
    SheetRow,
    by_scores,
    numbered_lines,
    paired,
    told_apart,
)
from pipeline.tournament.reading.software.tsh_config import (
    Config,
    config_beside,
    parse_config,
)
from pipeline.tournament.roster import RosterLine

# A .t line up to its first semicolon: the name, the rating and the opponents.
_PAIRINGS = re.compile(
    r"(?P<name>.*?\S)\s+(?P<rating>[0-9]{1,9})([.+][0-9]+)*(?P<opponents>(\s+-?[0-9]{1,9})*+)\s*"
)
_MEMBERSHIP_NUMBER = re.compile(r"(?<=\S)\s*:([A-Z]{2}\d{6})?(/\d+)?,?$")
# The numbers of `initrec`. A tie is half a win and half a loss.
_INITIAL_FIELDS = ("wins", "losses", "spread", "capped_spread", "score_sum")
_INITIAL_RECORD = re.compile(r"(\d{1,6}(\.[05])?( |$)){0,2}(-?\d{1,9}( |$)){0,3}")
_NO_SCORE = ("00", "9999")


def _roster_line(fields: dict[str, list[str]], rating: int, config: Config) -> RosterLine:
    """What the named fields of a player's line say, under the event's settings."""
    carried = dict(zip(_INITIAL_FIELDS, map(float, fields.get("initrec", [])), strict=False))
    wins, losses = carried.get("wins", 0), carried.get("losses", 0)
    rounds = config.settings.get("max_rounds", "")
    return RosterLine(
        is_ranked="off" not in fields or "show_inactive" in config.settings,
        is_from_tsh=True,
        ranks_by_sum="sum_before_spread" in config.settings,
        wins=int(wins),
        losses=int(losses),
        ties=int(wins % 1 > 0),
        spread=int(carried.get("capped_spread" if config.spread_caps else "spread", 0)),
        score_sum=int(carried.get("score_sum", 0)),
        rating=rating,
        event_rounds=int(rounds) if NUMBER.fullmatch(rounds) else 0,
        player_class=" ".join(fields.get("class", [])),
    )


def _entrant(number: int, line: str, config: Config) -> PlayerLine:
    """Parse a .t line: the pairings, the scores and any named fields, between semicolons."""
    pairings, _, rest = line.partition(";")
    written, *further = rest.split(";")
    fields = {words[0]: words[1:] for words in map(str.split, further) if words}
    found = _PAIRINGS.fullmatch(pairings)
    scores, penalties = written.split(), fields.get("penalty", [])
    are_numbers = all(map(NUMBER.fullmatch, scores + penalties))
    # A long number inside the name is the rating, which a bad word after it has pushed there.
    if not found or not are_numbers or re.search(r"\s[0-9]{3,}\s", found["name"]):
        why = "the line must be a name, a rating and opponents, then ; and the scores"
        return PlayerLine(number, unreadable=why)
    name = " ".join(found["name"].split())
    opponents = list(map(int, found["opponents"].split()))
    if len(scores) > len(opponents):
        return PlayerLine(number, name, unreadable="the line has more scores than opponents")
    if not _INITIAL_RECORD.fullmatch(" ".join(fields.get("initrec", []))):
        return PlayerLine(number, name, unreadable="initrec must be wins, losses and a spread")
    return PlayerLine(
        number,
        name,
        opponents,
        scores=[None if score in _NO_SCORE else score for score in scores],
        penalties=list(map(int, penalties)),
        roster_line=_roster_line(fields, int(found["rating"]), config),
        has_withdrawn="off" in fields,
    )


def _without_membership_numbers(entrants: list[PlayerLine]) -> list[PlayerLine]:
    """End each name before its number, unless that is all that tells two players apart."""
    names = [_MEMBERSHIP_NUMBER.sub("", entrant.name) for entrant in entrants]
    counts = Counter(names)
    return [
        entrant._replace(name=name) if counts[name] == 1 else entrant
        for entrant, name in zip(entrants, names, strict=True)
    ]


def _by_settings(config: Config, game: SheetRow, own: str, other: str | None) -> SheetRow | None:
    """tsh's `Scoring`: by the scores, except that some settings make a bye a tie."""
    if other is None:
        spread = int(own) + game.player_penalty
        setting = "zero_byes_tie" if spread == 0 else "all_byes_tie"
        if spread >= 0 and setting in config.settings:
            return game._replace(player_score=int(own), opponent_score=0, stated_result=TIE)
    return by_scores(game, own, other)


def _division(
    lines: Iterable[tuple[int, str]], name: str, folder: str, config: Config
) -> list[SheetRow]:
    """The games of the .t file with that `name`."""
    entrants = [_entrant(number, line, config) for number, line in lines if line[0] != "#"]
    if entrants and not any(entrant.name for entrant in entrants):
        raise ScorepipeError(f"{name} is no tsh file: {entrants[0].unreadable}.")
    entrants = told_apart(_without_membership_numbers(entrants), Counter())
    games = [
        game._replace(
            tournament=config.settings.get("event_name", folder),
            event_name=config.settings.get("event_name", ""),
            division=config.division_of(PurePath(name).name),
            spread_cap=config.cap_of_round(game.round or 1),
        )
        for game in paired(entrants, partial(_by_settings, config))
    ]
    if config.not_followed and games:
        settings = ", ".join(config.not_followed)
        # One doubt stands for the whole division.
        doubt = f"config.tsh sets {settings}, which is not applied, so tsh may rank otherwise"
        games[0] = games[0]._replace(division_doubt=doubt)
    return games


def division_games(text: str, location: Location, notices: list[str]) -> list[SheetRow]:
    """Read a .t file. The divisions of one event share a folder, and its config.tsh."""
    folder = PurePath(location.name).parent.as_posix()
    return _division(numbered_lines(text), location.name, folder, config_beside(location, notices))


def archived_games(text: str, location: Location, notices: list[str]) -> list[SheetRow]:
    """Read a .tsh file: settings, and any .t files between `#begin_file` and `#end_file`."""
    files: dict[str, list[tuple[int, str]]] = {}
    current = None
    for number, line in numbered_lines(text):
        if found := re.fullmatch(r"(?i)#begin_file\s+name=(.+\.t)", line):
            current = files.setdefault(found[1], [])
        elif line.startswith(("#begin_file", "#end_file")):
            current = None
        elif current is not None:
            current.append((number, line))
    games, config = [], parse_config(text)
    for name, lines in files.items():
        games += _division(lines, name, location.name, config)
    return games
