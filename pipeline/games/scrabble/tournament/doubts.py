"""What puts the standings in doubt: missing games, and entries that are hard to believe."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from enum import Enum, unique
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.frames import records_by
from pipeline.games.scrabble import option_names as options
from pipeline.games.scrabble.tournament.attendance import (
    PLACE,
    Attendance,
    edge_notices,
    handover_notices,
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
    kind: DoubtKind
    player: str
    message: str
    file: str | None
    line: int | None
    tournament: str
    round: str | None
    # The games that it is about, and any players beside theirs.
    games: tuple[int, ...] = ()
    players: tuple[str, ...] = ()


def lines_of(rows: Sequence[Row]) -> str:
    """Where these rows are, as in "lines 2 and 5", or "a.csv:2 and b.csv:5"."""
    if rows[0].get("line") is None:
        games = list(dict.fromkeys(str(row["game"]) for row in rows))
        return f"game{'s' * (len(games) > 1)} {in_words(games)}"
    places = list(dict.fromkeys((row["file"], row["line"]) for row in rows))
    if len({file for file, _ in places}) > 1:
        return in_words([f"{file}:{line}" for file, line in places])
    return f"line{'s' * (len(places) > 1)} {in_words([str(line) for _, line in places])}"


def doubt_in(rows: Sequence[Row], kind: DoubtKind, message: str) -> Doubt:
    """A doubt about the games of these rows or seats, at the place of the first."""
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
    """A few seats as plain rows, in a list for each value of the keys."""
    return records_by(seats.filter(list(dict.fromkeys([*PLACE, *keys]))), keys)


def _similar_entries(attendance: Attendance) -> Iterator[tuple[int, int]]:
    """Entries of one section with like names, of which one plays only where the other does not."""
    rounds, sections = attendance.rounds, attendance.entries["section"]
    games = pd.Series(attendance.by_entry.size())
    most = games.groupby(sections).transform("max").to_numpy()
    without_rounds = games.index[~sections.isin(attendance.section_rounds) & (games < most)]
    counts = games.to_numpy()
    candidates = defaultdict[int, dict[str, int]](dict)
    for row in attendance.rows([*rounds, *without_rounds]):
        candidates[row["section"]][row["player"]] = row["entry"]
    for entries in candidates.values():
        for names in alike_names(list(entries), typos=True):
            one, other = (entries[name] for name in names)
            are_numbered = _are_numbered(names)
            if one in rounds:
                is_stray = min(counts[one], counts[other]) == 1
                if not rounds[one] & rounds[other] and (is_stray or not are_numbered):
                    yield one, other
            elif counts[one] + counts[other] <= most[one] and not are_numbered:
                yield one, other

    # However it is spelt, a name that starts in another's gap and never plays beside it.
    absent = defaultdict(list)
    for entry, lacking in attendance.gaps.items():
        for number in lacking:
            absent[sections[entry], number].append(entry)
    for entry, own in rounds.items():
        others = absent[sections[entry], min(own)]
        if len(others) == 1 and not own & rounds[others[0]]:
            yield entry, others[0]


def _name_doubts(attendance: Attendance, people: Collection[str]) -> Iterator[Doubt]:
    """The entries that this joins have no gaps of their own afterwards."""
    games = attendance.by_entry.size()
    pairs = dict.fromkeys(
        tuple(sorted(pair, key=lambda entry: (games[entry], -entry)))
        for pair in _similar_entries(attendance)
    )
    involved = attendance.seats[
        attendance.seats["entry"].isin([entry for pair in pairs for entry in pair])
    ]
    seats = {rows[0]["entry"]: rows for rows in _grouped(involved, ["entry"])}
    for rare, usual in pairs:
        names = (seats[rare][0]["player"], seats[usual][0]["player"])
        have_met = {row["game_id"] for row in seats[rare]} & {
            row["game_id"] for row in seats[usual]
        }
        if have_met or set(names) <= set(people):
            continue
        for entry, other in ((rare, usual), (usual, rare)):
            attendance.gaps.get(entry, set()).difference_update(attendance.rounds.get(other, ()))
        message = f'"{names[0]}", on {lines_of(seats[rare])}, may be "{names[1]}". {_how_to_join()}'
        yield doubt_in(seats[rare], DoubtKind.similar_names, message)._replace(
            games=(), players=names
        )


def _split_seats(seats: pd.DataFrame, people: Collection[str]) -> Iterator[Doubt]:
    """A name that is mistyped on one move makes a third player of the game."""
    for rows in _grouped(seats[seats["players"] > 2], ["game_id"]):
        for one, other in dict.fromkeys(alike_names([row["player"] for row in rows], typos=True)):
            if not _are_numbered((one, other)) and not {one, other} <= set(people):
                message = (
                    f'The game "{rows[0]["game"]}" has both "{one}" and "{other}". {_how_to_join()}'
                )
                yield doubt_in(rows, DoubtKind.similar_names, message)


def _are_numbered(names: Iterable[str]) -> bool:
    """Numbered players are all a typo apart."""
    return len({re.sub(r"\d", "", name) for name in names}) == 1


def _missing_games(attendance: Attendance) -> Iterator[Doubt]:
    absent = defaultdict(list)
    for row, lacking in zip(
        attendance.rows(attendance.gaps), attendance.gaps.values(), strict=True
    ):
        for number in lacking:
            absent[row["section"], number].append(row["player"])
    missing = {key: names for key, names in absent.items() if len(names) > 1}
    seats = attendance.seats[attendance.seats["section"].isin([section for section, _ in missing])]
    for (first,) in _grouped(
        seats.drop_duplicates(["section", "round_number"]), ["section", "round_number"]
    ):
        if names := missing.get((first["section"], first["round_number"])):
            message = (
                f"{in_words(names)} have no game in round {first['round_number']}, which starts on "
                f"{lines_of([first])}. Add it, or give them byes with {options.BYES}."
            )
            doubt = doubt_in([first], DoubtKind.missing_game, message)
            yield doubt._replace(player=names[0], games=(), players=tuple(names))


def _double_bookings(attendance: Attendance) -> Iterator[Doubt]:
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


def _division_doubts(attendance: Attendance) -> Iterator[Doubt]:
    seats, entries = attendance.seats, attendance.entries
    has_divisions = entries.loc[entries["division"] != "", "event"].unique()
    if not len(has_divisions):
        return
    lacks_one = seats["event"].isin(has_divisions) & (seats["division"] == "").astype(bool)
    for rows in _grouped(seats[lacks_one], ["game_id"]):
        message = (
            f"The division is empty on {lines_of(rows)}, so the game is ranked apart. Fill it in."
        )
        yield doubt_in(rows, DoubtKind.no_division, message)

    entries = entries[entries["division"] != ""]
    in_two = entries.index[entries.duplicated(["event", "person"], keep=False)]
    movers = seats[seats["entry"].isin(in_two)]
    numbered = movers[movers["round_number"].notna()]
    at_once = [
        rows
        for rows in _grouped(numbered, ["event", "person", "round_number"])
        if len({row["division"] for row in rows}) > 1
    ]
    for rows in at_once:
        where = in_words([f"{row['division']} on {lines_of([row])}" for row in rows])
        message = f"{rows[0]['player']} plays round {rows[0]['round_number']} in divisions {where}."
        message += " Check the name and the division."
        yield doubt_in(rows[::-1], DoubtKind.two_divisions, message)
    # A game under the wrong division is the only one there for each of its players.
    is_only_game = attendance.by_entry.size().take(movers["entry"]) == 1
    is_playoff = movers["round_number"].isna() & (movers.get("round", "") != "")
    named = {row["game_id"] for rows in at_once for row in rows}
    sizes = seats.loc[seats["game_id"].isin(movers["game_id"]), "game_id"].value_counts()
    for rows in _grouped(movers[is_only_game & ~is_playoff.astype(bool)], ["game_id"]):
        if len(rows) == sizes[rows[0]["game_id"]] and rows[0]["game_id"] not in named:
            message = (
                f"This is the only game of {in_words([row['player'] for row in rows])} in division "
                f"{rows[0]['division']}. Check the division on {lines_of(rows)}."
            )
            yield doubt_in(rows, DoubtKind.two_divisions, message)


def _unlikely_scores(seats: pd.DataFrame) -> Iterator[Doubt]:
    played = seats.loc[seats["played"], ["event", "total", "players"]]
    suspects = played[~played["total"].between(_LOWEST_LIKELY, _HIGHEST_LIKELY)]
    by_event = played[played["event"].isin(suspects["event"])].groupby("event")["total"]
    medians = suspects["event"].map(by_event.median()[by_event.size() >= _ENOUGH_SCORES])
    # More players share the same tiles.
    lowest = np.fmin(_LOWEST_LIKELY * 2 / suspects["players"], medians / 3)
    is_unlikely = ~suspects["total"].between(lowest, np.fmax(_HIGHEST_LIKELY, 2 * medians))
    for rows in _grouped(seats.loc[suspects.index[is_unlikely]], ["game_id"]):
        scores = in_words([f"{row['total']:,} for {row['player']}" for row in rows])
        message = f"{scores}, on {lines_of(rows)}, is hard to believe."
        message += " Mend it, or confirm the game with a ruling."
        if len(rows) > 1 and all(row["total"] < 0 for row in rows):
            message += " If both forfeited, its winner is neither."
        yield doubt_in(rows, DoubtKind.unlikely_score, message)

    byes = seats[seats["counts"] & ~seats["played"]]
    byes = byes[(byes["margin"] != 0) & ~byes["margin"].abs().between(*_LIKELY_BYES)]
    for rows in _grouped(byes, ["game_id", "margin"]):
        message = (
            f"A bye of {rows[0]['margin']:+,} for {rows[0]['player']}, on {lines_of(rows)}, is "
            "hard to believe. Mend it, or confirm it with a ruling."
        )
        yield doubt_in(rows, DoubtKind.unlikely_score, message)


def _same_games(seats: pd.DataFrame, within: str) -> Iterator[list[dict[str, Any]]]:
    """The first seats of games that have the same players and scores, and agree in `within`."""
    games = defaultdict(list)
    whole = seats[seats["played"] & seats.duplicated("game_id", keep=False)]
    for rows in _grouped(whole, ["game_id"]):
        scores = sorted((row["player"], row["total"]) for row in rows)
        games[rows[0][within], *scores].append(rows[0])
    return (rows for rows in games.values() if len(rows) > 1)


def _repeats_in_other_rounds(attendance: Attendance) -> Iterator[Doubt]:
    """Within one round a repeat is refused. Under a mistyped round it passes for a rematch."""
    seats = attendance.seats
    scores = seats["total"] * 2**16 + seats["margin"]
    is_suspect = attendance.by_entry.shared(scores) & ~attendance.plays_twice
    for rows in _same_games(seats[is_suspect], "tournament"):
        message = (
            f"The same players have the same scores on {lines_of(rows)}, and each game counts. "
            "Delete the repeat, or confirm the last game with a ruling."
        )
        yield doubt_in(rows[::-1], DoubtKind.repeated_game, message)


def _repeats_in_other_files(seats: pd.DataFrame) -> Iterator[Doubt]:
    """Each file is an event of its own unless it says otherwise, so no repeat is refused."""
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


def _uncounted_games(seats: pd.DataFrame, scores_are_typed: bool) -> Iterator[Doubt]:
    """A sheet's refused rows have doubts of their own."""
    if scores_are_typed:
        uncounted, why = ~seats["spoilt"] & (seats["players"] < 2), "has only one player"
    else:
        uncounted, why = seats["spoilt"], "has a refused row"
    for rows in _grouped(seats[uncounted], ["game_id"]):
        message = f'The game "{rows[0]["game"]}" {why}, so it counts for nobody.'
        message += " Mend it, or give a ruling."
        yield doubt_in(rows, DoubtKind.uncounted_game, message)


