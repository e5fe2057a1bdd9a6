"""The `results` job, which checks each game of a result sheet against the rest of its round.

It is a grouped job, whose groups are the tournaments:

1. `read_sheet` reads each row alone, into the frame of sheet rows that `sheet_rows.py` describes.
2. `compare_games` sees whole groups, tells club nights apart, and finds repeats and clashes.
3. `decide` gives each row its result and its error.
4. A tally collects all the rows, and makes the standings of them at the end.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.batch import Scored
from pipeline.columns.aggregates import Groups
from pipeline.columns.arrays import Ints, Mask, Values, labels_for_codes, null_unless, to_arrow
from pipeline.columns.checks import Checks, Whole
from pipeline.columns.frames import TEXT, as_column, to_records
from pipeline.columns.keys import counting_keys, shared_ids
from pipeline.columns.text import as_text
from pipeline.engine.grouped import Combined, GroupedJob, Prior
from pipeline.engine.job import DIVISION_HEADERS, PLAYER, ROUND_HEADERS, Column, Result, Settings
from pipeline.games.scrabble import option_names as options
from pipeline.games.scrabble.rules import LOSS, RESULTS, WIN, margins, results_of
from pipeline.games.scrabble.tournament.checklist import with_checklist
from pipeline.games.scrabble.tournament.checks.formats import MOST_GAMES
from pipeline.games.scrabble.tournament.doubts import lines_of
from pipeline.games.scrabble.tournament.names import typo_keys
from pipeline.games.scrabble.tournament.nights import dates_and_nights
from pipeline.games.scrabble.tournament.records import match_records
from pipeline.games.scrabble.tournament.report import tournament_findings
from pipeline.games.scrabble.tournament.settings import TournamentSettings
from pipeline.games.scrabble.tournament.sheet_event import sheet_event
from pipeline.games.scrabble.tournament.sheet_rows import (
    KEPT_BY_API,
    READER_COLUMNS,
    SIDES,
    UNREAD,
    interleaved,
    read_sheet,
)
from pipeline.option_names import column_from
from pipeline.summary.counts import ALL_MISMATCHES
from pipeline.summary.model import Figure, Findings, Row
from pipeline.summary.tally import Counting, Counts, Listing, Tally, first_rows
from pipeline.wording import counted

_OF_SIDES = [f"{side}{part}" for side in SIDES for part in ("", "_score", "_is_bye", "_forfeits")]
# The columns of sheet rows that both `compare_games` and `decide` get.
_SHARED = (
    *("tournament", "division", "round", "round_number", "game", "file", "line"),
    *("is_seat", "is_blank", "is_awarded", *_OF_SIDES),
)
_SENT = (*_SHARED, "date")
_KEPT = (*_SHARED, "winner", *READER_COLUMNS)
# Rows that agree in these are of the same players in the same round.
_PAIRING = ["round_id", "player_id", "opponent_id", "game"]
# A row is compared with at most this many earlier games of its pairing.
_LONGEST_MATCH = 30
_ERROR_COLUMNS = ("error_code", "error_message")


def compare_games(rows: pd.DataFrame, prior: Prior, settings: TournamentSettings) -> Combined:
    """Compare each row with the rest of its round.

    `rows` are whole tournaments of sheet rows, with the _SENT columns and `refused`. A row that
    `is_seat` is only one player's half of a game. Each row gets:

        date, night     As `nights.py` gives them
        is_overdue, is_pending
                        The game has no result: it should have one, or it is still to be played
        is_repeat       An earlier row has the same round, players and scores
        twins           If the game is typed twice with different scores, the lines of both
        player_double_booked, opponent_double_booked
                        That side has an earlier game in this numbered round
        record_says     Only with --records: how the game's record differs, if it does
        spread          NA for a game that is not played
    """
    rows = rows.assign(**dates_and_nights(rows))
    sections = Groups.of(rows["tournament"], rows["night"], rows["division"]).codes
    _, ids = shared_ids([to_arrow(rows["player"]), to_arrow(rows["opponent"])])
    player_ids, opponent_ids = np.split(ids, 2)
    round_ids = _round_ids(rows, sections)
    rows = rows.assign(
        section=sections, round_id=round_ids, player_id=player_ids, opponent_id=opponent_ids
    )
    is_nil_nil = (rows["player_score"] == 0) & (rows["opponent_score"] == 0) & ~rows["is_seat"]
    is_unplayed = rows["is_blank"] | (is_nil_nil & ~rows["is_awarded"])
    waiting = _overdue_and_pending(rows, is_unplayed & ~rows["refused"])
    rows["refused"] |= rows["is_blank"] & waiting["is_overdue"]

    # Two sides for each row: its player's, and then its opponent's.
    of_player, of_opponent = slice(0, None, 2), slice(1, None, 2)
    sides = pd.DataFrame(
        {"round": round_ids.repeat(2), "player": interleaved(player_ids, opponent_ids)}
    )
    # There are no more rounds than rows. This is a faster `sides.duplicated(keep=False)`.
    by_round = Groups(sides["round"].to_numpy(), len(rows))
    plays_twice = by_round.shared(sides["player"])
    is_counted = ~rows["refused"] & ~is_unplayed

    # Only a row whose player is in its round twice can be a repeat or a twin. Without rounds,
    # though, one player's two byes look alike and are both real. So do two forfeits.
    has_round = (rows["round"] != "").to_numpy(bool)
    has_bye = rows["player_is_bye"] | rows["opponent_is_bye"]
    has_forfeit = (rows["player_forfeits"] | rows["opponent_forfeits"]) & ~rows["is_seat"]
    is_suspect = is_counted & plays_twice[of_player] & (has_round | ~(has_bye | has_forfeit))
    found = _repeats_and_twins(rows[is_suspect], rows.index)
    is_repeat, is_twin = found["is_repeat"], found["twins"].notna()
    rows["refused"] |= is_twin

    is_counted &= ~is_repeat & ~is_twin
    is_booked = _already_booked(sides, _takes_up_round(rows, is_counted) & plays_twice)
    found["player_double_booked"] = is_booked[of_player]
    found["opponent_double_booked"] = is_booked[of_opponent]

    spreads = (rows["player_score"] - rows["opponent_score"]).astype("Int64").mask(is_unplayed)
    spreads = spreads.mask(
        rows["player_forfeits"] & rows["opponent_forfeits"], rows["player_score"]
    )
    if rows["is_seat"].any():
        seats = rows[rows["is_seat"] & ~is_repeat]
        of_seats = _spreads_of_seats(seats, settings.tournament.forfeit_spread)
        spreads = spreads.mask(rows["is_seat"], of_seats.reindex(rows.index))
    if settings.tournament.records:
        mistakes = match_records(rows[~is_repeat], settings.tournament).mistakes
        found["record_says"] = _texts_by_row(mistakes).reindex(rows.index)
    return Combined(found.join(waiting).join(rows[["date", "night"]]).assign(spread=spreads))


def _round_ids(rows: pd.DataFrame, sections: Ints) -> pd.Series:
    """Number the rounds of all the sections. `3` and `Rd 3` are one round; `Final` goes by name."""
    is_numbered = rows["round_number"].notna().to_numpy()
    names = pd.factorize(rows["round"].mask(is_numbered, ""))[0]
    return rows.groupby([sections, "round_number", names], sort=False, dropna=False).ngroup()


def _overdue_and_pending(rows: pd.DataFrame, is_unplayed: pd.Series) -> pd.DataFrame:
    """Give `is_overdue` and `is_pending`, for sheet rows that have `section` and `round_id`.

    A game without a result is overdue once a later round has one. Where rounds have no numbers, a
    later row stands for a later round. A bye is overdue once its own round has a result.
    """
    if not is_unplayed.any():
        return pd.DataFrame({"is_overdue": False, "is_pending": False}, rows.index)
    has_bye = rows["player_is_bye"] | rows["opponent_is_bye"]
    has_result = ~is_unplayed & ~rows["refused"] & ~has_bye
    numbers, places = rows["round_number"].astype("Float64"), rows.index.to_series()
    latest_round = numbers.where(has_result).groupby(rows["section"]).transform("max")
    is_past = ((numbers < latest_round) | (has_bye & (numbers == latest_round))).fillna(False)

    last_result = places.where(has_result).groupby(rows["section"]).transform("max")
    round_ends = (
        places.groupby(rows["round_id"]).transform("max").where(rows["round"] != "", places)
    )
    is_past |= rows["is_blank"] & numbers.isna() & ((round_ends < last_result) | has_bye)
    if rows["is_seat"].any():
        games = [rows["round_id"], rows["game"]]
        is_past |= rows["is_seat"] & has_result.groupby(games).transform("any")

    # 0 to 0 is a pairing only in a numbered round, and against a person.
    is_pairing = rows["is_blank"] | (numbers.notna() & ~has_bye)
    is_past = is_past.astype(bool)
    return pd.DataFrame(
        {"is_overdue": is_unplayed & is_past, "is_pending": is_unplayed & is_pairing & ~is_past}
    )


def _texts_by_row(texts: dict[int, str]) -> pd.Series:
    return pd.Series(texts, pd.Index(texts, "int64"), TEXT)


def _repeats_and_twins(suspects: pd.DataFrame, index: pd.Index) -> pd.DataFrame:
    """Give `is_repeat` and `twins` for the whole index, from the sheet rows that may be either.

    The suspects also have the ids in _PAIRING.
    """
    suspects = _with_sides_in_order(suspects)
    is_repeat = suspects.duplicated([*_PAIRING, "player_score", "opponent_score"])
    found = pd.DataFrame({"is_repeat": is_repeat.reindex(index, fill_value=False)})
    found["twins"] = _typed_twice(suspects[~is_repeat]).reindex(index)
    return found


def _takes_up_round(rows: pd.DataFrame, counts: pd.Series) -> Mask:
    """For each side of the sheet rows: whether it is a person's game in a numbered round."""
    in_round = counts & rows["round_number"].notna()
    return interleaved(
        in_round & ~rows["player_is_bye"], in_round & ~rows["opponent_is_bye"] & ~rows["is_seat"]
    )


