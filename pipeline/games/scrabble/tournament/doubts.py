"""Finds doubts: things that may make the standings wrong, and that only a person can settle.

`find_doubts`, at the end, runs every check. A check narrows the seats down in pandas, and then
words a doubt for each of the few that are left. Unless it says otherwise, its `seats` are those of
`Attendance`. `attendance.py` also defines section, entry, absentee and gap.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from enum import Enum, unique
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.frames import records_by
from pipeline.games.scrabble import option_names as options
from pipeline.games.scrabble.tournament.attendance import (
    QUOTED,
    Attendance,
    first_and_last_round_notices,
    replacement_notices,
)
from pipeline.games.scrabble.tournament.director import Tournament
from pipeline.games.scrabble.tournament.names import alike_names
from pipeline.summary.counts import DOUBT_COLUMNS
from pipeline.summary.model import Row
from pipeline.tables.sources import in_natural_order
from pipeline.wording import in_words

DOUBT_SCHEMA = pa.schema(
    {
        name: pa.int64() if name == "line" else pa.string()
        for name in (*DOUBT_COLUMNS, "tournament", "round")
    }
)
# Of about 24,000 public scores, byes aside, all but three lie between 138 and 729.
_LOWEST_LIKELY, _HIGHEST_LIKELY = 130, 750
# With so many scores, an event's own median may widen those bounds, as for beginners.
_ENOUGH_SCORES = 20
_LIKELY_BYES = (10, 200)


@unique
class DoubtKind(Enum):
    """Every doubt that standings can have. The name is its code, and the value its meaning."""

    missing_game = "Two or more players lack a round between two that they played."
    similar_names = "Two names may be one person, since one plays only where the other does not."
    unlikely_score = "A score or a bye's spread is hard to believe."
    double_booked = "A player has two games in one round."
    two_divisions = "A player is in two divisions in one round, or strays into another once."
    no_division = "A row has no division, where others of its event have one."
    unknown_winner = "The named winner is neither player."
    winner_mismatch = "The named winner has the lower score."
    repeated_game = "The same players and scores are in two rounds or two files. Both count."
    uncounted_game = "A game counts for nobody, as when a row is refused or a player is missing."
    unmatched_record = "A game record fits no row of the sheet."
    ambiguous_record = "A game record fits several rows equally, or shares its row with another."
    unclear_file = "A file of tournament software does not say all that the standings need."


class Doubt(NamedTuple):
    """One doubt, with the player and the place in the input that it is listed under."""

    kind: DoubtKind
    player: str
    message: str
    file: str | None
    line: int | None
    tournament: str
    round: str | None
    # The `game_id` of each game that it is about, and any further players that it is about.
    games: tuple[int, ...] = ()
    players: tuple[str, ...] = ()


def lines_of(rows: Sequence[Row]) -> str:
    """Say where these rows are: "lines 2 and 5", "a.csv:2 and b.csv:5", or else "game 7"."""
    if rows[0].get("line") is None:
        games = list(dict.fromkeys(str(row["game"]) for row in rows))
        noun = "games" if len(games) > 1 else "game"
        return f"{noun} {in_words(games)}"
    places = list(dict.fromkeys((row["file"], row["line"]) for row in rows))
    if len({file for file, _ in places}) > 1:
        return in_words([f"{file}:{line}" for file, line in places])
    noun = "lines" if len(places) > 1 else "line"
    return f"{noun} {in_words([str(line) for _, line in places])}"


def doubt_in(rows: Sequence[Row], kind: DoubtKind, message: str) -> Doubt:
    """A doubt about the games of these rows or seats. It is listed at the place of the first."""
    first = rows[0]
    return Doubt(
        kind,
        first["player"],
        message,
        first.get("file"),
        first.get("line"),
        first["tournament"],
        first.get("round") or None,
        tuple(row["game_id"] for row in rows),
    )


def _how_to_join() -> str:
    return (
        f"Mend the name, or join the two with {options.NAMES}. "
        "If they are two people, list each there."
    )


def _grouped(seats: pd.DataFrame, keys: list[str]) -> Iterable[list[dict[str, Any]]]:
    """Group a few seats by the keys, as plain rows that have the keys and the QUOTED columns."""
    columns = list(dict.fromkeys([*QUOTED, *keys]))
    return records_by(seats.filter(columns), keys)


def _entries_with_like_names(attendance: Attendance) -> Iterator[tuple[int, int]]:
    """Pairs in one section with like names, of which one plays only where the other does not.

    In a section without numbered rounds, that means that the two together have no more games than
    its busiest player.
    """
    rounds, sections = attendance.absentee_rounds, attendance.entries["section"]
    games = attendance.by_entry.size()
    most_games = pd.Series(games).groupby(sections).transform("max").to_numpy()
    has_rounds = sections.isin(attendance.section_rounds).to_numpy()
    short_of_games = np.flatnonzero(~has_rounds & (games < most_games))

    candidates: dict[int, dict[str, int]] = defaultdict(dict)
    for seat in attendance.first_seats([*rounds, *short_of_games]):
        candidates[seat["section"]][seat["player"]] = seat["entry"]
    for entry_of in candidates.values():
        for names in alike_names(list(entry_of), typos=True):
            one, other = entry_of[names[0]], entry_of[names[1]]
            are_numbered = _differ_only_in_digits(names)
            if one in rounds:
                share_a_round = rounds[one] & rounds[other]
                one_has_a_single_game = min(games[one], games[other]) == 1
                if not share_a_round and (one_has_a_single_game or not are_numbered):
                    yield one, other
            elif games[one] + games[other] <= most_games[one] and not are_numbered:
                yield one, other


def _entries_that_fill_a_gap(attendance: Attendance) -> Iterator[tuple[int, int]]:
    """Pairs, however they are spelt, of which one starts in a gap that only the other has.

    The two must also never play in the same round.
    """
    rounds, sections = attendance.absentee_rounds, attendance.entries["section"]
    with_gap = defaultdict(list)
    for entry, lacking in attendance.gaps.items():
        for number in lacking:
            with_gap[sections[entry], number].append(entry)
    for entry, played in rounds.items():
        others = with_gap[sections[entry], min(played)]
        if len(others) == 1 and not played & rounds[others[0]]:
            yield entry, others[0]


def _name_doubts(attendance: Attendance, people: Collection[str]) -> dict[tuple[int, int], Doubt]:
    """Find names that may be one player, and return each doubt under its pair of entries.

    Two who played each other are two people, and so are two that are both among `people`.
    """
    games = attendance.by_entry.size()
    candidates = [*_entries_with_like_names(attendance), *_entries_that_fill_a_gap(attendance)]
    # The name with fewer games, or else the later one, is taken for the typo and goes first.
    pairs = dict.fromkeys(
        tuple(sorted(pair, key=lambda entry: (games[entry], -entry))) for pair in candidates
    )
    is_involved = attendance.seats["entry"].isin(list(chain.from_iterable(pairs)))
    seats = {rows[0]["entry"]: rows for rows in _grouped(attendance.seats[is_involved], ["entry"])}

    doubts = {}
    for rare, usual in pairs:
        names = (seats[rare][0]["player"], seats[usual][0]["player"])
        rare_games = {seat["game_id"] for seat in seats[rare]}
        have_met = any(seat["game_id"] in rare_games for seat in seats[usual])
        if have_met or set(names) <= set(people):
            continue
        message = f'"{names[0]}", on {lines_of(seats[rare])}, may be "{names[1]}". {_how_to_join()}'
        doubt = doubt_in(seats[rare], DoubtKind.similar_names, message)
        doubts[rare, usual] = doubt._replace(games=(), players=names)
    return doubts


def _like_names_in_one_game(seats: pd.DataFrame, people: Collection[str]) -> Iterator[Doubt]:
    """Find a name that is mistyped on one move, and so makes a third player of its game."""
    for rows in _grouped(seats[seats["players"] > 2], ["game_id"]):
        players = [row["player"] for row in rows]
        for one, other in dict.fromkeys(alike_names(players, typos=True)):
            if _differ_only_in_digits((one, other)) or {one, other} <= set(people):
                continue
            message = (
                f'The game "{rows[0]["game"]}" has both "{one}" and "{other}". {_how_to_join()}'
            )
            yield doubt_in(rows, DoubtKind.similar_names, message)


def _differ_only_in_digits(names: Iterable[str]) -> bool:
    """True for `Player 1` and `Player 2`, who are a typo apart but seldom one person."""
    return len({re.sub(r"\d", "", name) for name in names}) == 1


def _missing_games(attendance: Attendance, gaps: dict[int, set[int]]) -> Iterator[Doubt]:
    """Find the rounds that are a gap for two or more players. One alone may have sat it out."""
    absent = defaultdict(list)
    for seat in attendance.first_seats(gaps):
        for number in gaps[seat["entry"]]:
            absent[seat["section"], number].append(seat["player"])
    missing = {key: names for key, names in absent.items() if len(names) > 1}

    sections = [section for section, _ in missing]
    seats = attendance.seats[attendance.seats["section"].isin(sections)]
    first_of_each_round = seats.drop_duplicates(["section", "round_number"])
    for (first,) in _grouped(first_of_each_round, ["section", "round_number"]):
        if names := missing.get((first["section"], first["round_number"])):
            message = (
                f"{in_words(names)} have no game in round {first['round_number']}, which starts on "
                f"{lines_of([first])}. Add it, or give them byes with {options.BYES}."
            )
            doubt = doubt_in([first], DoubtKind.missing_game, message)
            yield doubt._replace(player=names[0], games=(), players=tuple(names))


def _double_bookings(attendance: Attendance) -> Iterator[Doubt]:
    """Find players with several games in one round. The doubt is listed at the last of them."""
    seats = attendance.seats[attendance.plays_twice]
    seats = seats[seats["counts"]]
    for rows in _grouped(seats, ["entry", "round_number"]):
        if len(rows) > 1:
            first = rows[0]
            message = (
                f"{first['player']} has {len(rows)} games in round {first['round_number']}, on "
                f"{lines_of(rows)}. All count; check the round and the names."
            )
            yield doubt_in(rows[::-1], DoubtKind.double_booked, message)


def _division_doubts(attendance: Attendance) -> list[Doubt]:
    """Find games with no division or the wrong one, in the events that have divisions."""
    seats, entries = attendance.seats, attendance.entries
    entries = entries[entries["division"] != ""]
    if entries.empty:
        return []
    in_two_divisions = entries.index[entries.duplicated(["event", "person"], keep=False)]
    movers = seats[seats["entry"].isin(in_two_divisions)]

    empty = _empty_divisions(seats, entries["event"].unique())
    at_once = list(_two_divisions_in_one_round(movers))
    already_doubted = _games_of(at_once)
    strays = [
        doubt for doubt in _stray_games(attendance, movers) if doubt.games[0] not in already_doubted
    ]
    return [*empty, *at_once, *strays]


def _empty_divisions(seats: pd.DataFrame, divided_events: Collection[int]) -> Iterator[Doubt]:
    lacks_one = seats["event"].isin(divided_events) & (seats["division"] == "").astype(bool)
    for rows in _grouped(seats[lacks_one], ["game_id"]):
        message = (
            f"The division is empty on {lines_of(rows)}, so the game is ranked apart. Fill it in."
        )
        yield doubt_in(rows, DoubtKind.no_division, message)


def _two_divisions_in_one_round(movers: pd.DataFrame) -> Iterator[Doubt]:
    """`movers` are the seats of the people who are in several divisions of one event."""
    numbered = movers[movers["round_number"].notna()]
    for rows in _grouped(numbered, ["event", "person", "round_number"]):
        if len({row["division"] for row in rows}) > 1:
            where = in_words([f"{row['division']} on {lines_of([row])}" for row in rows])
            message = (
                f"{rows[0]['player']} plays round {rows[0]['round_number']} in divisions {where}. "
                "Check the name and the division."
            )
            yield doubt_in(rows[::-1], DoubtKind.two_divisions, message)


def _stray_games(attendance: Attendance, movers: pd.DataFrame) -> Iterator[Doubt]:
    """Find a game under the wrong division: the only one there for each of its players.

    A game in a named round, such as a playoff, may rightly be that.
    """
    seats = attendance.seats
    is_only_game = attendance.by_entry.size().take(movers["entry"]) == 1
    is_playoff = movers["round_number"].isna() & (movers.get("round", "") != "")
    seat_counts = seats.loc[seats["game_id"].isin(movers["game_id"]), "game_id"].value_counts()
    for rows in _grouped(movers[is_only_game & ~is_playoff.astype(bool)], ["game_id"]):
        if len(rows) == seat_counts[rows[0]["game_id"]]:
            message = (
                f"This is the only game of {in_words([row['player'] for row in rows])} in division "
                f"{rows[0]['division']}. Check the division on {lines_of(rows)}."
            )
            yield doubt_in(rows, DoubtKind.two_divisions, message)


def _games_of(doubts: Iterable[Doubt]) -> set[int]:
    return set(chain.from_iterable(doubt.games for doubt in doubts))


def _unlikely_scores(seats: pd.DataFrame) -> Iterator[Doubt]:
    """Find totals outside the likely bounds, as widened by their event's median score."""
    played = seats.loc[seats["played"], ["event", "total", "players"]]
    suspects = played[~played["total"].between(_LOWEST_LIKELY, _HIGHEST_LIKELY)]
    by_event = played[played["event"].isin(suspects["event"])].groupby("event")["total"]
    event_medians = by_event.median()[by_event.size() >= _ENOUGH_SCORES]
    # NaN for a small event, which fmin and fmax pass over.
    medians = suspects["event"].map(event_medians)
    # With more than two players, each has fewer tiles to score with.
    lowest = np.fmin(_LOWEST_LIKELY * 2 / suspects["players"], medians / 3)
    highest = np.fmax(_HIGHEST_LIKELY, 2 * medians)
    is_unlikely = ~suspects["total"].between(lowest, highest)
    for rows in _grouped(seats.loc[suspects.index[is_unlikely]], ["game_id"]):
        scores = in_words([f"{row['total']:,} for {row['player']}" for row in rows])
        message = f"{scores}, on {lines_of(rows)}, is hard to believe."
        message += " Mend it, or confirm the game with a ruling."
        if len(rows) > 1 and all(row["total"] < 0 for row in rows):
            message += " If both forfeited, its winner is neither."
        yield doubt_in(rows, DoubtKind.unlikely_score, message)


