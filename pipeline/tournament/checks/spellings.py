"""Finds two names that may be one player: within one game, one event, or a season."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

import numpy as np
import pandas as pd

from pipeline.games.scrabble import option_names as options
from pipeline.tournament.checks.attendance import Attendance, PlayerGame, grouped
from pipeline.tournament.doubts import Doubt, DoubtKind, Guess, doubt_in, lines_of
from pipeline.tournament.names import MOST_NAMES, alike_names

# With more players absent from a round than this, a strange name in it could be anyone's.
_MOST_CANDIDATES = 3
_MOST_WITH_ONE_STEM = 100


def _advice() -> str:
    return (
        f"Correct the wrong name, or join the two with {options.NAMES.with_placeholder()}. "
        "If they are two people, accept this doubt."
    )


def _differ_only_in_digits(names: Iterable[str]) -> bool:
    """True for `Player 1` and `Player 2`, who are a typo apart but seldom one person."""
    return len({re.sub(r"\d", "", name) for name in names}) == 1


class _Sittings:
    """Where some players sat, which tells whether two names must be two people.

    `people` are those whom the names file or a roster lists, and who are therefore all different.
    """

    def __init__(
        self, player_games: pd.DataFrame, names: Iterable[str], people: Collection[str]
    ) -> None:
        theirs = player_games[player_games["player"].isin(list(set(names)))]
        self.player_games = {own[0]["player"]: own for own in grouped(theirs, ["player"], "entry")}
        self._people = people

    def _share(self, names: tuple[str, str], *keys: str) -> bool:
        one, other = (
            {tuple(player_game[key] for key in keys) for player_game in self.player_games[name]}
            for name in names
        )
        return any(None not in shared for shared in one & other)

    def share_an_event(self, names: tuple[str, str]) -> bool:
        return self._share(names, "event")

    def are_two_people(self, names: tuple[str, str]) -> bool:
        """Whether both are listed, or they have met, or have played in the same round."""
        return (
            all(name in self._people for name in names)
            or self._share(names, "game_id")
            or self._share(names, "event", "division", "round_number")
        )

    def are_surely_two(self, names: tuple[str, str]) -> bool:
        """The same, or whether they have played one round in two divisions."""
        return self.are_two_people(names) or self._share(names, "event", "round_number")


def _entries_with_like_names(attendance: Attendance) -> Iterator[tuple[int, int]]:
    """Pairs in one section with like names, of which one plays only where the other does not.

    In a section without numbered rounds, that means that the two together have no more games than
    its busiest player.
    """
    rounds, sections = attendance.rounds_played, attendance.entries["section"]
    games = attendance.by_entry.size()
    most_games = pd.Series(games).groupby(sections).transform("max").to_numpy()
    has_rounds = sections.isin(attendance.section_rounds).to_numpy()
    short_of_games = np.flatnonzero(~has_rounds & (games < most_games))

    candidates: dict[int, dict[str, int]] = defaultdict(dict)
    for player_game in attendance.first_player_games([*rounds, *short_of_games]):
        candidates[player_game["section"]][player_game["player"]] = player_game["entry"]
    for section, entry_of in candidates.items():
        for names in alike_names(list(entry_of), typos=True):
            one, other = entry_of[names[0]], entry_of[names[1]]
            if one not in rounds:
                if games[one] + games[other] <= most_games[one] and not _differ_only_in_digits(
                    names
                ):
                    yield one, other
            elif not rounds[one] & rounds[other]:
                # Numbered names need more: one has the only game that the other lacks.
                fill_every_round = len(rounds[one] | rounds[other]) == len(
                    attendance.section_rounds[section]
                )
                is_one_game = min(games[one], games[other]) == 1 < max(games[one], games[other])
                if not _differ_only_in_digits(names) or (fill_every_round and is_one_game):
                    yield one, other


def _entries_that_fill_a_gap(attendance: Attendance) -> Iterator[tuple[int, int]]:
    """Pairs, however they are spelt, of which one starts in a gap of the other's.

    The two must also never play in the same round. If several have that gap, only a name with a
    single game is paired with them.
    """
    rounds, sections = attendance.rounds_played, attendance.entries["section"].to_numpy()
    with_gap = defaultdict(list)
    for entry, lacking in attendance.gaps.items():
        for number in lacking:
            with_gap[sections[entry], number].append(entry)
    for entry, played in rounds.items():
        others = with_gap[sections[entry], min(played)]
        if len(others) <= (_MOST_CANDIDATES if len(played) == 1 else 1):
            yield from ((entry, other) for other in others if not played & rounds[other])


def _name_doubt(
    rare_player_games: list[PlayerGame], usual_names: list[str], seen: str = ""
) -> Doubt:
    rare = rare_player_games[0]["player"]
    usual = " or ".join(f'"{name}"' for name in usual_names)
    message = f'"{rare}", on {lines_of(rare_player_games)}, may be {usual}{seen}. {_advice()}'
    doubt = doubt_in(rare_player_games, DoubtKind.similar_names, message)
    guess = Guess(doubt.games, {"player": usual_names[0]}, player=rare)
    return doubt._replace(games=(), players=(rare, *usual_names), guess=guess)


def _doubts_of_pairs(
    pairs: list[tuple[int, int]], attendance: Attendance, people: Collection[str]
) -> Iterator[Doubt]:
    """From pairs of entries that may be one player, make one doubt for each rarer name."""
    if not pairs:
        return
    entries = {entry for pair in pairs for entry in pair}
    name_of = {
        player_game["entry"]: player_game["player"]
        for player_game in attendance.first_player_games(entries)
    }
    sittings = _Sittings(attendance.player_games, name_of.values(), people)
    games = attendance.by_entry.size()

    usual_names = defaultdict(list)
    for pair in pairs:
        # The name with fewer games, or else the later one, is taken for the typo.
        rare, usual = sorted(
            pair,
            key=lambda entry: (len(sittings.player_games[name_of[entry]]), games[entry], -entry),
        )
        if not sittings.are_two_people((name_of[rare], name_of[usual])):
            usual_names[rare].append(name_of[usual])
    for rare, names in usual_names.items():
        its_player_games = [
            player_game
            for player_game in sittings.player_games[name_of[rare]]
            if player_game["entry"] == rare
        ]
        yield _name_doubt(its_player_games, list(dict.fromkeys(names))[:_MOST_CANDIDATES])


def like_names(attendance: Attendance, people: Collection[str]) -> Iterator[Doubt]:
    """Find names that look like another player's of the same section."""
    return _doubts_of_pairs(list(_entries_with_like_names(attendance)), attendance, people)


