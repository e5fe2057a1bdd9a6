"""A director's decisions, which stand whatever a game's record says."""

import numpy as np
import pandas as pd

from pipeline.errors import ScorepipeError
from pipeline.games.scrabble.director import Ruling, Tournament
from pipeline.games.scrabble.rules import LOSS, TIE, WIN
from pipeline.summary.model import Row
from pipeline.wording import listed


def _game_of(ruling: Ruling, games: pd.Series) -> int:
    """The id of the game with that name, or else with that file name in any folder."""
    fitting = games[games == ruling.game]
    if fitting.empty:
        paths = "/" + games.astype("str").str.replace("\\", "/")
        fitting = games[paths.str.endswith((f"/{ruling.game}", f"/{ruling.game}.gcg"))]
    if len(fitting) == 1:
        return fitting.index[0]
    if fitting.empty:
        raise ScorepipeError(
            f'{ruling.source}: there is no game "{ruling.game}". '
            f"The games have names such as {listed(games.head(2))}; --games PATH lists them."
        )
    raise ScorepipeError(f'{ruling.source}: "{ruling.game}" fits {len(fitting):,} games.')


def _decision(ruling: Ruling, winner: str, own: pd.DataFrame) -> pd.DataFrame:
    """The `result` and `spread` of one game's seats."""
    won = (own["player"] == winner).to_numpy(bool)
    if not won.any() and ruling.winner.lower() != "tie":
        raise ScorepipeError(
            f'{ruling.source}: "{ruling.winner}" is no player of "{ruling.game}". '
            f"The winner must be {listed([*own.loc[own['named'], 'player'], 'tie'])}."
        )
    if not won.any():
        if ruling.spread:
            raise ScorepipeError(f"{ruling.source}: a tie has no spread.")
        return own.assign(result=TIE, spread=0)
    spread = ruling.spread
    if spread is None:
        # The record's margin stands only where the record agrees.
        spread = max(int((own["spread"] * own["complete"])[won].iloc[0]), 0)
    return own.assign(result=np.where(won, WIN, LOSS), spread=np.where(won, spread, -spread))


def apply_rulings(seats: pd.DataFrame, tournament: Tournament) -> tuple[pd.DataFrame, list[Row]]:
    """Decided seats as the rulings leave them, and a row for each ruling."""
    if not tournament.rulings:
        return seats, []
    games = seats.drop_duplicates("game_id").set_index("game_id")["game"]
    seats, listing = seats.copy(), {}
    for ruling in tournament.rulings:
        game = _game_of(ruling, games)
        winner = tournament.player(ruling.winner)
        if game in listing:
            raise ScorepipeError(f'{ruling.source}: "{ruling.game}" already has a ruling.')
        own = _decision(ruling, winner, seats[seats["game_id"] == game])
        seats.loc[own.index, ["result", "spread"]] = own[["result", "spread"]]
        seats.loc[own.index, ["complete", "result_changed"]] = True, False
        listing[game] = {
            "game": games[game],
            "players": ", ".join(own.loc[own["named"], "player"]),
            "winner": winner if (own["result"] == WIN).any() else "tie",
            "spread": int(own["spread"].max()),
        }
    return seats, list(listing.values())