def find_doubts(
    seats: pd.DataFrame,
    byes: pd.DataFrame,
    tournament: Tournament,
    of_rows: Iterable[Doubt],
    *,
    scores_are_typed: bool,
) -> tuple[list[Doubt], list[str]]:
    """The doubts of decided seats, in the order of their lines; and notices of what is no doubt.

    A ruling settles the doubts about its game alone.
    """
    attendance = Attendance(seats, byes)
    of_games = [*of_rows, *_uncounted_games(seats, scores_are_typed)]
    if not scores_are_typed:
        of_games += _split_seats(attendance.seats, tournament.people)
    else:
        doubted = {
            game
            for doubt in of_games
            if doubt.kind is DoubtKind.unclear_file
            for game in doubt.games
        }
        of_games += (
            doubt for doubt in _unlikely_scores(attendance.seats) if doubt.games[0] not in doubted
        )
        of_games += _repeats_in_other_rounds(attendance)
    ruled = set(seats.loc[seats["ruled"], "game_id"])
    doubts = [doubt for doubt in of_games if doubt.games[0] not in ruled]
    doubts += _name_doubts(attendance, tournament.people)
    doubts += [*_missing_games(attendance), *_double_bookings(attendance)]
    doubts += _division_doubts(attendance)
    if scores_are_typed:
        doubts += _repeats_in_other_files(attendance.seats)
    orders = {file: in_natural_order(file or "") for file in {doubt.file for doubt in doubts}}
    doubts.sort(key=lambda doubt: (orders[doubt.file], doubt.line or 0))
    named = {name for doubt in doubts for name in doubt.players}
    notices = edge_notices(attendance, named)
    return doubts, notices + handover_notices(attendance, named, tournament.people)
