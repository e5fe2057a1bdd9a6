"""Applies the director's rulings, which decide a game whatever its sheet or record says.

Each ruling must fit exactly one game, or the run stops. That game may have several versions, as
when a correction is sent in after the first entry. The ruling then chooses one, and voids the
others. Every frame here is of decided player-games, as `player_games.py` describes.
"""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.errors import ScorepipeError
from pipeline.games.scrabble import option_names as options
from pipeline.games.scrabble.rules import LOSS, TIE, WIN
from pipeline.report.model import Row
from pipeline.tournament.director import Ruling, Tournament, round_numbers
from pipeline.tournament.nights import spellings_of
from pipeline.wording import listed

_SET_BY_RULING = ("result", "spread", "counts", "played", "ruled", "complete", "result_changed")
_VOID = {"result": TIE, "spread": 0, "counts": False, "played": False}
_SETTLED = {"ruled": True, "complete": True, "result_changed": False}


def _player_games_of_game_named(player_games: pd.DataFrame, name: str) -> pd.DataFrame:
    """The player-games of the games with that name, or else with that file name in any folder."""
    is_named = player_games["game"] == name
    if is_named.any():
        return player_games[is_named]
    paths = "/" + player_games["game"].astype("str").str.replace("\\", "/")
    return player_games[paths.str.endswith((f"/{name}", f"/{name}.gcg"))]


def _games_of_player(player_games: pd.DataFrame, player: str) -> pd.DataFrame:
    return player_games[
        player_games["game_id"].isin(player_games.loc[player_games["player"] == player, "game_id"])
    ]


def _fitting_player_games(
    ruling: Ruling, player_games: pd.DataFrame, tournament: Tournament
) -> pd.DataFrame:
    """The player-games of the games that fit every field that the ruling fills in."""
    fitting = (
        _player_games_of_game_named(player_games, ruling.game) if ruling.game else player_games
    )
    for name in (ruling.player, ruling.opponent):
        if name:
            fitting = _games_of_player(fitting, tournament.player(name))
    if ruling.tournament:
        fitting = fitting[fitting["tournament"] == ruling.tournament]
    if ruling.division:
        fitting = fitting[fitting["division"] == ruling.division]
    if ruling.date and "date" in player_games and player_games["event"].any():
        dates = spellings_of(
            ruling.date, player_games.loc[player_games["date"] != "", "date"].unique().tolist()
        )
        fitting = fitting[
            fitting["event"].isin(player_games.loc[player_games["date"].isin(dates), "event"])
        ]
    if ruling.round and "round" in player_games:
        number = round_numbers(pa.array([ruling.round]))[0]
        is_same_number = (fitting["round_number"] == number).fillna(False)
        is_same_text = (fitting["round"] == ruling.round).astype(bool)
        fitting = fitting[is_same_number | is_same_text]
    return fitting


def _are_versions_of_one_game(player_games: pd.DataFrame) -> bool:
    """Whether the games are of the same players in one round, where they can have met only once."""
    rounds = player_games[["event", "division", "round_number"]].drop_duplicates()
    fields = player_games.groupby("game_id")["player"].agg(lambda names: repr(sorted(names)))
    if len(rounds) > 1 or fields.nunique() > 1:
        return False
    are_conflicting = (
        "is_conflicting" in player_games
        and player_games["is_conflicting"].all()
        and player_games["round"].nunique() == 1
    )
    return bool(rounds["round_number"].notna().all() or are_conflicting)


def _refuse_line_without_players(
    ruling: Ruling, game: pd.DataFrame, tournament: Tournament
) -> None:
    """A name such as `sheet.csv:9` passes to another game when a row is inserted."""
    named = [tournament.player(name) for name in (ruling.player, ruling.opponent, ruling.winner)]
    players = game.loc[game["named"], "player"]
    if re.search(r"[^\d:].*:\d+$", ruling.game) and not players.isin(named).all():
        raise ScorepipeError(
            f'{ruling.source}: "{ruling.game}" is a line, and lines move when a row is inserted. '
            "Name the game's players too, in columns called player and opponent."
        )


def _versions(ruling: Ruling, player_games: pd.DataFrame, tournament: Tournament) -> pd.DataFrame:
    """The player-games of the one game that fits the ruling, in each version, or an error."""
    fitting = _fitting_player_games(ruling, player_games, tournament)
    count = fitting["game_id"].nunique()
    if count == 1 or (count > 1 and _are_versions_of_one_game(fitting)):
        _refuse_line_without_players(ruling, fitting, tournament)
        return fitting
    players = " and ".join(filter(None, (ruling.player, ruling.opponent)))
    game = f' "{ruling.game}"' if ruling.game else ""
    if players:
        game += f" of {players}"
    if ruling.round:
        game += f" in round {ruling.round}"
    if ruling.date:
        game += f" on {ruling.date}"
    if not count:
        raise ScorepipeError(
            f"{ruling.source}: there is no game{game}. "
            f"{options.GAMES.with_placeholder()} lists them."
        )
    column, names = "game", fitting["game"].unique()
    if "date" in fitting and fitting["event"].nunique() > 1 and fitting["date"].nunique() > 1:
        column, names = "date", fitting["date"].unique()
    raise ScorepipeError(
        f"{ruling.source}: there are {count:,} games{game}. "
        f"Name one in a column called {column}: {listed(names, 3)}."
    )


