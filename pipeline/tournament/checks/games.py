"""Finds games that count for nobody, have unlikely scores, or are typed again elsewhere.

Unless a check says otherwise, its `player_games` are those of `Attendance`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from pipeline.columns.groups import Groups
from pipeline.games.scrabble import option_names as options
from pipeline.tables.reading.base import IS_HIDDEN
from pipeline.tournament.checks.attendance import (
    Attendance,
    PlayerGame,
    grouped,
    is_in_thin_round,
)
from pipeline.tournament.director import BYE
from pipeline.tournament.doubts import (
    Doubt,
    DoubtKind,
    Guess,
    doubt_in,
    lines_of,
    occasion_of,
)
from pipeline.tournament.names import typo_keys
from pipeline.wording import in_words

# Of about 24,000 public scores, byes aside, all but three lie between 138 and 729.
_LOWEST_LIKELY, _HIGHEST_LIKELY = 130, 750
# With so many scores, an event's own median may widen those bounds, as for beginners.
_ENOUGH_SCORES = 20
_LIKELY_BYES = (10, 200)


def uncounted_games(player_games: pd.DataFrame, why: str, advice: str) -> Iterator[Doubt]:
    """A doubt for each game of these player-games, which counts for nobody because of `why`.

    That text is part of the doubt's id, so other words would reopen the accepted doubts.
    """
    for rows in grouped(player_games, ["game_id"]):
        message = f'The game "{rows[0]["game"]}" {why}, so it counts for nobody. {advice}'
        yield doubt_in(rows, DoubtKind.uncounted_game, message)._replace(
            facts=(why, occasion_of(rows[0]))
        )


def hidden_rows(player_games: pd.DataFrame, *, has_lines: bool) -> Iterator[Doubt]:
    """One doubt for each division in which the sheet hides rows."""
    if IS_HIDDEN in player_games:
        hidden = player_games[player_games[IS_HIDDEN].to_numpy(bool, na_value=False)]
        for rows in grouped(hidden, ["event", "division"]):
            where = lines_of(rows if has_lines else [{"game": row["game"]} for row in rows])
            message = (
                f"Hidden rows count, in {where}. Unhide those that should, and delete the others."
            )
            yield doubt_in(rows, DoubtKind.hidden_row, message)


def unlikely_scores(player_games: pd.DataFrame, from_software: Collection[int]) -> Iterator[Doubt]:
    """Find totals outside the likely bounds, as widened by their event's median score.

    The events `from_software` have files in which a score must be a number.
    """
    played = player_games.loc[player_games["played"], ["event", "total", "players"]]
    suspects = played[~played["total"].between(_LOWEST_LIKELY, _HIGHEST_LIKELY)]
    if suspects.empty:
        return
    by_event = played[played["event"].isin(suspects["event"])].groupby("event")["total"]
    event_medians = by_event.median()[by_event.size() >= _ENOUGH_SCORES]
    # NaN for a small event, which fmin and fmax pass over.
    medians = suspects["event"].map(event_medians)
    # With more than two players, each has fewer tiles to score with.
    lowest = np.fmin(_LOWEST_LIKELY * 2 / suspects["players"], medians / 3)
    highest = np.fmax(_HIGHEST_LIKELY, 2 * medians)
    is_unlikely = ~suspects["total"].between(lowest, highest)
    for rows in grouped(player_games.loc[suspects.index[is_unlikely]], ["game_id"]):
        scores = in_words([f"{row['total']:,} for {row['player']}" for row in rows])
        advice = _score_advice(rows)
        if rows[0]["event"] in from_software:
            advice = "Correct it, or accept this doubt. If it was a forfeit, give a ruling."
        message = f"{scores}, on {lines_of(rows)}, is hard to believe. {advice}"
        yield doubt_in(rows, DoubtKind.unlikely_score, message)


def _score_advice(unlikely: list[PlayerGame]) -> str:
    """People type a forfeit as 50 to 0, 0 to -50 or 50 to -50, which would count as points."""
    loser = min(unlikely, key=lambda row: row["total"])
    low, high = loser["total"], max(row["total"] for row in unlikely)
    if low == 0 and typo_keys(loser["player"].casefold()) & typo_keys(BYE.casefold()):
        return f'If "{loser["player"]}" means a bye, write {BYE}. Otherwise correct the scores.'
    if len(unlikely) == 2 and high < 0:
        # F for each would cost the usual spread, in place of the one that is typed.
        ruling = f"give a ruling with the winner neither and the spread {-high}"
        return f"If both forfeited, {ruling}. Otherwise correct it."
    if len(unlikely) == 2 and (low == 0 or high == 0 or low == -high):
        return f"If it was a forfeit, type F for {loser['player']} and {max(high, -low)} opposite."
    if low == 0:
        return f"Correct it. If it was a forfeit, type F for {loser['player']} and W opposite."
    return "Correct it, or accept this doubt."


def crowded_games(player_games: pd.DataFrame) -> Iterator[Doubt]:
    """Find games of three or more, in an event whose games mostly have two.

    `player_games` are the event's decided ones. A lone player of the same round is part of the same
    mistake.
    """
    is_crowded = (player_games["players"] > 2) & ~player_games["spoilt"]
    if not is_crowded.any():
        return
    games = player_games.drop_duplicates("game_id")
    share_crowded = (games["players"] > 2).groupby(games["event"]).mean()
    is_odd = (is_crowded | (player_games["players"] < 2)) & (
        player_games["event"].map(share_crowded) < 0.5
    )
    odd = player_games[is_odd].assign(
        mistake=player_games["game_id"].where(player_games["round_number"].isna(), -1)
    )
    for rows in grouped(odd, ["event", "division", "round_number", "mistake"], "players"):
        if crowd := [row for row in rows if row["players"] > 2]:
            message = (
                f'The game "{crowd[0]["game"]}" has more than two players, on {lines_of(crowd)}, '
                "where most games have two. Correct the game's name, or accept this doubt."
            )
            yield doubt_in([*crowd, *rows], DoubtKind.crowded_game, message)


def unlikely_byes(player_games: pd.DataFrame, bye_spread: int | None) -> Iterator[Doubt]:
    """Find byes and forfeits with an unlikely spread, and byes that differ from the director's."""
    byes = player_games[player_games["counts"] & ~player_games["played"]]
    is_unlikely = ~byes["margin"].abs().between(*_LIKELY_BYES)
    if bye_spread is not None:
        is_unlikely |= ~byes["game_id"].duplicated(keep=False) & (byes["margin"] > 0)
    is_believed = byes["margin"].abs().isin([0, bye_spread or 0]) | byes.get("forfeits", False)
    byes = byes[is_unlikely & ~is_believed]
    for rows in grouped(byes, ["game_id"], "margin"):
        message = (
            f"A spread of {rows[0]['margin']:+,} for {rows[0]['player']}'s bye or forfeit, on "
            f"{lines_of(rows)}, is hard to believe. Correct it, or accept this doubt. If every bye "
            f"is worth that, pass {options.BYE_SPREAD.set_to(abs(rows[0]['margin']))}."
        )
        yield doubt_in(rows, DoubtKind.unlikely_score, message)


