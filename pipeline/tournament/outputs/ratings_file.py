"""Writes a finished event as a .tou file, for a ratings officer. `software/tou.py` reads one.

The file has a line for each player, with a score and an opponent's number for each round. A round
without a rated game has the player's own number.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date

import pandas as pd

from pipeline.columns.frames import records_by
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble import option_names as options
from pipeline.games.scrabble.rules import LOSS, TIE
from pipeline.report.model import Findings, Row
from pipeline.tournament.director import TouRequest
from pipeline.tournament.entrants import without_accents
from pipeline.tournament.event import Event
from pipeline.tournament.nights import only_day
from pipeline.tournament.outputs.progress import why_unfinished
from pipeline.tournament.reading.software.tou import MARKS, NAME_WIDTH, SCORES
from pipeline.wording import counted, listed

_HIGH_WORD_LINE = f"{0:39}"
_TIED_BYE, _FORFEIT_BY_NOTHING, _NO_GAME = "1350", "0000", "0"
# Readers split a line at its spaces, and take a word without a letter for a score.
_SPELLABLE = r"(?![*+-])[!-~]*[A-Za-z][!-~]*( [!-~]*[A-Za-z][!-~]*)*"
# The names of files that say nothing of their event.
_NO_NAME = (
    r"(?i)(tournament|event|results?|sheet|games|scores|log|data|in(put)?|book|untitled) ?\d*"
)


class _Unfit(Exception):
    """The event cannot be submitted as it stands. The text says why, and what to do."""


def _plain(text: str) -> str:
    return " ".join(without_accents(text).split())


def _is_ascii(text: str) -> bool:
    return text.isascii() and text.isprintable()


def _name_and_day(event: Event, request: TouRequest) -> tuple[str, date]:
    """The event's name and its last day, from the options or else from the input."""
    name = _plain(request.title or event.names[0])
    dates = event.player_games.get("date", pd.Series(dtype=str)).unique()
    days = [only_day(written) for written in dates if written]
    day = request.day or (max(filter(None, days)) if days and all(days) else None)
    is_named = request.title or event.tournament.name or not re.fullmatch(_NO_NAME, name)
    missing = []
    if not is_named or not name or not _is_ascii(name):
        missing.append("its name in Latin letters, with --title TEXT")
    if day is None:
        missing.append("its last day, with --date YYYY-MM-DD")
    if missing or day is None:
        raise ScorepipeError(f"--tou needs more about the event. Give {', and '.join(missing)}.")
    return name, day


def _written_names(event: Event, players: list[str]) -> dict[str, str]:
    """Each name as the file has it: first name first, without accents, and cut to its width."""
    turned = {name: _plain(" ".join(name.split(",", 1)[::-1])) for name in players}
    written = {name: own[:NAME_WIDTH].rstrip() for name, own in turned.items()}
    way = f"in {options.NAMES.with_placeholder()}"
    if event.tournament.entrants:
        way = f"in {options.ENTRANTS}, and join the two spellings with {options.NAMES}"
    if odd := [name for name, own in written.items() if not re.fullmatch(_SPELLABLE, own)]:
        raise _Unfit(
            f"it cannot spell {listed(odd, 5)}. Give each the rating list's spelling, in letters "
            f"from A to Z and without numbers, {way}"
        )
    namesakes = defaultdict(list)
    for name, own in written.items():
        namesakes[own.casefold()].append(name)
    for names in (own for own in namesakes.values() if len(own) > 1):
        raise _Unfit(
            f"it would have one name for {listed(names, 5)}. Give them names that differ within "
            f"{NAME_WIDTH} letters, {way}"
        )
    return written


def _counting_player_games(event: Event) -> pd.DataFrame:
    """The player-games and byes that count, in order of round, with `score` and `is_rated`.

    Readers take a result from the scores, so where a ruling differs, its spread gives the winner's.
    """
    player_games = event.player_games[event.player_games["named"] & event.player_games["counts"]]
    if (player_games["players"] > 2).any():
        raise _Unfit("it holds only games of two players")
    by_game = player_games.groupby("game_id")
    is_overruled = (
        player_games["played"] & player_games["ruled"] & event.differs_from_scores(player_games)
    )
    as_ruled = by_game["total"].transform("min") + player_games["spread"].clip(lower=0)
    names = player_games["round"].astype("string") if "round" in player_games else ""
    is_won_by_nothing = (player_games["spread"] == 0) & (player_games["result"] != TIE)
    for _, game in player_games[is_overruled & is_won_by_nothing].groupby("game_id"):
        raise _Unfit(
            f"a ruling decides the game of {' and '.join(game['player'])} by 0 points, and a rated "
            "win needs the higher score. Give the ruling a spread of 1 or more"
        )
    player_games = player_games.assign(
        score=player_games["total"].mask(is_overruled, as_ruled),
        is_rated=player_games["played"],
        label=player_games["round_number"].astype("string").fillna(names),
    )
    byes = event.byes.assign(
        game_id=-1 - event.byes.index,
        is_rated=False,
        label=event.byes["round_number"].astype("string").fillna(""),
    )
    columns = ["division", "game_id", "player", "round_number", "label", "result", "spread"]
    both = pd.concat([player_games[[*columns, "is_rated", "score"]], byes[[*columns, "is_rated"]]])
    return both.sort_values("round_number", kind="stable")