def _already_booked(sides: pd.DataFrame, chosen: Mask) -> Mask:
    """Mark the chosen sides whose `round` and `player` an earlier chosen side has."""
    is_booked = np.zeros(len(sides), bool)
    is_booked[chosen] = sides[chosen].duplicated()
    return is_booked


def _with_sides_in_order(games: pd.DataFrame) -> pd.DataFrame:
    """Put the lower id and its score first, so that it does not matter who was written first."""
    in_order = (games["player_id"] < games["opponent_id"]) | games["is_seat"]
    return games.assign(
        player_id=games["player_id"].where(in_order, games["opponent_id"]),
        opponent_id=games["opponent_id"].where(in_order, games["player_id"]),
        player_score=games["player_score"].where(in_order, games["opponent_score"]),
        opponent_score=games["opponent_score"].where(in_order, games["player_score"]),
        # A seat's game is known by its name, and any other by its players.
        game=games["game"].where(games["is_seat"], ""),
    )


def _are_one_game(one: Row, other: Row) -> bool:
    """Whether two rows of one pairing, whose scores differ, are one game with a typo."""
    if one["is_seat"]:
        return True
    scores = [str(one["player_score"]), str(one["opponent_score"])]
    others = [str(other["player_score"]), str(other["opponent_score"])]
    if one["round_number"] is not None:
        return bool(set(scores) & set(others))
    # A named round may be a match of several games, two of which share a score by chance. So the
    # other score must be only a typo away.
    pairs = list(zip(scores, others, strict=True))
    share_a_score = any(a == b for a, b in pairs)
    return share_a_score and all(typo_keys(a) & typo_keys(b) for a, b in pairs)


