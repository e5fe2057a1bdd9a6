"""The frame of player-games, and the decision of who won each game.

A player-game is one player in one game. Every source of games gives these columns:

    game            The game's name
    player          Empty for rows of no known player
    total           The player's score, as scorepipe computes it
    refused         Whether one of its input rows had an error that stopped its scoring
    ended           Whether the game was played to its end

A source may add these. `with_every_column` fills in those marked *.

    tournament*, division*, round, round_number*
                    Where and when. `round` is as written, and `Final` has no `round_number`.
    date, night     The row's date, and the club night that it is part of, if the sheet has several
    event*          Numbers the tournaments and nights from 0, in order of time where that is known
    game_id*, is_bye*
                    A number for each game, in order; whether this side is a bye and no person
    recorded*       The total that the players wrote down
    best*           The score of the player's best play
    result, spread, is_void
                    From a sheet, which decides its own games. A void game counts as nothing.
    is_called_void  The sheet itself says that the game is void
    is_pending      The game is paired but still to be played, and so is void for now
    forfeits        This side gave the game up
    is_conflicting  The game is typed twice with different scores, and both rows are refused
    is_hidden       A spreadsheet hides some row of the player-game's
    file, line      Where the input has the game
    stage, finish   From a knockout: the game's stage, and how far it takes the player
    last_line, rows, repeated_line, pasted_line, idle_line
                    From a log of words: the player-game's last row, how many it has, any that is
                    typed twice, and any whose word may mean a pass
    has_surplus     From moves: they show more of a tile than the set has
    event_name, spread_cap, penalty, roster_line
                    From tournament software. `roster.py` describes the last.
    stated_round, id, fingerprint, plays
                    From a record of moves: its round and id, a hash of its moves, and how many
                    plays stand. `statistics.py` lists its further counts.

"Decided player-games" have been through `decide_games`, which adds:

    named           The player-game is a person's: it has a name, and is no bye
    players         How many sides of the game have a name, a bye included
    spoilt          Some player-game of the game is refused
    complete        The game has ended, has two sides or more, and is not spoilt
    counts          The game is complete and not void, so its result counts
    played          The game counts and is no bye or forfeit, so its totals count too
    margin          `total` minus the best opponent's. Rulings and caps leave it alone.
    spread          What the game adds to the player's spread; at first the margin
    result          WIN, LOSS or TIE
    recorded_result, result_changed
                    The result by `recorded`, and whether it differs for any player-game of the game

`rulings.py` then adds `ruled`.
"""

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import labels_for_codes, null_unless, to_arrow
from pipeline.columns.frames import TEXT, as_column, to_table
from pipeline.columns.groups import Groups, summable
from pipeline.games.scrabble.rules import RESULTS, WIN, margins, results_of
from pipeline.tournament.director import Tournament, round_numbers

_MOST_REPEATS_NAMED = 5
_ABSENTEE_FORMS = r"(?i)forfeit|walk ?over|w/o|no[ -]?show|absent"


def with_every_column(player_games: pd.DataFrame, tournament: Tournament) -> pd.DataFrame:
    """Apply the names file to `player`, and fill in the columns that only some sources give."""
    player_games = player_games.assign(
        player=as_column(tournament.named(to_arrow(player_games["player"])))
    )
    for name in {"tournament", "division"} - set(player_games):
        player_games[name] = as_column(pa.repeat("", len(player_games)))
    if "event" not in player_games:
        player_games["event"] = Groups.of(player_games["tournament"]).codes
    if "round_number" not in player_games:
        player_games["round_number"] = pd.Series(dtype="Int64")
    if "recorded" not in player_games:
        player_games["recorded"] = player_games["total"]
    if "best" in player_games:
        player_games["best"] = player_games["best"].astype("Int64")
    else:
        player_games["best"] = pd.Series(dtype="Int64")
    if "game_id" not in player_games:
        player_games = player_games.assign(
            game_id=pd.factorize(player_games["game"])[0], is_bye=False
        )
        player_games = player_games.sort_values("game_id", kind="stable")
    return player_games.reset_index(drop=True)


