"""Gives notice of events that should not be ranked as one table: separate groups, and knockouts.

The seats are an `Event`'s. `unread` has the sheet's other columns as text, indexed by `game_id`.
"""

import re

import numpy as np
import pandas as pd

from pipeline.columns.aggregates import Groups
from pipeline.columns.arrays import Ints
from pipeline.games.scrabble.rules import LOSS
from pipeline.games.scrabble.tournament.event_names import EventNames
from pipeline.option_names import column_from
from pipeline.wording import in_words, listed

# Nobody reads the notices of a larger sheet event by event.
MOST_GAMES = 50_000
_KNOCKOUT_WORDS = (
    r"(?i)\b(semi|quarter|grand)?[ -]?finals?\b|\b(semis?|quarters?|sf|qf|play-?offs?|knock-?out)\b"
    r"|\b(third|3rd)[ -]place\b|\b(round of|last) \d+"
)
# In fewer rounds, groups that have not met come about by chance.
_ROUNDS_WITH_A_COLUMN, _ROUNDS_WITHOUT = 2, 4
_FEWEST_IN_KNOCKOUT = 4
_READ = ["game_id", "event", "division", "round", "round_number", "player", "result", "played"]
_HOW_KNOCKOUTS_COUNT = (
    "Its games count like any others, by wins and then spread, so the standings may not be its "
    "finishing order."
)


def format_notices(
    seats: pd.DataFrame, unread: pd.DataFrame, names: EventNames, *, has_doubts: bool
) -> list[str]:
    """At most one notice, about the latest event that it applies to.

    A slip can make a small event look like a knockout. So while it `has_doubts`, only words count.
    """
    is_counted = seats["named"] & seats["counts"]
    if not 0 < is_counted.sum() <= 2 * MOST_GAMES:
        return []
    seats = seats.loc[is_counted, _READ]
    seats = seats.assign(section=Groups.of(seats["event"], seats["division"]).codes)
    seats = seats.assign(entry=Groups.of(seats["section"], seats["player"]).codes)
    notices = _named_knockouts(seats, unread, names)
    if not notices and not has_doubts:
        notices = _numbered_knockouts(seats, names)
    return notices or _group_notices(seats, unread, names)


def _named_knockouts(seats: pd.DataFrame, unread: pd.DataFrame, names: EventNames) -> list[str]:
    """Find a round, or a cell of an unread column, with a name such as `Semifinal`."""
    rounds = seats.drop_duplicates("game_id").set_index("game_id")[["event", "round"]]
    for header, texts in [("round", rounds["round"]), *unread.reindex(rounds.index).items()]:
        stages = [text for text in texts.dropna().unique() if _is_stage(text)]
        if stages:
            event = rounds.loc[texts.isin(stages), "event"].max()
            where = "among the rounds" if header == "round" else f'in the column "{header}"'
            seen = f"This looks like a knockout, with {listed(stages, 4)} {where}."
            return [names.prefixed(event, f"{seen} {_HOW_KNOCKOUTS_COUNT}")]
    return []


def _numbered_knockouts(seats: pd.DataFrame, names: EventNames) -> list[str]:
    """Find a section in which nobody plays on after a loss."""
    numbered = seats[seats["round_number"].notna()]
    last_rounds = numbered.groupby("entry")["round_number"].transform("max")
    plays_on = (numbered["result"] == LOSS) & (numbered["round_number"] < last_rounds)
    sections = numbered.assign(plays_on=plays_on).groupby("section")
    sections = sections.agg(
        event=("event", "first"),
        players=("entry", "nunique"),
        seats=("entry", "size"),
        rounds=("round_number", "nunique"),
        plays_on=("plays_on", "any"),
    )
    # Each round halves the field.
    is_halved = sections["players"] <= 2.0 ** (sections["rounds"].clip(upper=30) + 1)
    is_halved &= sections["players"] > 2.0 ** (sections["rounds"].clip(upper=30) - 1)
    is_large = sections["players"] >= _FEWEST_IN_KNOCKOUT
    winners_play_on = sections["seats"] >= 1.5 * sections["players"]
    knockouts = sections[
        is_large & winners_play_on & is_halved & ~sections["plays_on"].astype(bool)
    ]
    if knockouts.empty:
        return []
    seen = "This looks like a knockout, since nobody plays on after a loss."
    return [names.prefixed(knockouts["event"].max(), f"{seen} {_HOW_KNOCKOUTS_COUNT}")]


def _is_stage(text: str) -> bool:
    return len(text) < 30 and re.search(_KNOCKOUT_WORDS, text) is not None


def _groups(seats: pd.DataFrame) -> Ints:
    """Give each seat the lowest `entry` that a chain of games links its own with."""
    entries, by_game = seats["entry"].to_numpy(), seats.groupby("game_id").ngroup().to_numpy()
    lowest = np.arange(entries.max() + 1)
    while True:
        of_games = pd.Series(lowest[entries]).groupby(by_game).transform("min")
        lower = of_games.groupby(entries).min().to_numpy()
        if (lower == lowest).all():
            return lowest[entries]
        # Following each link twice halves a long chain.
        lowest = lower[lower]


def _group_notices(seats: pd.DataFrame, unread: pd.DataFrame, names: EventNames) -> list[str]:
    seats = seats[seats["played"]]
    if seats.empty:
        return []
    seats = seats.assign(entry=pd.factorize(seats["entry"])[0])
    seats = seats.assign(
        group=_groups(seats), games=seats.groupby("entry")["entry"].transform("size")
    )
    by_section = seats.groupby("section")
    rounds = by_section["games"].transform("median")
    is_split = (by_section["group"].transform("nunique") > 1) & (rounds >= _ROUNDS_WITH_A_COLUMN)
    split = seats[is_split]
    if split.empty:
        return []

    header = next((name for name in unread if _separates(unread[name], seats)), None)
    if header is None:
        # A pair or two who only play each other are no division.
        split = split[split.groupby("group")["entry"].transform("nunique") > 2]
        is_still_split = split.groupby("section")["group"].transform("nunique") > 1
        split = split[is_still_split & (rounds[split.index] >= _ROUNDS_WITHOUT)]
        advice = "If they are divisions, add a column called division."
    else:
        advice = f'"{header}" separates them. If it is the division, pass '
        advice += f"{column_from('division', header)}."
    if split.empty:
        return []
    latest = split[split["section"] == split.loc[split["event"].idxmax(), "section"]]
    examples = [f"{name}'s" for name in latest.drop_duplicates("group")["player"]]
    seen = (
        f"{len(examples):,} groups of players never meet, but are ranked together: "
        f"{in_words(examples, 3)}."
    )
    return [names.prefixed(latest["event"].iloc[0], f"{seen} {advice}")]


def _separates(column: pd.Series, seats: pd.DataFrame) -> bool:
    """Whether each group has one value in this column, and some section has several."""
    values = column.reindex(seats["game_id"]).fillna("").set_axis(seats.index)
    if (values == "").any() or values.isin(seats["player"].unique()).all():
        return False
    is_constant = values.groupby(seats["group"]).nunique().max() == 1
    return bool(is_constant and values.groupby(seats["section"]).nunique().max() > 1)