def _typed_twice(games: pd.DataFrame) -> pd.Series:
    """For each row of a game that was typed twice with different scores: the lines of both.

    `games` are sheet rows with the ids in _PAIRING, and with their sides in order.
    """
    games = games[(games["round"] != "").astype(bool) | games["is_seat"]]
    games = games[games.duplicated(_PAIRING, keep=False)]
    by_pairing: dict[tuple[Any, ...], list[tuple[int, Row]]] = defaultdict(list)
    twins = {}
    for place, row in zip(games.index, to_records(games), strict=True):
        earlier = by_pairing[tuple(row[name] for name in _PAIRING)]
        for other_place, other in earlier[-_LONGEST_MATCH:]:
            if _are_one_game(other, row):
                twins[place] = twins[other_place] = lines_of([other, row])
        earlier.append((place, row))
    return _texts_by_row(twins)


def _spreads_of_seats(seats: pd.DataFrame, forfeit_spread: int) -> pd.Series:
    """The spread of each sheet row that `is_seat`, within its `round_id` and `game`.

    It is NA if the game has a refused row or only one player, or if nobody scored.
    """
    games = seats.groupby(["round_id", "game"]).ngroup()
    has_score = (seats["player_score"] != 0) | seats["player_forfeits"]
    by_game = seats.assign(has_score=has_score).groupby(games)
    is_decided = by_game["has_score"].transform("any") & ~by_game["refused"].transform("any")
    is_decided &= by_game["player"].transform("size") > 1
    spreads = margins(seats["player_score"], games).astype("Int64")
    all_forfeit = by_game["player_forfeits"].transform("all")
    return spreads.mask(all_forfeit, -forfeit_spread).where(is_decided)