def with_listed_divisions(player_games: pd.DataFrame, tournament: Tournament) -> pd.DataFrame:
    """If the games have no divisions, give each the one that the list has for its first player."""
    listed = {own.player: own.division for own in tournament.entrants if own.division}
    if not listed or not tournament.finds_divisions or (player_games["division"] != "").any():
        return player_games
    divisions = player_games["player"].map(listed).astype(TEXT).groupby(player_games["game_id"])
    return player_games.assign(division=divisions.transform("first").fillna(""))


def distinct_names(names: pd.Series, places: pd.DataFrame) -> pd.Series:
    """The games' names, with their places added where one name has several: `1 (round 2)`."""
    if places.empty:
        return names
    games = places.assign(name=names).drop_duplicates()
    is_shared = names.isin(games.loc[games.duplicated("name"), "name"]) & (names != "").astype(bool)
    if not is_shared.any():
        return names
    labels = pd.Series("", names.index[is_shared], TEXT)
    for column, cells in places[is_shared].items():
        label = f", {str(column).removeprefix('stated_')} " + cells
        labels += label.where(cells != "", "")
    return names.mask(is_shared, names + " (" + labels.str.removeprefix(", ") + ")")


def names_of_games(names: pd.Series, places: pd.DataFrame, players: pd.Series) -> pd.Series:
    """`distinct_names` for each move. An empty place is that of the game's other moves.

    Where a game's players have about one move in each round, its rounds are only its turns.
    """
    places = places.loc[:, places.ne("").any().astype(bool)]
    if places.empty:
        return names
    places = places.mask(places.eq("").astype(bool)).groupby(names).ffill()
    places = places.groupby(names).bfill().fillna("")
    for column in places.columns.intersection(["round", "stated_round"]):
        moves = players.groupby([names, places[column], players]).transform("size")
        in_round = players.groupby([names, places[column]]).transform("nunique")
        in_game = players.groupby(names).transform("nunique")
        keeps_its_players = in_game == in_round.groupby(names).transform("max")
        are_turns = keeps_its_players & (moves.groupby(names).transform("median") == 1)
        places[column] = places[column].mask(are_turns, "")
    return distinct_names(names, places)


def stated_rounds(player_games: pd.DataFrame) -> pd.arrays.IntegerArray:
    """The number in each player-game's `stated_round`. NA where there is none."""
    return round_numbers(player_games.get("stated_round", pa.nulls(len(player_games), pa.string())))


def decide_games(player_games: pd.DataFrame) -> pd.DataFrame:
    """Turn player-games that have every column into decided player-games, as the module describes.

    A `result` and `spread` that the source gave are kept.
    """
    has_name = (player_games["player"] != "").astype(bool)
    player_games = player_games.assign(named=has_name & ~player_games["is_bye"])
    player_games["refused"] |= ~has_name | (player_games["game"] == "").astype(bool)

    # `by_game.any(...).take(games)` is a quicker `groupby("game_id").transform("any")`.
    games = player_games["game_id"].to_numpy()
    by_game = Groups(games, games.max(initial=-1) + 1)
    player_games["spoilt"] = by_game.any(player_games["refused"]).take(games)
    player_games["players"] = by_game.where(has_name).size().take(games)
    has_ended = by_game.any(player_games["ended"]).take(games)
    player_games["complete"] = ~player_games["spoilt"] & has_ended & (player_games["players"] > 1)
    player_games["counts"] = player_games["complete"] & ~player_games.get("is_void", np.False_)
    player_games["played"] = player_games["counts"] & ~by_game.any(player_games["is_bye"]).take(
        games
    )
    if "forfeits" in player_games:
        at_the_board = by_game.where(~player_games["forfeits"]).size().take(games)
        player_games["played"] &= ~player_games["forfeits"] & (at_the_board > 1)

    player_games["margin"] = margins(summable(player_games["total"]), player_games["game_id"])
    if "result" not in player_games:
        player_games = player_games.assign(
            spread=player_games["margin"], result=results_of(player_games["margin"])
        )
    if player_games["recorded"].equals(player_games["total"]):
        return player_games.assign(recorded_result=player_games["result"], result_changed=False)
    player_games["recorded_result"] = results_of(
        margins(summable(player_games["recorded"]), player_games["game_id"])
    )
    differs = player_games["complete"] & (player_games["result"] != player_games["recorded_result"])
    player_games["result_changed"] = by_game.any(differs).take(games)
    return player_games