def _unlikely_byes(seats: pd.DataFrame) -> Iterator[Doubt]:
    byes = seats[seats["counts"] & ~seats["played"]]
    byes = byes[(byes["margin"] != 0) & ~byes["margin"].abs().between(*_LIKELY_BYES)]
    for rows in _grouped(byes, ["game_id", "margin"]):
        message = (
            f"A bye of {rows[0]['margin']:+,} for {rows[0]['player']}, on {lines_of(rows)}, is "
            "hard to believe. Mend it, or confirm it with a ruling."
        )
        yield doubt_in(rows, DoubtKind.unlikely_score, message)


def _same_games(seats: pd.DataFrame, within: str) -> Iterator[list[dict[str, Any]]]:
    """Find games that have the same players, the same scores and the same value of `within`.

    Each set of such games is a list of their first seats.
    """
    games = defaultdict(list)
    has_opponent_here = seats.duplicated("game_id", keep=False)
    for rows in _grouped(seats[seats["played"] & has_opponent_here], ["game_id"]):
        scores = sorted((row["player"], row["total"]) for row in rows)
        games[rows[0][within], *scores].append(rows[0])
    return (rows for rows in games.values() if len(rows) > 1)


def _repeats_in_other_rounds(attendance: Attendance) -> Iterator[Doubt]:
    """Find a game that is typed again under another round, where it passes for a rematch.

    Within one round, `sheets.py` has refused the repeat already.
    """
    seats = attendance.seats
    # Both numbers in one, as a quick filter. `_same_games` then compares exactly.
    scores = seats["total"] * 2**16 + seats["margin"]
    is_suspect = attendance.by_entry.shared(scores) & ~attendance.plays_twice
    for rows in _same_games(seats[is_suspect], "tournament"):
        message = (
            f"The same players have the same scores on {lines_of(rows)}, and each game counts. "
            "Delete the repeat, or confirm the last game with a ruling."
        )
        yield doubt_in(rows[::-1], DoubtKind.repeated_game, message)