def _same_games(player_games: pd.DataFrame, within: str) -> Iterator[list[list[PlayerGame]]]:
    """Find sets of games with the same players, the same scores and the same value of `within`."""
    games = defaultdict(list)
    has_opponent_here = player_games.duplicated("game_id", keep=False)
    for sides in grouped(
        player_games[player_games["played"] & has_opponent_here], ["game_id"], "strangeness"
    ):
        scores = sorted((side["player"], side["total"]) for side in sides)
        games[sides[0][within], *scores].append(sides)
    return (copies for copies in games.values() if len(copies) > 1)


def _strangeness(attendance: Attendance, suspects: pd.DataFrame) -> pd.Series:
    """For some player-games, count the signs that each is where it does not belong."""
    player_games = attendance.player_games[
        attendance.player_games["section"].isin(suspects["section"])
    ]
    signs = {
        "plays_twice": attendance.plays_twice.take(suspects.index),
        "is_in_thin_round": is_in_thin_round(player_games),
        "is_only_game_in_division": attendance.by_entry.size().take(suspects["entry"]) == 1,
        "has_no_division": suspects["division"] == "",
    }
    return pd.DataFrame(signs, index=suspects.index).astype(int).sum(axis=1)


def repeats_within_events(attendance: Attendance) -> Iterator[Doubt]:
    """Find a game that is typed again under another round or division.

    Within one round of a division, `sheets/job.py` has refused the repeat already.
    """
    player_games, entries = attendance.player_games, attendance.entries
    people = Groups.of(entries["event"], entries["person"]).take(player_games["entry"].to_numpy())
    # Both numbers in one, as a quick filter. `_same_games` then compares exactly.
    suspects = player_games[
        people.shared(player_games["total"] * 2**16 + player_games["margin"])
        & player_games["played"]
    ]
    if suspects.empty:
        return
    suspects = suspects.assign(strangeness=_strangeness(attendance, suspects))
    for copies in _same_games(suspects, "event"):
        signs = {
            sides[0]["game_id"]: sum(side["strangeness"] for side in sides) for sides in copies
        }
        rows = [sides[0] for sides in copies]
        original, *repeats = sorted(rows, key=lambda row: signs[row["game_id"]])
        seen = f"The same players have the same scores on {lines_of(rows)}"
        guess = None
        if all(signs[row["game_id"]] > signs[original["game_id"]] for row in repeats):
            advice = f"Delete {lines_of(repeats)}."
            guess = Guess.deleting(row["game_id"] for row in repeats)
        else:
            advice = "Correct or delete the wrong one. If both are true, accept this doubt."
        message = f"{seen}, and each game counts. {advice}"
        doubt = doubt_in([*repeats[::-1], original], DoubtKind.repeated_game, message)
        yield doubt._replace(guess=guess)