def _chosen_version(ruling: Ruling, winner: str, versions: pd.DataFrame) -> pd.DataFrame:
    """The player-games of the version whose scores give the ruling's winner and spread.

    Those scores count as points. If no one version fits, the last is taken, without its scores.
    """
    if winner.lower() == "tie":
        agreeing = versions[versions["margin"] == 0]
    else:
        agreeing = versions[(versions["player"] == winner) & (versions["margin"] > 0)]
    if ruling.spread is not None:
        agreeing = agreeing[agreeing["margin"] == ruling.spread]
    elif agreeing["margin"].nunique() > 1:
        spreads = " or ".join(map(str, agreeing["margin"]))
        raise ScorepipeError(
            f"{ruling.source}: the sheet has this game more than once, won by {spreads}. "
            "Give the right one in a column called spread."
        )
    if agreeing["game_id"].nunique() != 1:
        last = versions[versions["game_id"] == versions["game_id"].iloc[-1]]
        return last.assign(played=False, complete=False)
    game = versions[versions["game_id"] == agreeing["game_id"].iloc[0]]
    if not game["is_conflicting"].all():
        return game
    was_played = not (game["is_bye"] | game["forfeits"]).any()
    return game.assign(complete=True, played=was_played, spread=game["margin"])


def _other_conflicts(game: pd.DataFrame, player_games: pd.DataFrame) -> pd.DataFrame:
    """The player-games that conflict with this game's, and have no ruling."""
    first = game.iloc[0]
    is_in_round = (player_games["event"] == first["event"]) & (
        player_games["round"] == first["round"]
    )
    conflicts = player_games[player_games["is_conflicting"] & is_in_round & ~player_games["ruled"]]
    for player in game["player"]:
        conflicts = _games_of_player(conflicts, player)
    return conflicts.drop(game.index, errors="ignore")


def _as_ruled(ruling: Ruling, winner: str, game: pd.DataFrame) -> pd.DataFrame:
    """One game's player-games, with the _SET_BY_RULING columns as the ruling sets them."""
    # A player who is typed into one game twice still gets one result.
    ruled = game.assign(counts=~game["player"].duplicated(), **_SETTLED)
    won = (game["player"] == winner).to_numpy(bool)
    if won.any():
        spread = ruling.spread
        if spread is None:
            # The game's own spread stands only if the game is complete and has the same winner.
            of_winner = game[won].iloc[0]
            spread = max(int(of_winner["spread"]), 0) if of_winner["complete"] else 0
        return ruled.assign(result=np.where(won, WIN, LOSS), spread=np.where(won, spread, -spread))
    outcome = ruling.winner.lower()
    if outcome == "neither":
        return ruled.assign(result=LOSS, spread=-(ruling.spread or 0), played=False)
    if outcome not in ("tie", "void"):
        choices = [*game.loc[game["named"], "player"], "tie", "void", "neither"]
        raise ScorepipeError(
            f'{ruling.source}: "{ruling.winner}" is no player of "{game["game"].iloc[0]}". '
            f"The winner must be {listed(choices)}."
        )
    if ruling.spread:
        raise ScorepipeError(f"{ruling.source}: a {outcome} has no spread.")
    if outcome == "void":
        return ruled.assign(**_VOID)
    return ruled.assign(result=TIE, spread=0)


def apply_rulings(
    player_games: pd.DataFrame, tournament: Tournament
) -> tuple[pd.DataFrame, list[Row]]:
    """Return the player-games as the rulings leave them, and a row on each ruling for the report.

    Adds `ruled`, which is true for the player-games of a game that has a ruling.
    """
    as_typed = player_games.assign(ruled=False)
    player_games = as_typed.copy() if tournament.rulings else as_typed
    listing: dict[int, Row] = {}
    for ruling in tournament.rulings:
        winner = tournament.player(ruling.winner)
        game = versions = _versions(ruling, as_typed, tournament)
        is_conflicting = "is_conflicting" in versions and versions["is_conflicting"].all()
        if is_conflicting or versions["game_id"].nunique() > 1:
            game = _chosen_version(ruling, winner, versions)
        game = _as_ruled(ruling, winner, game)
        game_id, name = game["game_id"].iloc[0], game["game"].iloc[0]
        if versions["game_id"].isin(listing).any():
            raise ScorepipeError(f'{ruling.source}: "{name}" already has a ruling.')

        outdated = versions.index.difference(game.index)
        if is_conflicting and game["counts"].any():
            outdated = outdated.union(_other_conflicts(game, player_games).index)
        for column, value in (_VOID | _SETTLED).items():
            player_games.loc[outdated, column] = value
        for column in _SET_BY_RULING:
            player_games.loc[game.index, column] = game[column]
        listing[game_id] = {
            "game": name,
            "players": ", ".join(game.loc[game["named"], "player"]),
            "winner": winner if (game["result"] == WIN).any() else ruling.winner.lower(),
            "spread": int(game["spread"].abs().max()),
        }
    return player_games, list(listing.values())