def _repeats_in_other_files(seats: pd.DataFrame) -> Iterator[Doubt]:
    """Find a game that is in the same round of two files.

    Each file is an event of its own unless it says otherwise, so neither copy was refused.
    """
    if seats["event"].max() == 0 or seats["file"].nunique() < 2:
        return
    is_suspect = seats.duplicated(["person", "round_number", "total", "margin"], keep=False)
    for rows in _same_games(seats[is_suspect], "round"):
        if len({row["file"] for row in rows}) > 1 and len({row["tournament"] for row in rows}) > 1:
            message = (
                f"The same game is on {lines_of(rows)}, and counts each time. Delete one, or pass "
                f"{options.TOURNAMENT.with_placeholder()} if the files are one event."
            )
            yield doubt_in(rows[::-1], DoubtKind.repeated_game, message)


def _uncounted_games(seats: pd.DataFrame, why: str) -> Iterator[Doubt]:
    """A doubt for each game of these decided seats, which counts for nobody because of `why`."""
    for rows in _grouped(seats, ["game_id"]):
        message = f'The game "{rows[0]["game"]}" {why}, so it counts for nobody.'
        message += " Mend it, or give a ruling."
        yield doubt_in(rows, DoubtKind.uncounted_game, message)


def _doubts_of_typed_games(
    seats: pd.DataFrame, attendance: Attendance, row_doubts: list[Doubt]
) -> list[Doubt]:
    """The doubts about single games of a sheet, beside `row_doubts`, which cover refused rows."""
    is_alone = ~seats["spoilt"] & (seats["players"] < 2)
    doubts = list(_uncounted_games(seats[is_alone], "has only one player"))
    # One doubt is enough for a game whose file does not make its score clear.
    unclear = _games_of(doubt for doubt in row_doubts if doubt.kind is DoubtKind.unclear_file)
    unlikely = [*_unlikely_scores(attendance.seats), *_unlikely_byes(attendance.seats)]
    doubts += [doubt for doubt in unlikely if doubt.games[0] not in unclear]
    doubts += _repeats_in_other_rounds(attendance)
    return doubts