def names_that_fill_a_gap(attendance: Attendance, people: Collection[str]) -> Iterator[Doubt]:
    """Find names, such as nicknames, that play just where another of the section does not."""
    return _doubts_of_pairs(list(_entries_that_fill_a_gap(attendance)), attendance, people)


def names_that_take_a_place(
    attendance: Attendance, people: Collection[str], sections: Collection[int]
) -> Iterator[Doubt]:
    """Find names in these sections that start after others stop, however they are spelt.

    A name that changes for good looks like a withdrawal and a late entry. Two who both play in
    other sections as well are known to be two.
    """
    irregulars = [pair for pair in attendance.irregulars if pair[0]["section"] in sections]
    leavers = defaultdict(list)
    for player_game, played in sorted(irregulars, key=lambda pair: -max(pair[1])):
        leavers[player_game["section"]].append((player_game["player"], max(played)))
    names = attendance.entries["player"]
    regulars = set(names[names.duplicated()]) if irregulars else set()
    sittings = _Sittings(
        attendance.player_games, (player_game["player"] for player_game, _ in irregulars), people
    )

    replaced = set()
    for player_game, played in irregulars:
        joiner, section = player_game["player"], player_game["section"]
        candidates = [
            name
            for name, last in leavers[section]
            if last < min(played) and (section, name) not in replaced
            if not {joiner, name} <= regulars and not sittings.are_surely_two((joiner, name))
        ]
        if candidates:
            replaced.add((section, candidates[0]))
            its_player_games = [
                own for own in sittings.player_games[joiner] if own["entry"] == player_game["entry"]
            ]
            yield _name_doubt(
                its_player_games, candidates[:_MOST_CANDIDATES], ", who has no game from then on"
            )


