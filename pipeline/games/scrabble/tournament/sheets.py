"""The job that checks a result sheet: each game against the rest of its round."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.batch import Scored
from pipeline.columns.aggregates import Groups
from pipeline.columns.arrays import (
    labels_for_codes,
    null_unless,
    to_arrow,
)
from pipeline.columns.checks import Checks, Whole
from pipeline.columns.frames import TEXT, as_column, to_records
from pipeline.columns.keys import shared_ids
from pipeline.columns.text import as_text
from pipeline.engine.grouped import Combined, GroupedJob, Prior
from pipeline.engine.job import DIVISION_HEADERS, PLAYER, ROUND_HEADERS, Column, Result, Settings
from pipeline.games.scrabble.rules import RESULTS, margins, results_of
from pipeline.games.scrabble.tournament.doubts import lines_of
from pipeline.games.scrabble.tournament.names import typo_keys
from pipeline.games.scrabble.tournament.records import match_records
from pipeline.games.scrabble.tournament.report import tournament_findings
from pipeline.games.scrabble.tournament.settings import TournamentSettings
from pipeline.games.scrabble.tournament.sheet_rows import (
    READER_COLUMNS,
    SIDES,
    read_sheet,
    sheet_event,
)
from pipeline.option_names import column_from
from pipeline.summary.counts import ALL_MISMATCHES
from pipeline.summary.model import MOST_EXAMPLES, Figure, Findings, Row
from pipeline.summary.tally import Counting, Counts, Listing, Tally, first_rows
from pipeline.wording import counted

_SEATED = [
    "player",
    "player_score",
    "player_is_bye",
    "opponent",
    "opponent_score",
    "opponent_is_bye",
]
_SENT = ("event_key", "round", "round_number", "game", "file", "line", "is_seat", *_SEATED)
_KEPT = (*_SENT, "tournament", "division", "winner", "is_pending", *READER_COLUMNS)
_PAIRING = ["round_id", "one", "other", "game"]
_LONGEST_MATCH = 30
_SHOWN = ("error_code", "error_message")


def compare_games(rows: pd.DataFrame, prior: Prior, settings: TournamentSettings) -> Combined:
    """What only a row's whole round shows.

    That is whether it `is_repeat`, the `twins` that are the same game with other scores, which
    side is `booked` already, and its `spread`.
    """
    _, ids = shared_ids([to_arrow(rows["player"]), to_arrow(rows["opponent"])])
    players, opponents = np.split(ids, 2)
    is_numbered = rows["round_number"].notna().to_numpy()
    names = pd.factorize(rows["round"].mask(is_numbered, ""))[0]
    rounds = rows.groupby(["event_key", "round_number", names], sort=False, dropna=False).ngroup()
    seats = pd.DataFrame(
        {"round": rounds.repeat(2), "player": np.column_stack([players, opponents]).ravel()}
    )
    plays_twice = Groups(seats["round"].to_numpy(), len(rows)).shared(seats["player"])

    is_unplayed = (rows["player_score"] == 0) & (rows["opponent_score"] == 0) & ~rows["is_seat"]
    counts = ~rows["refused"] & ~is_unplayed
    # Without rounds, one player's two byes look alike and are both real.
    byes = rows[["player_is_bye", "opponent_is_bye"]].to_numpy()
    is_suspect = (
        counts & plays_twice[::2] & ((rows["round"] != "").to_numpy(bool) | ~byes.any(axis=1))
    )
    games = _with_sides_in_order(
        rows.assign(round_id=rounds, one=players, other=opponents)[is_suspect]
    )
    is_repeat = games.duplicated([*_PAIRING, "player_score", "opponent_score"])
    found = pd.DataFrame({"is_repeat": is_repeat.reindex(rows.index, fill_value=False)})
    found["twins"] = _typed_twice(games[~is_repeat]).reindex(rows.index)

    counts &= ~found["is_repeat"] & found["twins"].isna()
    byes = byes | np.column_stack([np.zeros(len(rows), bool), rows["is_seat"]])
    is_taken = ((counts.to_numpy() & is_numbered)[:, None] & ~byes).ravel() & plays_twice
    is_booked = np.zeros(len(seats), bool)
    is_booked[is_taken] = seats[is_taken].duplicated()
    found[["player_booked", "opponent_booked"]] = is_booked.reshape(-1, 2)
    spreads = (rows["player_score"] - rows["opponent_score"]).astype("Int64").mask(is_unplayed)
    if rows["is_seat"].any():
        own = rows.assign(round_id=rounds, refused=rows["refused"] | found["twins"].notna())
        own = own[rows["is_seat"] & ~found["is_repeat"]]
        spreads[own.index] = _spreads_of_seats(own)
    if settings.records:
        games = rows.assign(refused=rows["refused"] | found["twins"].notna())[~found["is_repeat"]]
        mistakes = match_records(games, settings.records, settings.tournament).mistakes
        found["record_says"] = pd.Series(mistakes, pd.Index(mistakes, "int64"), TEXT).reindex(
            rows.index
        )
    return Combined(found.assign(spread=spreads))


def _with_sides_in_order(games: pd.DataFrame) -> pd.DataFrame:
    """So that a game looks the same whichever player was written first."""
    in_order = (games["one"] < games["other"]) | games["is_seat"]
    return games.assign(
        one=games["one"].where(in_order, games["other"]),
        other=games["other"].where(in_order, games["one"]),
        player_score=games["player_score"].where(in_order, games["opponent_score"]),
        opponent_score=games["opponent_score"].where(in_order, games["player_score"]),
        # A seat's game is known by its name, and any other by its players.
        game=games["game"].where(games["is_seat"], ""),
    )


def _are_one_game(one: Row, other: Row) -> bool:
    """Whether two entries of a pair in a round, which are not the same, are one game."""
    scores, others = ([str(row[f"{side}_score"]) for side in SIDES] for row in (one, other))
    if one["is_seat"]:
        return True
    if one["round_number"] is not None:
        return bool(set(scores) & set(others))
    # In a match, two games may well share a score by chance.
    pairs = list(zip(scores, others, strict=True))
    return any(a == b for a, b in pairs) and all(typo_keys(a) & typo_keys(b) for a, b in pairs)


def _typed_twice(games: pd.DataFrame) -> pd.Series:
    """For each entry of a game that was typed twice with different scores: the lines of both."""
    games = games[(games["round"] != "").astype(bool) | games["is_seat"]]
    games = games[games.duplicated(_PAIRING, keep=False)]
    entries = defaultdict[tuple[Any, ...], list[tuple[int, Row]]](list)
    twins = {}
    for place, row in zip(games.index, to_records(games), strict=True):
        earlier = entries[tuple(row[name] for name in _PAIRING)]
        for other_place, other in earlier[-_LONGEST_MATCH:]:
            if _are_one_game(other, row):
                twins[place] = twins[other_place] = lines_of([other, row])
        earlier.append((place, row))
    return pd.Series(twins, pd.Index(twins, "int64"), TEXT)


def _spreads_of_seats(seats: pd.DataFrame) -> pd.Series:
    """NA in a game that is not whole, or in which nobody scored."""
    games = seats.groupby(["round_id", "game"]).ngroup()
    by_game = seats.assign(has_score=seats["player_score"] != 0).groupby(games)
    is_decided = by_game["has_score"].transform("any") & ~by_game["refused"].transform("any")
    is_decided &= by_game["player"].transform("size") > 1
    return margins(seats["player_score"], games).astype("Int64").where(is_decided)


def decide(
    frame: pd.DataFrame, games: pd.DataFrame, checks: Checks, settings: Settings
) -> pd.DataFrame:
    """The games with their `result`, and their slips flagged."""
    why = "the same game is on an earlier row, which is the one that counts"
    checks.refuse(games["is_repeat"].to_numpy(), "duplicate_game", None, why)
    twins = (
        Whole(to_arrow(games["twins"]).take),
        " are one game, typed twice with different scores",
    )
    checks.refuse(games["twins"].notna().to_numpy(), "pairing_mismatch", None, *twins)
    if "record_says" in games:
        says = games["record_says"]
        checks.flag(
            says.notna().to_numpy(), "record_mismatch", "player_score", Whole(to_arrow(says).take)
        )
    for side, other in (SIDES, SIDES[::-1]):
        own, theirs = games[f"{side}_score"], games[f"{other}_score"]
        lost = (games["winner"] == games[side]).to_numpy(bool) & (own < theirs).to_numpy()
        message = (games[side], " is named the winner, but scored ", own, " to ", theirs)
        checks.flag(
            lost & ~games["is_seat"].to_numpy(), "winner_mismatch", f"{side}_score", *message
        )
    for side in SIDES:
        booked = (games[side], " already has a game in round ", games["round"])
        checks.flag(games[f"{side}_booked"].to_numpy(), "double_booked", side, *booked)
    spreads = games["spread"].astype("Int64")
    results = pd.Series(results_of(spreads.to_numpy("int64", na_value=0)), dtype="Int64").mask(
        spreads.isna()
    )
    if "stated_result" in games:
        stated = games["stated_result"].astype("Int64")
        results, spreads = stated.fillna(results), spreads.mask(stated.notna() & spreads.isna(), 0)
    names = null_unless(
        labels_for_codes(results.to_numpy("int64", na_value=0), RESULTS), results.notna().to_numpy()
    )
    return games.assign(spread=spreads, result_code=results, result=as_column(names))


def _collect_games(scored: Scored) -> Counts:
    errors = {name: as_column(as_text(scored.results[name])) for name in _SHOWN}
    games = scored.workings.assign(
        result=scored.workings["result_code"], refused=scored.checks.refused, **errors
    )
    games = games.filter([*_KEPT, "result", "spread", "refused", *_SHOWN])
    is_repeat = scored.workings["is_repeat"]
    return {"games": [games[~is_repeat] if is_repeat.any() else games]}


def _report_standings(settings: TournamentSettings, state: Counts) -> Findings:
    games = pd.concat(state["games"], ignore_index=True)
    event = sheet_event(games, settings.tournament)
    if not settings.records:
        return tournament_findings(event, has_records=False)
    matches = match_records(games, settings.records, settings.tournament)
    event.doubts += matches.doubts
    checked = Findings(
        remarks=[f"{counted(matches.count, 'game was', 'games were')} checked against records"],
        figures=[Figure("records_checked", "Records checked", matches.count)],
        notices=matches.notices[:MOST_EXAMPLES],
    )
    return tournament_findings(event, has_records=False) + checked


def _describe_slips(state: Counts) -> Findings:
    count = state["count"]
    return Findings(
        alerts=[f"{counted(count, 'game has', 'games have')} a mistake"] if count else [],
        figures=[Figure("mismatches", "Mistakes", count)],
    )


def _tallies(settings: TournamentSettings) -> Sequence[Tally[Any]]:
    slips = Listing(
        "mismatch_examples",
        "Mistakes",
        ("file", "line", *_SHOWN),
        ALL_MISMATCHES,
        lambda scored: first_rows(scored, scored.checks.flagged, _SHOWN),
        _describe_slips,
    )
    return slips, Counting(_collect_games, partial(_report_standings, settings), None)


SHEET = GroupedJob[TournamentSettings](
    name="results",
    title="Tournament results",
    noun="game",
    reads=(
        Column(
            "player",
            "One side; `Bye` is a bye",
            aliases=("player1",),
            fallbacks=PLAYER.aliases,
            excused_by="winner",
            hint=lambda: (
                f"Pass {column_from('player')}, or {column_from('winner')} if it says who won."
            ),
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
            "opponent",
            "The other side",
            aliases=("player2", "loser", "losername", "opp"),
            excused_by="game",
            is_key=True,
        ),
        Column(
            "winner_score",
            "The named winner's score, in place of `player_score`",
            "whole number",
            "extra",
            aliases=("winners_score", "winner's score", "winning_score"),
        ),
        Column(
            "player_score",
            "The player's score",
            "whole number",
            aliases=("score1", "player1_score"),
            fallbacks=("score", "points", "pts"),
            excused_by="winner_score",
            belongs_to=(("player", "winner"), ("opponent",)),
        ),
        Column(
            "opponent_score",
            "The other side's score",
            "whole number",
            aliases=(
                *("score2", "player2_score", "opponents_score", "opponent's score", "opp_score"),
                *("loser_score", "losers_score", "loser's score", "losing_score"),
            ),
            fallbacks=("score",),
            excused_by="game",
        ),
        Column(
            "round",
            "A player has one game in each that is numbered",
            need="extra",
            aliases=ROUND_HEADERS,
            is_key=True,
        ),
        Column("division", "Each is ranked alone", need="extra", aliases=DIVISION_HEADERS),
        Column(
            "tournament",
            "Without it, each file is one",
            need="extra",
            aliases=("tourneyid",),
            is_key=True,
        ),
        Column(
            "game",
            "The game's name. Without `opponent`, each row is one player of the game",
            need="extra",
            aliases=("game_id", "partie"),
            is_key=True,
        ),
    ),
    adds=(
        Result("result", "`win`, `loss` or `tie`, for `player`; empty for an unplayed game"),
        Result("spread", "`player_score` minus `opponent_score`"),
    ),
    main="spread",
    codes={
        "pairing_mismatch": (
            "Two lines disagree about one game, or a player meets themself. It counts for nobody."
        ),
        "duplicate_game": "The same round, players and scores again. The first one counts.",
        "winner_mismatch": "A mistake: the named winner has the lower score. The scores count.",
        "record_mismatch": "A mistake: the game's record has other scores. The sheet's count.",
        "double_booked": "A mistake: a player already has a game in this round. It counts.",
    },
    parse=read_sheet,
    key="event_key",
    sent=_SENT,
    kept=_KEPT,
    combine=compare_games,
    finish=decide,
    unsplittable="A round's games may be in any file",
    tallies=_tallies,
    unreadable_layouts={
        "(player|score|name)[3-9]": (
            "For more than two players, give each a row of their own, with game, player and score."
        )
    },
    finds_slips=True,
    reads_places=True,
    totals_by_player=False,
    key_figures=("ranked_players", "game_count", "mismatches", "refused", "games_not_counted"),
)


def _read_as_one_group(
    frame: pd.DataFrame, checks: Checks, settings: TournamentSettings
) -> pd.DataFrame:
    return read_sheet(frame, checks, settings).assign(whole=as_column(pa.repeat("", len(frame))))


def sheet_job(settings: TournamentSettings) -> GroupedJob[TournamentSettings]:
    """A record may be of any event and division, so with records the whole sheet is one group."""
    if not settings.records:
        return SHEET
    return replace(
        SHEET,
        parse=_read_as_one_group,
        key="whole",
        sent=(*_SENT, "whole"),
        key_figures=("ranked_players", "game_count", "records_checked", "mismatches", "refused"),
    )