def decide(
    frame: pd.DataFrame, games: pd.DataFrame, checks: Checks, settings: Settings
) -> pd.DataFrame:
    """Give each row its result, and record its errors in `checks`.

    `games` are sheet rows with the columns from `compare_games`. Adds `result` as a word, and
    `result_code` as WIN, LOSS or TIE. Both are missing for a game that is not played.
    """
    _refuse_overdue_games(games, checks)
    _refuse_repeats(games, checks)
    _flag_mistakes(games, checks)

    spreads = games["spread"].astype("Int64")
    results = pd.Series(results_of(spreads.to_numpy("int64", na_value=0)), dtype="Int64")
    # A bye or a forfeit has a winner even if it is worth no spread.
    results = results.mask(games["is_awarded"], WIN)
    gives_up = games["player_forfeits"] | (games["is_awarded"] & games["player_is_bye"])
    results = results.mask(gives_up, LOSS).mask(spreads.isna())
    if "stated_result" in games:
        stated = games["stated_result"].astype("Int64")
        results = stated.fillna(results)
        spreads = spreads.mask(stated.notna() & spreads.isna(), 0)
    words = labels_for_codes(results.to_numpy("int64", na_value=0), RESULTS)
    words = null_unless(words, results.notna().to_numpy())
    return games.assign(spread=spreads, result_code=results, result=as_column(words))


def _refuse_overdue_games(games: pd.DataFrame, checks: Checks) -> None:
    is_overdue = (games["is_blank"] & games["is_overdue"]).to_numpy()
    has_bye = (games["player_is_bye"] | games["opponent_is_bye"]).to_numpy()
    why = f"the bye has no score; type its spread, or pass {options.BYE_SPREAD.with_placeholder()}"
    checks.refuse(is_overdue & has_bye, "missing_value", "player_score", why)
    why = "player_score is empty"
    checks.refuse(is_overdue & games["is_seat"].to_numpy(), "missing_value", "player_score", why)
    why = "the scores are empty, though later games have results"
    checks.refuse(is_overdue, "missing_value", "player_score", why)


def _refuse_repeats(games: pd.DataFrame, checks: Checks) -> None:
    why = "the same game is on an earlier row, which is the one that counts"
    checks.refuse(games["is_repeat"].to_numpy(), "duplicate_game", None, why)
    lines = Whole(to_arrow(games["twins"]).take)
    why = " are one game, typed twice with different scores"
    checks.refuse(games["twins"].notna().to_numpy(), "pairing_mismatch", None, lines, why)


def _flag_mistakes(games: pd.DataFrame, checks: Checks) -> None:
    """Flag the rows that are wrong but still count."""
    if "record_says" in games:
        differs = games["record_says"].notna().to_numpy()
        difference = Whole(to_arrow(games["record_says"]).take)
        checks.flag(differs, "record_mismatch", "player_score", difference)
    for side, other in (("player", "opponent"), ("opponent", "player")):
        own, theirs = games[f"{side}_score"], games[f"{other}_score"]
        is_named_winner = (games["winner"] == games[side]).to_numpy(bool)
        has_lost = ((own < theirs) & ~games["is_seat"]).to_numpy()
        message = (games[side], " is named the winner, but scored ", own, " to ", theirs)
        checks.flag(is_named_winner & has_lost, "winner_mismatch", f"{side}_score", *message)
    for side in SIDES:
        booked = (games[side], " already has a game in round ", games["round"])
        checks.flag(games[f"{side}_double_booked"].to_numpy(), "double_booked", side, *booked)