def _alike_pairs(attendance: Attendance, *, typos: bool) -> list[tuple[str, str]]:
    names = attendance.entries["player"].drop_duplicates()
    if len(names) > MOST_NAMES:
        return []
    if typos:
        # Each of a long run of numbered names is a typo away from dozens of the others.
        stems = names.str.replace(r"\d", "", regex=True)
        names = names[names.groupby(stems).transform("size") <= _MOST_WITH_ONE_STEM]
    pairs = alike_names(names.tolist(), typos=typos)
    if typos:
        pairs = (pair for pair in pairs if not _differ_only_in_digits(pair))
    return list({frozenset(pair): pair for pair in pairs}.values())


def names_across_events(attendance: Attendance, people: Collection[str]) -> Iterator[Doubt]:
    """Find like names that never play at one event of a season. Relatives sooner or later do.

    Each event's own standings are right either way, so these doubts are of no event.
    """
    if attendance.entries["event"].nunique() < 2:
        return
    pairs = _alike_pairs(attendance, typos=True)
    sittings = _Sittings(attendance.player_games, (name for pair in pairs for name in pair), people)

    def game_count(name: str) -> int:
        return len(sittings.player_games[name])

    usual_names = defaultdict(list)
    for pair in pairs:
        if not sittings.share_an_event(pair) and not all(name in people for name in pair):
            rare, usual = sorted(pair, key=game_count)
            usual_names[rare].append(usual)
    for rare, names in usual_names.items():
        likeliest = sorted(names, key=game_count, reverse=True)[:_MOST_CANDIDATES]
        seen = ", who never plays at the same event"
        if game_count(rare) == game_count(likeliest[0]):
            # Either may be the typo, so both get their places.
            other = sittings.player_games[likeliest[0]][0]
            seen += f" and is on line {other['line']} of {other['file']}"
        doubt = _name_doubt(sittings.player_games[rare], likeliest, seen)
        yield doubt._replace(event=None, guess=None)


def names_within_games(player_games: pd.DataFrame, people: Collection[str]) -> Iterator[Doubt]:
    """Find a name that is mistyped on one move, and so makes a third player of its game."""
    for rows in grouped(player_games[player_games["players"] > 2], ["game_id"]):
        players = [row["player"] for row in rows]
        for one, other in dict.fromkeys(alike_names(players, typos=True)):
            if _differ_only_in_digits((one, other)) or (one in people and other in people):
                continue
            message = f'The game "{rows[0]["game"]}" has both "{one}" and "{other}". {_advice()}'
            yield doubt_in(rows, DoubtKind.similar_names, message)


def lookalikes(attendance: Attendance, people: Collection[str]) -> Iterator[Doubt]:
    """Find names with the same words that play at one event, but never meet or play at once."""
    pairs = _alike_pairs(attendance, typos=False)
    sittings = _Sittings(attendance.player_games, (name for pair in pairs for name in pair), people)
    usual_names = defaultdict(list)
    for pair in pairs:
        if sittings.share_an_event(pair) and not sittings.are_surely_two(pair):
            rare, usual = sorted(pair, key=lambda name: len(sittings.player_games[name]))
            usual_names[rare].append(usual)
    for rare, names in usual_names.items():
        yield _name_doubt(sittings.player_games[rare], names[:_MOST_CANDIDATES])