def _marked_score(player_game: Row) -> str:
    """A game's score, or the spread of a bye or a forfeit, with the mark of its result."""
    points = int(player_game["score"] if player_game["is_rated"] else player_game["spread"])
    if points not in SCORES and (player_game["is_rated"] or abs(points) not in SCORES):
        raise _Unfit(
            f"the format holds only scores from {SCORES[0]} to {SCORES[-1]}, and "
            f"{player_game['player']} would have {points:,}. Correct the score, or its ruling's "
            "spread. If it is right, send your ratings officer the games instead: leave out --tou, "
            f"and pass {options.GAMES.with_placeholder()}"
        )
    if not player_game["is_rated"] and player_game["result"] == TIE:
        return _TIED_BYE
    if not player_game["is_rated"] and player_game["result"] == LOSS and not points:
        return _FORFEIT_BY_NOTHING
    return str(points + MARKS[player_game["result"]])


def _player_lines(player_games: pd.DataFrame, names: Mapping[str, str]) -> Iterator[str]:
    """One division's lines, in the order of `names`.

    A round has one column, or more if some player has several games in it.
    """
    present = set(player_games["player"])
    players = [name for name in names if name in present]
    numbers = {name: number for number, name in enumerate(players, 1)}
    cells: dict[tuple[str, int], tuple[str, int]] = {}
    free = dict.fromkeys(players, 0)
    for _, of_round in player_games.groupby("label", sort=False):
        start = max(free.values())
        for sides in records_by(of_round, ["game_id"]):
            column = max(start, *(free[side["player"]] for side in sides))
            for side, other in zip(sides, sides[::-1], strict=True):
                opponent = other if side["is_rated"] else side
                cells[side["player"], column] = _marked_score(side), numbers[opponent["player"]]
                free[side["player"]] = column + 1
    columns = range(max(free.values()))
    for name, number in numbers.items():
        games = (cells.get((name, column), (_NO_GAME, number)) for column in columns)
        yield f"{names[name]:{NAME_WIDTH}}" + "".join(f" {own:>4} {to:3}" for own, to in games)


def _refuse_unless_over(event: Event) -> None:
    if event.is_season:
        several = counted(len(event.names), event.names.noun)
        one = options.TOURNAMENT.with_placeholder()
        raise _Unfit(f"the input has {several}. Give one or, if they are one, pass {one}")
    if obstacle := why_unfinished(event):
        raise _Unfit(obstacle)


def _division_lines(player_games: pd.DataFrame, names: Mapping[str, str]) -> Iterator[str]:
    """The divisions in order of their first rounds, so that a playoff's own comes last."""
    for division, own in player_games.groupby("division", sort=False):
        heading = _plain(str(division)) or "A"
        if not _is_ascii(heading) or not heading[0].isalnum():
            raise _Unfit(f"it cannot spell the division {listed([heading])}. Call it A, or B")
        yield from (f"*{heading}", _HIGH_WORD_LINE, *_player_lines(own, names))


def submission(event: Event, request: TouRequest) -> Findings:
    """The file as the document `tou`, or else the failure that says why there is none."""
    title, day = _name_and_day(event, request)
    try:
        _refuse_unless_over(event)
        player_games = _counting_player_games(event)
        players = event.ranked["player"][event.ranked["player"].isin(player_games["player"])]
        names = _written_names(event, players.unique().tolist())
        lines = [
            f"*M{day:%d.%m.%Y} {title}",
            *_division_lines(player_games, names),
            "*** END OF FILE ***",
        ]
    except _Unfit as why:
        return Findings(failures=[f"the .tou file was not written, since {why}"])

    findings = Findings(documents={"tou": lambda: "".join(f"{line}\r\n" for line in lines)})
    if not (request.title or event.tournament.name) or not request.day:
        findings.notices.append(
            f'The .tou file is of "{title}", on {day.isoformat()}. --title and --date change that.'
        )
    words = {own: name.replace(",", " ").split() for name, own in names.items()}
    if changed := [own for own in words if sorted(own.split()) != sorted(words[own])]:
        findings.notices.append(
            f"The .tou file has no accents, and {NAME_WIDTH} letters of a name. Check these "
            f"against the rating list: {listed(changed, 20)}."
        )
    return findings
