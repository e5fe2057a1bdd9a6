"""Each row of a result sheet, checked alone and against the rest of its round."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, Mask, factorize, labels_for_codes, to_arrow, to_mask
from pipeline.columns.checks import Checks
from pipeline.columns.frames import as_column, frame_of
from pipeline.columns.keys import counting_keys, read_keys, shared_ids, without_leading_zeros
from pipeline.columns.numbers import whole_numbers
from pipeline.columns.text import join_texts, text_or_empty
from pipeline.engine.job import Options
from pipeline.engine.passes import Combined
from pipeline.games.scrabble.tournament.games import results_of
from pipeline.games.scrabble.tournament.settings import BYE, LARGEST_SCORE, RESULTS, Tournament


@dataclass(frozen=True)
class SheetOptions(Options):
    tournament: Tournament = field(default_factory=Tournament)


def _trimmed(frame: pd.DataFrame, name: str) -> pa.Array:
    return pc.utf8_trim_whitespace(text_or_empty(frame.get(name, pa.nulls(len(frame)))))


def _or_else(texts: pa.Array, others: Any) -> pa.Array:
    return pc.if_else(pc.equal(texts, ""), others, texts)


def _is_bye(names: pa.Array) -> Mask:
    spellings, codes = factorize(names)
    return to_mask(pc.equal(pc.ascii_lower(spellings), BYE.lower())).take(codes)


def _scores(column: pd.Series, is_bye: Mask, checks: Checks, options: Options) -> Ints:
    name, limits = str(column.name), (-LARGEST_SCORE, LARGEST_SCORE)
    scores = whole_numbers(column, name, checks, options.marks, *limits, optional=True)
    why = f"{name} is empty, so the game has no result yet"
    checks.refuse(scores.missing & ~is_bye, "missing_value", name, why)
    return np.where(checks.refused, 0, scores.values)


def read_games(frame: pd.DataFrame, checks: Checks, options: SheetOptions) -> pd.DataFrame:
    """Who played whom, where and when, and their scores."""
    named = options.tournament.named
    winners = named(_trimmed(frame, "winner"))
    players = read_keys(_or_else(named(_trimmed(frame, "player")), winners), "player", checks)
    opponents = read_keys(named(_trimmed(frame, "opponent")), "opponent", checks)
    games = frame_of({"player": players, "opponent": opponents, "winner": winners})
    for side, names in (("player", players), ("opponent", opponents)):
        games[f"{side}_is_bye"] = is_bye = _is_bye(names)
        games[f"{side}_score"] = _scores(frame[f"{side}_score"], is_bye, checks, options)
    meets_self = to_mask(pc.equal(players, opponents))
    meets_self = meets_self | (games["player_is_bye"] & games["opponent_is_bye"]).to_numpy()
    checks.refuse(meets_self, "pairing_mismatch", "opponent", '"', players, '" is on both sides')

    events = _or_else(counting_keys(_trimmed(frame, "tournament")), to_arrow(frame["file"]))
    return games.assign(
        tournament=as_column(events),
        division=as_column(counting_keys(_trimmed(frame, "division"))),
        round=as_column(counting_keys(_trimmed(frame, "round"))),
        game=as_column(_trimmed(frame, "game")),
    ).assign(sitting=_sittings)


def _sittings(games: pd.DataFrame) -> Any:
    parts = (to_arrow(games[name]) for name in ("tournament", "division"))
    return as_column(join_texts(*parts, separator="\x1f"))


def compare_games(rows: pd.DataFrame, opening: pd.DataFrame, options: Options) -> Combined:
    """Which games repeat another, and which side of each already has a game in its round."""
    names, ids = shared_ids([to_arrow(rows["player"]), to_arrow(rows["opponent"])])
    players, opponents = np.split(ids.astype(np.int64), 2)
    rounds = without_leading_zeros(rows["round"])
    rounds = pd.factorize(pd.factorize(rows["sitting"])[0] * len(rows) + rounds)[0]
    # A slot is one player's place in one round.
    slots = np.column_stack([players, opponents]) + rounds[:, None] * len(names)
    has_round = (rows["round"] != "").to_numpy(bool)
    byes = rows[["player_is_bye", "opponent_is_bye"]].to_numpy()
    good = ~rows["refused"].to_numpy()

    in_order = players < opponents
    games = pd.DataFrame(
        {
            "slot": slots.min(axis=1),
            "other": np.maximum(players, opponents),
            "score": rows["player_score"].where(in_order, rows["opponent_score"]),
            "other_score": rows["opponent_score"].where(in_order, rows["player_score"]),
        }
    )
    # Without rounds, one player's two byes look alike and are both real.
    comparable = good & (has_round | ~byes.any(axis=1))
    is_repeat = games[comparable].duplicated().reindex(games.index, fill_value=False).to_numpy()

    takes_slot = (good & has_round & ~is_repeat)[:, None] & ~byes
    is_booked = np.zeros(slots.shape, bool)
    is_booked[takes_slot] = pd.Series(slots[takes_slot]).duplicated()
    found = pd.DataFrame(is_booked, columns=["player_booked", "opponent_booked"])
    return Combined(found.assign(is_repeat=is_repeat))


def decide(
    frame: pd.DataFrame, games: pd.DataFrame, checks: Checks, options: Options
) -> pd.DataFrame:
    """The games with their `spread` and `result`, and their slips flagged."""
    why = "the same game is on an earlier row, which is the one that counts"
    checks.refuse(games["is_repeat"].to_numpy(), "duplicate_game", None, why)
    for side, other in (("player", "opponent"), ("opponent", "player")):
        own, theirs = games[f"{side}_score"], games[f"{other}_score"]
        lost = (games["winner"] == games[side]).to_numpy(bool) & (own < theirs).to_numpy()
        message = (games[side], " is named the winner, but scored ", own, " to ", theirs)
        checks.flag(lost, "winner_mismatch", f"{side}_score", *message)
    for side in ("player", "opponent"):
        booked = (games[side], " already has a game in round ", games["round"])
        checks.flag(games[f"{side}_booked"].to_numpy(), "double_booked", side, *booked)
    spreads = games["player_score"] - games["opponent_score"]
    results = labels_for_codes(results_of(spreads), RESULTS)
    return games.assign(spread=spreads, result=as_column(results))
