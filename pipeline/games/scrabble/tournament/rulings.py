"""A director's decisions, which stand whatever a game's record says."""

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.errors import ScorepipeError
from pipeline.games.scrabble import option_names as options
from pipeline.games.scrabble.rules import LOSS, TIE, WIN
from pipeline.games.scrabble.tournament.director import Ruling, Tournament, round_numbers
from pipeline.summary.model import Row
from pipeline.wording import listed


def _named(seats: pd.DataFrame, name: str) -> pd.DataFrame:
    """The seats of the games with that name, or else with that file name in any folder."""
    if (is_named := seats["game"] == name).any():
        return seats[is_named]
    paths = "/" + seats["game"].astype("str").str.replace("\\", "/")
    return seats[paths.str.endswith((f"/{name}", f"/{name}.gcg"))]


def _game_of(ruling: Ruling, seats: pd.DataFrame, tournament: Tournament) -> int:
    """The id of the one game that fits all that the ruling says."""
    fitting = _named(seats, ruling.game) if ruling.game else seats
    for name in filter(None, (ruling.player, ruling.opponent)):
        games = fitting.loc[fitting["player"] == tournament.player(name), "game_id"]
        fitting = fitting[fitting["game_id"].isin(games)]
    for column in ("tournament", "division"):
        if name := getattr(ruling, column):
            fitting = fitting[fitting[column] == name]
    if ruling.round and "round" in seats:
        number = round_numbers(pa.array([ruling.round]))[0]
        is_same_number = (fitting["round_number"] == number).fillna(False)
        fitting = fitting[is_same_number | (fitting["round"] == ruling.round).astype(bool)]
    games = fitting["game_id"].unique()
    if len(games) == 1:
        return int(games[0])
    players = " and ".join(filter(None, (ruling.player, ruling.opponent)))
    game = f'"{ruling.game}"' if ruling.game else f"of {players}"
    game += f" in round {ruling.round}" if ruling.round else ""
    if len(games):
        raise ScorepipeError(
            f"{ruling.source}: there are {len(games):,} games {game}. "
            f"Name one in a column called game: {listed(fitting['game'].unique(), 3)}."
        )
    raise ScorepipeError(
        f"{ruling.source}: there is no game {game}. {options.GAMES.with_placeholder()} lists them."
    )


def _decision(ruling: Ruling, winner: str, own: pd.DataFrame) -> pd.DataFrame:
    """One game's seats, with the `result` and `spread` that the ruling gives them."""
    own = own.assign(counts=True, ruled=True)
    won = (own["player"] == winner).to_numpy(bool)
    if won.any():
        spread = ruling.spread
        if spread is None:
            # The record's margin stands only where the record agrees.
            spread = max(int((own["spread"] * own["complete"])[won].iloc[0]), 0)
        return own.assign(result=np.where(won, WIN, LOSS), spread=np.where(won, spread, -spread))
    outcome = ruling.winner.lower()
    if outcome == "neither":
        return own.assign(result=LOSS, spread=-(ruling.spread or 0), played=False)
    if outcome not in ("tie", "void"):
        choices = [*own.loc[own["named"], "player"], "tie", "void", "neither"]
        raise ScorepipeError(
            f'{ruling.source}: "{ruling.winner}" is no player of "{own["game"].iloc[0]}". '
            f"The winner must be {listed(choices)}."
        )
    if ruling.spread:
        raise ScorepipeError(f"{ruling.source}: a {outcome} has no spread.")
    counts = outcome == "tie"
    return own.assign(result=TIE, spread=0, counts=counts, played=own["played"] & counts)


def apply_rulings(seats: pd.DataFrame, tournament: Tournament) -> tuple[pd.DataFrame, list[Row]]:
    """Decided seats as the rulings leave them, each marked if it is `ruled`; and the rulings."""
    seats, listing = seats.assign(ruled=False), dict[int, Row]()
    for ruling in tournament.rulings:
        game = _game_of(ruling, seats, tournament)
        winner = tournament.player(ruling.winner)
        own = _decision(ruling, winner, seats[seats["game_id"] == game])
        name = own["game"].iloc[0]
        if game in listing:
            raise ScorepipeError(f'{ruling.source}: "{name}" already has a ruling.')
        own = own.assign(complete=True, result_changed=False)
        for column in (
            "result",
            "spread",
            "counts",
            "played",
            "ruled",
            "complete",
            "result_changed",
        ):
            seats.loc[own.index, column] = own[column]
        listing[game] = {
            "game": name,
            "players": ", ".join(own.loc[own["named"], "player"]),
            "winner": winner if (own["result"] == WIN).any() else ruling.winner.lower(),
            "spread": int(own["spread"].abs().max()),
        }
    return seats, list(listing.values())