def near_repeats(player_games: pd.DataFrame) -> Iterator[Doubt]:
    """Find a pair's game without a round whose next has one score the same, and one a typo away."""
    player_games = player_games[
        player_games["played"]
        & (player_games["players"] == 2)
        & player_games["round"].eq("").astype(bool)
    ]
    if player_games.empty:
        return
    pairs = player_games["person"].groupby(player_games["game_id"]).transform("sum")
    before = player_games.groupby([player_games["entry"], pairs])[
        ["game_id", "total", "margin"]
    ].shift()
    is_suspect = (player_games["total"] == before["total"]) & (
        player_games["margin"] != before["margin"]
    )
    suspects = player_games.assign(earlier=before["game_id"])[is_suspect]
    involved = player_games[
        player_games["game_id"].isin([*suspects["game_id"], *suspects["earlier"]])
    ]
    games = {sides[0]["game_id"]: sides for sides in grouped(involved, ["game_id"])}
    for game, earlier, player in suspects[["game_id", "earlier", "player"]].to_numpy():
        rows = [own for at in (earlier, game) for own in games[at] if own["player"] != player]
        if set.intersection(*(typo_keys(str(row["total"])) for row in rows)):
            message = (
                f"The games on {lines_of(rows)} differ only in one score, and both count. If they "
                "are one game, delete the wrong row. If both are true, accept this doubt."
            )
            yield doubt_in(rows[::-1], DoubtKind.repeated_game, message)


def repeats_under_other_names(attendance: Attendance) -> Iterator[Doubt]:
    """Find a game that is typed again in its round, against a name that has no other game."""
    if not attendance.plays_twice.any():
        return
    player_games = attendance.player_games
    same_game = ["entry", "round_number", "total", "margin"]
    twice = player_games[attendance.plays_twice & player_games["played"]]
    twice = twice[twice.duplicated(same_game, keep=False)]
    their_games = player_games[player_games["game_id"].isin(twice["game_id"])]
    is_only_game = attendance.by_entry.size().take(their_games["entry"]) == 1
    strangers = their_games[is_only_game].set_index("game_id")["player"].to_dict()
    for rows in grouped(twice, same_game):
        repeats = [row for row in rows if row["game_id"] in strangers]
        if len(rows) == 2 and len(repeats) == 1:
            (repeat,) = repeats
            message = (
                f"{repeat['player']} has the same game on {lines_of(rows)}, once against "
                f'"{strangers[repeat["game_id"]]}", who has no other. Delete {lines_of(repeats)}.'
            )
            doubt = doubt_in([repeat, *rows], DoubtKind.repeated_game, message)
            yield doubt._replace(guess=Guess.deleting([repeat["game_id"]]))


def repeats_in_other_events(player_games: pd.DataFrame) -> Iterator[Doubt]:
    """Find a game that is in the same round of two files, or of two club nights.

    Each of those is an event of its own, so neither copy was refused.
    """
    if not len(player_games) or player_games["event"].max() == 0:
        return
    if "night" not in player_games and player_games["file"].nunique() < 2:
        return
    is_suspect = player_games.duplicated(["person", "round_number", "total", "margin"], keep=False)
    for copies in _same_games(player_games[is_suspect], "round"):
        rows = [sides[0] for sides in copies]
        if len({row["event"] for row in rows}) == 1:
            continue
        if len({row.get("night") for row in rows}) > 1:
            advice = "Delete one. If both are true, accept this doubt."
        elif len({row["file"] for row in rows}) > 1:
            advice = (
                f"Delete one, or pass {options.TOURNAMENT.with_placeholder()} "
                "if the files are one event."
            )
        else:
            continue
        message = f"The same game is on {lines_of(rows)}, and counts each time. {advice}"
        yield doubt_in(rows[::-1], DoubtKind.repeated_game, message)