def find_doubts(
    seats: pd.DataFrame,
    byes: pd.DataFrame,
    tournament: Tournament,
    row_doubts: Iterable[Doubt],
    *,
    scores_are_typed: bool,
) -> tuple[list[Doubt], list[str]]:
    """Return all the doubts in the order of their lines, and the notices about absences.

    The arguments are as `Event` describes them, and the seats are decided and have `ruled`. A
    ruling settles the doubts that are about its game alone, and no others.
    """
    attendance = Attendance(seats, byes)
    about_one_game = list(row_doubts)
    if scores_are_typed:
        about_one_game += _doubts_of_typed_games(seats, attendance, about_one_game)
    else:
        about_one_game += _uncounted_games(seats[seats["spoilt"]], "has a refused row")
        about_one_game += _like_names_in_one_game(attendance.seats, tournament.people)
    ruled = set(seats.loc[seats["ruled"], "game_id"])
    doubts = [doubt for doubt in about_one_game if doubt.games[0] not in ruled]

    name_doubts = _name_doubts(attendance, tournament.people)
    doubts += name_doubts.values()
    # A gap that a mistyped name explains is not reported again as a missing game.
    doubts += _missing_games(attendance, attendance.gaps_if_joined(name_doubts.keys()))
    doubts += _double_bookings(attendance)
    doubts += _division_doubts(attendance)
    if scores_are_typed:
        doubts += _repeats_in_other_files(attendance.seats)

    files = {doubt.file for doubt in doubts}
    file_order = {file: in_natural_order(file or "") for file in files}
    doubts.sort(key=lambda doubt: (file_order[doubt.file], doubt.line or 0))

    doubted = set(chain.from_iterable(doubt.players for doubt in doubts))
    notices = first_and_last_round_notices(attendance, doubted)
    notices += replacement_notices(attendance, doubted, tournament.people)
    return doubts, notices
