"""The job that checks a result sheet: each row alone, and against the rest of its round."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.batch import Batch, Scored
from pipeline.columns.aggregates import Groups
from pipeline.columns.arrays import (
    Ints,
    Mask,
    Values,
    factorize,
    labels_for_codes,
    to_arrow,
    to_mask,
)
from pipeline.columns.checks import Checks
from pipeline.columns.frames import as_column, frame_of
from pipeline.columns.keys import counting_keys, read_keys, shared_ids, without_leading_zeros
from pipeline.columns.numbers import whole_numbers
from pipeline.columns.text import as_text, join_texts, text_or_empty
from pipeline.engine.grouped import Combined, GroupedJob, Prior
from pipeline.engine.job import Column, Result, Settings
from pipeline.games.scrabble.director import BYE, Tournament
from pipeline.games.scrabble.rules import LARGEST_SCORE, RESULTS, results_of
from pipeline.games.scrabble.settings import ScrabbleSettings
from pipeline.games.scrabble.tournament.report import tournament_findings
from pipeline.summary.counts import ALL_MISMATCHES
from pipeline.summary.model import Figure, Findings
from pipeline.summary.tally import Counting, Counts, Listing, Tally, first_rows
from pipeline.wording import counted

_SHOWN = ("error_code", "error_message")
_PLACE = ["game", "tournament", "division", "round", "refused"]

_SIDES = (
    *("player", "player_score", "player_is_bye"),
    *("opponent", "opponent_score", "opponent_is_bye"),
)


def _trimmed(frame: pd.DataFrame, name: str) -> pa.Array:
    return pc.utf8_trim_whitespace(text_or_empty(frame.get(name, pa.nulls(len(frame)))))


def _or_else(texts: pa.Array, others: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(texts, ""), others, texts)


def _is_bye(names: pa.Array) -> Mask:
    spellings, codes = factorize(names)
    return to_mask(pc.equal(pc.ascii_lower(spellings), BYE.lower())).take(codes)


def _scores(column: pd.Series, is_bye: Mask, checks: Checks, settings: Settings) -> Ints:
    name, limits = str(column.name), (-LARGEST_SCORE, LARGEST_SCORE)
    scores = whole_numbers(column, name, checks, settings.number_format, *limits, optional=True)
    why = f"{name} is empty, so the game has no result yet"
    checks.refuse(scores.missing & ~is_bye, "missing_value", name, why)
    return np.where(checks.refused, 0, scores.values)


def read_sheet(frame: pd.DataFrame, checks: Checks, settings: ScrabbleSettings) -> pd.DataFrame:
    """Who played whom, where and when, and their scores."""
    named = settings.tournament.named
    winners = named(_trimmed(frame, "winner"))
    players = read_keys(_or_else(named(_trimmed(frame, "player")), winners), "player", checks)
    opponents = read_keys(named(_trimmed(frame, "opponent")), "opponent", checks)
    games = frame_of({"player": players, "opponent": opponents, "winner": winners})
    for side, names in (("player", players), ("opponent", opponents)):
        games[f"{side}_is_bye"] = is_bye = _is_bye(names)
        games[f"{side}_score"] = _scores(frame[f"{side}_score"], is_bye, checks, settings)
    meets_self = to_mask(pc.equal(players, opponents))
    meets_self = meets_self | (games["player_is_bye"] & games["opponent_is_bye"]).to_numpy()
    checks.refuse(meets_self, "pairing_mismatch", "opponent", '"', players, '" is on both sides')

    events = _or_else(counting_keys(_trimmed(frame, "tournament")), to_arrow(frame["file"]))
    return games.assign(
        tournament=as_column(events),
        division=as_column(counting_keys(_trimmed(frame, "division"))),
        round=as_column(counting_keys(_trimmed(frame, "round"))),
        game=as_column(_trimmed(frame, "game")),
    ).assign(event_key=_event_keys)


def _event_keys(games: pd.DataFrame) -> Values:
    parts = (to_arrow(games[name]) for name in ("tournament", "division"))
    return as_column(join_texts(*parts, separator="\x1f"))


def compare_games(rows: pd.DataFrame, prior: Prior, settings: Settings) -> Combined:
    """Which games repeat another, and which side of each already has a game in its round."""
    _, ids = shared_ids([to_arrow(rows["player"]), to_arrow(rows["opponent"])])
    players, opponents = np.split(ids, 2)
    rounds = rows.groupby(["event_key", without_leading_zeros(rows["round"])], sort=False).ngroup()
    has_round = (rows["round"] != "").to_numpy(bool)
    byes = rows[["player_is_bye", "opponent_is_bye"]].to_numpy()
    good = ~rows["refused"].to_numpy()

    in_order = players < opponents
    games = pd.DataFrame(
        {
            "round": rounds,
            "one": np.minimum(players, opponents),
            "other": np.maximum(players, opponents),
            "score": rows["player_score"].where(in_order, rows["opponent_score"]),
            "other_score": rows["opponent_score"].where(in_order, rows["player_score"]),
        }
    )
    # Without rounds, one player's two byes look alike and are both real.
    sides = np.column_stack([players, opponents])
    seats = pd.DataFrame({"round": rounds.repeat(2), "player": sides.ravel()})
    plays_twice = Groups(seats["round"].to_numpy(), len(rows)).shared(seats["player"])
    comparable = good & (has_round | ~byes.any(axis=1)) & plays_twice[::2]
    is_repeat = games[comparable].duplicated().reindex(games.index, fill_value=False).to_numpy()

    is_taken = ((good & has_round & ~is_repeat)[:, None] & ~byes).ravel() & plays_twice
    is_booked = np.zeros(len(seats), bool)
    is_booked[is_taken] = seats[is_taken].duplicated()
    found = pd.DataFrame(is_booked.reshape(-1, 2), columns=["player_booked", "opponent_booked"])
    return Combined(found.assign(is_repeat=is_repeat))


def decide(
    frame: pd.DataFrame, games: pd.DataFrame, checks: Checks, settings: Settings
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


def sheet_seats(games: pd.DataFrame) -> pd.DataFrame:
    """Two seats for each game, side by side."""
    sides = [
        games[_PLACE].assign(
            player=games[side],
            total=games[f"{side}_score"],
            is_bye=games[f"{side}_is_bye"],
            game_id=games.index,
        )
        for side in ("player", "opponent")
    ]
    side_by_side = np.arange(2 * len(games)).reshape(2, -1).T.ravel()
    seats = pd.concat(sides, ignore_index=True).take(side_by_side)
    return seats.assign(ended=True)


def game_names(games: pd.DataFrame, batch: Batch) -> Values:
    """Each game's own name, or else its FILE:LINE."""
    places = batch.places(np.arange(len(batch)))
    where = join_texts(places["file"], ":", as_text(places["line"]))
    return as_column(_or_else(to_arrow(games["game"]), where))