def unread_headers(headers: Iterable[str]) -> list[str]:
    """Those of a sheet's headers that the job neither reads nor adds."""
    wanted = SHEET.wanted(Settings())
    ours = {*wanted.unrelated, *READER_COLUMNS, *KEPT_BY_API}
    return [
        header
        for header in headers
        if header.removesuffix("_input") not in ours
        and not wanted.found_in([header.removesuffix(".1").removesuffix("_input")])
    ]


def decided_rows(scored: Scored, unread: Mapping[str, Values]) -> pd.DataFrame:
    """A scored batch's decided rows, as `sheet_rows.py` describes them, with these columns too."""
    errors = {name: as_column(as_text(scored.results[name])) for name in _ERROR_COLUMNS}
    workings, refused = scored.workings, scored.checks.refused
    return workings.filter([*_KEPT, "date", "night", "is_pending", "is_overdue"]).assign(
        result=workings["result_code"].mask(refused),
        spread=workings["spread"].mask(refused),
        is_twin=workings["twins"].notna(),
        refused=refused,
        **errors,
        **{UNREAD + header: as_column(counting_keys(cells)) for header, cells in unread.items()},
    )


def _collect_games(scored: Scored) -> Counts:
    table = scored.batch.table
    columns = dict(zip(table.column_names, table.columns, strict=True))
    headers = unread_headers(columns) if len(table) <= MOST_GAMES else []
    return {"games": [decided_rows(scored, {header: columns[header] for header in headers})]}


def _report_standings(settings: TournamentSettings, state: Counts) -> Findings:
    """Make the event of all the collected rows."""
    sheet = sheet_event(pd.concat(state["games"], ignore_index=True), settings.tournament)
    findings = with_checklist(tournament_findings(sheet.event, has_records=False), sheet)
    if settings.tournament.records:
        count = sheet.records_checked
        findings.remarks.append(
            f"{counted(count, 'game was', 'games were')} checked against records"
        )
        findings.figures.append(Figure("records_checked", "Records checked", count))
    return findings


def _describe_mistakes(state: Counts) -> Findings:
    return Findings(figures=[Figure("mismatches", "Mistakes", state["count"])])


def _tallies(settings: TournamentSettings) -> Sequence[Tally[Any]]:
    mistakes = Listing(
        "mismatch_examples",
        "Mistakes",
        ("file", "line", *_ERROR_COLUMNS),
        ALL_MISMATCHES,
        lambda scored: first_rows(scored, scored.checks.flagged, _ERROR_COLUMNS),
        _describe_mistakes,
    )
    return mistakes, Counting(_collect_games, partial(_report_standings, settings), None)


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
            "The player's score, or `W` or `F` in a forfeit",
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
        Column(
            "date",
            "Tells club nights apart",
            need="extra",
            aliases=("game_date", "date_played", "played_on", "night", "week", "التاريخ"),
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
        Result("result", "`win`, `loss` or `tie`, for `player`; empty for a game not yet played"),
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
    key="tournament",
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
    looks_at_unread_columns=True,
    totals_by_player=False,
    key_figures=("ranked_players", "game_count", "to_check", "games_to_play", "doubts_accepted"),
)


def _read_as_one_group(
    frame: pd.DataFrame, checks: Checks, settings: TournamentSettings
) -> pd.DataFrame:
    return read_sheet(frame, checks, settings).assign(whole=as_column(pa.repeat("", len(frame))))


def sheet_job(settings: TournamentSettings) -> GroupedJob[TournamentSettings]:
    """The job for these settings.

    A game record may be of any event and division, so with records the whole sheet is one group.
    """
    if not settings.tournament.records:
        return SHEET
    return replace(
        SHEET,
        parse=_read_as_one_group,
        key="whole",
        sent=(*_SENT, "whole"),
        key_figures=("ranked_players", "game_count", "records_checked", "to_check"),
    )