def games_table(player_games: pd.DataFrame, *, has_records: bool) -> pa.Table:
    """The table that --games writes, from decided player-games: one row for each game and person.

    `has_records` says whether the input had recorded totals. If not, their columns are null.
    """
    player_games = player_games[player_games["named"]]
    columns = to_table(player_games[["game", "player", "recorded", "total", "spread"]])
    counts = player_games["counts"].to_numpy()
    recorded = np.full(len(player_games), has_records)
    recorded_results = labels_for_codes(player_games["recorded_result"].to_numpy(), RESULTS)
    results = labels_for_codes(player_games["result"].to_numpy(), RESULTS)
    return pa.table(
        {
            "game": columns["game"],
            "player": columns["player"],
            "recorded_total": null_unless(columns["recorded"], recorded),
            "total": columns["total"],
            "recorded_result": null_unless(recorded_results, counts & recorded),
            "result": null_unless(results, counts),
            "spread": null_unless(columns["spread"], counts),
            "result_changed": to_arrow(player_games["result_changed"]),
            "complete": to_arrow(player_games["complete"]),
        }
    )


def without_repeats(player_games: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Deduplicate games of moves, and return the remaining player-games with a notice of the
    repeats.

    The player-games are decided, and have `fingerprint`, `plays` and perhaps `id`. Two games are
    the same if they share an id, or if the same players made the same moves. A finished copy is
    kept before an unfinished one.
    """
    players = pd.factorize(player_games["player"])[0]
    hashes = pd.util.hash_array(player_games["fingerprint"].to_numpy() + players).view(np.int64)
    by_game = player_games.assign(moves_hash=hashes).groupby("game_id")
    games = by_game.agg({"moves_hash": "sum", "plays": "sum", "complete": "first"})
    first_player_games = player_games.drop_duplicates("game_id").set_index("game_id")
    games[["game", "id"]] = first_player_games.reindex(columns=["game", "id"])
    games = games.sort_values("complete", ascending=False, kind="stable")

    has_id = games["id"].notna() & (games["id"] != "")
    same_id = _repeats(games[has_id], "id")
    games = games.drop(same_id.index)
    same_moves = _repeats(games[games["plays"] > 0], "moves_hash")
    games = games.drop(same_moves.index)

    pairs: list[tuple[str, str]] = []
    for repeats in (same_id, same_moves):
        pairs += zip(repeats["game"], repeats["first"], strict=True)
    if not pairs:
        return player_games, []
    return player_games[player_games["game_id"].isin(games.index)], [_repeats_notice(pairs)]


def _repeats(games: pd.DataFrame, key: str) -> pd.DataFrame:
    """The games whose `key` an earlier one has. Adds `first`, the `game` of the earliest."""
    alike = games[games.duplicated(key, keep=False)]
    alike = alike.assign(first=alike.groupby(key)["game"].transform("first"))
    return alike[alike.duplicated(key)]


def _repeats_notice(pairs: list[tuple[str, str]]) -> str:
    clauses = [f'"{repeat}" repeats "{first}"' for repeat, first in pairs[:_MOST_REPEATS_NAMED]]
    if len(pairs) > _MOST_REPEATS_NAMED:
        clauses.append(f"and {len(pairs) - _MOST_REPEATS_NAMED:,} more")
    return f"The same game counts once: {'; '.join(clauses)}."


def is_to_play(player_games: pd.DataFrame) -> pd.Series:
    """Mark the player-games that have no result yet, and no ruling."""
    return player_games.get("is_pending", False) & ~player_games["ruled"] & ~player_games["spoilt"]


def games_to_play(player_games: pd.DataFrame) -> int:
    """How many such pairings there are."""
    return player_games.loc[is_to_play(player_games), "game_id"].nunique()


def is_forfeit(player_games: pd.DataFrame) -> pd.Series:
    """Mark the decided player-games whose game counts, but went unplayed because a side gave it up.

    That side has `F` for a score, or is a bye that is written `Forfeit` or `No show`, or loses a
    bye.
    """
    is_absentee = player_games["is_bye"] & player_games["player"].str.contains(
        _ABSENTEE_FORMS
    ).astype(bool)
    beats_a_person = player_games["is_bye"] & (player_games["result"] == WIN)
    gives_up = is_absentee | beats_a_person | player_games.get("forfeits", False)
    return (
        player_games["counts"]
        & ~player_games["played"]
        & gives_up.groupby(player_games["game_id"]).transform("any")
    )