def _collect_games(scored: Scored) -> Counts:
    games = scored.workings.assign(refused=scored.checks.refused)
    games["game"] = game_names(games, scored.batch)
    return {"games": [games[~games["is_repeat"]].drop(columns=["winner", "result", "spread"])]}


def _report_standings(tournament: Tournament, state: Counts) -> Findings:
    seats = sheet_seats(pd.concat(state["games"], ignore_index=True))
    return tournament_findings(seats, tournament, has_records=False)


def _describe_slips(state: Counts) -> Findings:
    count = state["count"]
    return Findings(
        alerts=[f"{counted(count, 'game has', 'games have')} a slip"] if count else [],
        figures=[Figure("mismatches", "Slips", count)],
    )


def _tallies(settings: ScrabbleSettings) -> Sequence[Tally[Any]]:
    slips = Listing(
        "mismatch_examples",
        "Slips",
        ("file", "line", *_SHOWN),
        ALL_MISMATCHES,
        lambda scored: first_rows(scored, scored.checks.flagged, _SHOWN),
        _describe_slips,
    )
    return slips, Counting(_collect_games, partial(_report_standings, settings.tournament), None)


SHEET = GroupedJob[ScrabbleSettings](
    name="results",
    title="Tournament results",
    noun="game",
    reads=(
        Column(
            "player",
            "One side; `Bye` is a bye",
            aliases=("player1",),
            excused_by="winner",
            hint='Pass --column "player=HEADER", or --column "winner=HEADER" if it says who won.',
            is_key=True,
        ),
        Column(
            "winner",
            "Who is said to have won; it may stand in for `player`",
            need="extra",
            aliases=("winnername",),
            is_key=True,
        ),
        Column(
            "player_score",
            "That side's score",
            "whole number",
            aliases=("score1", "player1_score", "winners_score", "winner's score", "winner_score"),
            fallbacks=("score",),
        ),
        Column(
            "opponent", "The other side", aliases=("player2", "loser", "losername"), is_key=True
        ),
        Column(
            "opponent_score",
            "The other side's score",
            "whole number",
            aliases=(
                *("score2", "player2_score", "opponents_score", "opponent's score"),
                *("loser_score", "losers_score", "loser's score"),
            ),
        ),
        Column("round", "A player has one game in each", need="extra", is_key=True),
        Column("division", "Each is ranked alone", need="extra"),
        Column(
            "tournament",
            "Without it, each file is one",
            need="extra",
            aliases=("tourneyid",),
            is_key=True,
        ),
        Column(
            "game",
            "The game's name, for `--rulings`; without it, `FILE:LINE`",
            need="extra",
            aliases=("game_id",),
            is_key=True,
        ),
    ),
    adds=(
        Result("result", "`win`, `loss` or `tie`, for `player`"),
        Result("spread", "`player_score` minus `opponent_score`"),
    ),
    main="spread",
    codes={
        "pairing_mismatch": (
            "Two players' lines disagree about their game, or a player meets themself. "
            "It counts for nobody."
        ),
        "duplicate_game": "The same round, players and scores again. The first one counts.",
        "winner_mismatch": "A slip: the named winner has the lower score. It counts by its scores.",
        "double_booked": "A slip: a player already has a game in this round. It counts.",
    },
    parse=read_sheet,
    key="event_key",
    sent=("event_key", "round", *_SIDES),
    kept=("game", "tournament", "division", "round", "winner", *_SIDES),
    combine=compare_games,
    finish=decide,
    unsplittable="A round's games may be in any file",
    tallies=_tallies,
    finds_slips=True,
    reads_places=True,
    totals_by_player=False,
    key_figures=("ranked_players", "game_count", "mismatches", "refused", "games_not_counted"),
)
