"""Finds events that should not be ranked as one table by wins: separate groups, and knockouts."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints
from pipeline.games.scrabble import option_names as options
from pipeline.option_names import column_from
from pipeline.tournament.checks.attendance import Attendance, grouped
from pipeline.tournament.doubts import Doubt, DoubtKind, doubt_in, marks_of
from pipeline.wording import in_words

# A larger sheet is an archive of many events, and no director's.
MOST_GAMES = 50_000
# The names of a knockout's stages, from the first to the last, each with the most players it has.
STAGES = {
    r"play-? ?offs?|knock-?out|(round of|last) \d+": 64,
    r"quarter[ -]?finals?|quarters?|qf": 8,
    r"semi[ -]?finals?|semis?|sf": 4,
    r"(third|3rd)[ -]place( \w+)?": 2,
    r"(grand )?finals?": 2,
}
# In fewer rounds, groups that have not met come about by chance, and so do losers who leave.
_ROUNDS_OF_GROUPS, _ROUNDS_OF_KNOCKOUT = 4, 3


def stage_of(name: str) -> int:
    """The place of a round's name among the STAGES, from 1; or 0.

    >>> [stage_of(name) for name in ("Final", "Semi-final 2", "Final (game 3)", "Plate final")]
    [5, 3, 5, 0]
    """
    for place, stage in enumerate(STAGES, 1):
        if re.fullmatch(rf"(?i)({stage})(\W*(game\W*)?\d+\W*)?", name):
            return place
    return 0


def numbered_knockouts(player_games: pd.DataFrame) -> pd.Index:
    """The sections in which nobody plays on after a loss, from `Attendance`'s player-games."""
    numbered = player_games[player_games["round_number"].notna() & player_games["counts"]]
    last_rounds = numbered.groupby("entry")["round_number"].transform("max")
    plays_on = (numbered["margin"] < 0) & (numbered["round_number"] < last_rounds)
    sections = numbered.assign(plays_on=plays_on).groupby("section")
    sections = sections.agg(rounds=("round_number", "nunique"), plays_on=("plays_on", "any"))
    is_long = sections["rounds"] >= _ROUNDS_OF_KNOCKOUT
    return sections.index[is_long & ~sections["plays_on"].astype(bool)]


def finishes(player_games: pd.DataFrame) -> pd.Series:
    """How far each decided player-game takes its player in a knockout. Higher is further, and 0 is
    none.

    It is twice the stage, and one more for a player who won that stage. The stage is named in
    `stage` or `round`. In a division that is all a knockout, it is the round's number.
    """
    counted = player_games[player_games["named"] & player_games["counts"]]
    names = counted.get("stage", counted["round"]).astype(str)
    stages = names.map({name: stage_of(name) for name in names.unique()}).astype("int64")
    in_stage = counted["player"].groupby([counted["division"], stages]).transform("nunique")
    stages = stages.where(in_stage <= stages.map(dict(enumerate(STAGES.values(), 1))), 0)
    if not stages.any():
        entries = counted.groupby(["division", "player"]).ngroup()
        knockouts = numbered_knockouts(counted.assign(section=counted["division"], entry=entries))
        rounds = counted["round_number"].fillna(0).astype("int64")
        stages = rounds.where(counted["division"].isin(knockouts), 0)

    matches = [counted["division"], counted["player"], stages]
    lead = np.sign(counted["spread"]).groupby(matches).transform("sum")
    has_won = lead.mask(lead == 0, counted["spread"].groupby(matches).transform("sum")) > 0
    return (2 * stages + has_won).where(stages > 0, 0).reindex(player_games.index, fill_value=0)


def knockout_doubts(
    ranked: pd.DataFrame, by_finish: pd.DataFrame, player_games: pd.DataFrame
) -> Iterator[Doubt]:
    """One doubt for each division whose standings are not its knockout's finishing order."""
    places = by_finish.merge(ranked, on=["division", "player"], suffixes=("", "_now"))
    moved = places[places["rank"].ne(places["rank_now"]).fillna(False)]
    for division, players in moved.groupby("division")["player"]:
        latest = player_games[player_games["division"] == division].nlargest(
            1, "finish", keep="last"
        )
        message = (
            f"The standings count playoff games like any other, but {players.iloc[0]} finished "
            f"higher in the knockout. To rank by it, pass {options.RANK_BY.set_to('knockout')}. "
            "Otherwise accept this doubt."
        )
        doubt = doubt_in(grouped(latest, ["game_id"])[0], DoubtKind.knockout, message)
        yield doubt._replace(games=(), players=tuple(players))


def _groups(player_games: pd.DataFrame) -> Ints:
    """Give each player-game the lowest `entry` that a chain of games links its own with."""
    entries, by_game = (
        pd.factorize(player_games["entry"])[0],
        player_games.groupby("game_id").ngroup().to_numpy(),
    )
    lowest = np.arange(entries.max() + 1)
    while True:
        of_games = pd.Series(lowest[entries]).groupby(by_game).transform("min")
        lower = of_games.groupby(entries).min().to_numpy()
        if (lower == lowest).all():
            return lowest[entries]
        # Following each link twice halves a long chain.
        lowest = lower[lower]


def separate_groups(attendance: Attendance) -> Iterator[Doubt]:
    """Find the sections of the latest event that hold groups of players who never meet."""
    player_games = attendance.player_games
    player_games = player_games[
        player_games["played"] & (player_games["event"] == player_games["event"].max())
    ]
    if not 0 < len(player_games) <= 2 * MOST_GAMES:
        return
    player_games = player_games.assign(group=_groups(player_games))
    games = player_games.groupby("entry")["entry"].transform("size")
    has_had_time = games.groupby(player_games["section"]).transform("median") >= _ROUNDS_OF_GROUPS
    # A pair or two who only play each other are no division.
    player_games = player_games[
        has_had_time & (player_games.groupby("group")["entry"].transform("nunique") > 2)
    ]
    player_games = player_games[player_games.groupby("section")["group"].transform("nunique") > 1]
    for firsts in grouped(player_games.drop_duplicates("group"), ["section"]):
        examples = in_words([f"{player_game['player']}'s" for player_game in firsts], 3)
        message = (
            f"{len(firsts):,} groups of players never meet, but are ranked together: {examples}. "
            f"If they are divisions, run each alone, or name their column with "
            f"{column_from('division')}. Otherwise accept this doubt."
        )
        games = player_games.loc[player_games["section"] == firsts[0]["section"], "game_id"]
        doubt = doubt_in(firsts, DoubtKind.separate_groups, message)
        yield doubt._replace(games=(), facts=(doubt.division,), marks=marks_of(player_games, games))
