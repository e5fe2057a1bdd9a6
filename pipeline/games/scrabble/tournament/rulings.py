"""Applies the director's rulings, which decide a game whatever its sheet or record says.

Each ruling must fit exactly one game, or the run stops. Every frame here is of decided seats, as
`seats.py` describes.
"""

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.errors import ScorepipeError
from pipeline.games.scrabble import option_names as options
from pipeline.games.scrabble.rules import LOSS, TIE, WIN
from pipeline.games.scrabble.tournament.director import Ruling, Tournament, round_numbers
from pipeline.summary.model import Row
from pipeline.wording import listed

_SET_BY_RULING = ("result", "spread", "counts", "played", "ruled", "complete", "result_changed")


def _seats_of_game_named(seats: pd.DataFrame, name: str) -> pd.DataFrame:
    """The seats of the games with that name, or else with that file name in any folder."""
    is_named = seats["game"] == name
    if is_named.any():
        return seats[is_named]
    paths = "/" + seats["game"].astype("str").str.replace("\\", "/")
    return seats[paths.str.endswith((f"/{name}", f"/{name}.gcg"))]


def _fitting_seats(ruling: Ruling, seats: pd.DataFrame, tournament: Tournament) -> pd.DataFrame:
    """The seats of the games that fit every field that the ruling fills in."""
    fitting = _seats_of_game_named(seats, ruling.game) if ruling.game else seats
    for name in (ruling.player, ruling.opponent):
        if name:
            games = fitting.loc[fitting["player"] == tournament.player(name), "game_id"]
            fitting = fitting[fitting["game_id"].isin(games)]
    if ruling.tournament:
        fitting = fitting[fitting["tournament"] == ruling.tournament]
    if ruling.division:
        fitting = fitting[fitting["division"] == ruling.division]
    if ruling.round and "round" in seats:
        number = round_numbers(pa.array([ruling.round]))[0]
        is_same_number = (fitting["round_number"] == number).fillna(False)
        is_same_text = (fitting["round"] == ruling.round).astype(bool)
        fitting = fitting[is_same_number | is_same_text]
    return fitting


def _game_of(ruling: Ruling, seats: pd.DataFrame, tournament: Tournament) -> int:
    """The `game_id` of the one game that fits the ruling. None or several is an error."""
    fitting = _fitting_seats(ruling, seats, tournament)
    games = fitting["game_id"].unique()
    if len(games) == 1:
        return int(games[0])
    players = " and ".join(filter(None, (ruling.player, ruling.opponent)))
    game = f'"{ruling.game}"' if ruling.game else f"of {players}"
    if ruling.round:
        game += f" in round {ruling.round}"
    if len(games):
        raise ScorepipeError(
            f"{ruling.source}: there are {len(games):,} games {game}. "
            f"Name one in a column called game: {listed(fitting['game'].unique(), 3)}."
        )
    raise ScorepipeError(
        f"{ruling.source}: there is no game {game}. {options.GAMES.with_placeholder()} lists them."
    )


def _as_ruled(ruling: Ruling, winner: str, game: pd.DataFrame) -> pd.DataFrame:
    """One game's seats, with the _SET_BY_RULING columns as the ruling sets them."""
    ruled = game.assign(counts=True, ruled=True, complete=True, result_changed=False)
    won = (game["player"] == winner).to_numpy(bool)
    if won.any():
        spread = ruling.spread
        if spread is None:
            # The game's own spread stands only if the game is complete and has the same winner.
            winners_seat = game[won].iloc[0]
            spread = max(int(winners_seat["spread"]), 0) if winners_seat["complete"] else 0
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
        return ruled.assign(result=TIE, spread=0, counts=False, played=False)
    return ruled.assign(result=TIE, spread=0)


def apply_rulings(seats: pd.DataFrame, tournament: Tournament) -> tuple[pd.DataFrame, list[Row]]:
    """Return the seats as the rulings leave them, and a row on each ruling for the report.

    Adds `ruled`, which is true for the seats of a game that has a ruling.
    """
    seats = seats.assign(ruled=False)
    listing: dict[int, Row] = {}
    for ruling in tournament.rulings:
        game_id = _game_of(ruling, seats, tournament)
        winner = tournament.player(ruling.winner)
        game = _as_ruled(ruling, winner, seats[seats["game_id"] == game_id])
        name = game["game"].iloc[0]
        if game_id in listing:
            raise ScorepipeError(f'{ruling.source}: "{name}" already has a ruling.')
        for column in _SET_BY_RULING:
            seats.loc[game.index, column] = game[column]
        listing[game_id] = {
            "game": name,
            "players": ", ".join(game.loc[game["named"], "player"]),
            "winner": winner if (game["result"] == WIN).any() else ruling.winner.lower(),
            "spread": int(game["spread"].abs().max()),
        }
    return seats, list(listing.values())
