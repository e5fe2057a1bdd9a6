"""The tile set of a game that declares none, from the scores that it records."""

from dataclasses import replace

import pandas as pd

from pipeline.games.scrabble.board.moves import PLAY, WITH_END_RACK
from pipeline.games.scrabble.board.replay import Replay
from pipeline.games.tiles.built_in import ENGLISH, TILE_SETS

# In a game of so many plays, another set would change more than one score.
_LONG_GAME = 12
# A set that is wrong this many times less often is the right one, and the rest are slips.
_TIMES_BETTER = 4


def _disagreements(replay: Replay, games: pd.Series) -> pd.Series:
    moves = replay.moves
    differs = (moves["score"] != moves["recorded_score"]).to_numpy(bool, na_value=False)
    differs = differs & replay.has_event(PLAY, *WITH_END_RACK) & ~moves["refused"].to_numpy()
    return pd.Series(differs).groupby(games.to_numpy()).sum()


def guess_tile_sets(moves: pd.DataFrame, replay: Replay) -> pd.Series:
    """By `game`, the name of a better set for those whose replay with English tiles goes wrong."""
    games = moves["game"]
    wrong = _disagreements(replay, games)
    plays = pd.Series(replay.has_event(PLAY)).groupby(games.to_numpy()).sum()
    suspects = wrong.index[(wrong > 1) | ((wrong == 1) & (plays < _LONG_GAME))]
    moves = moves[moves["may_guess"] & games.isin(suspects)]
    if moves.empty:
        return pd.Series(dtype=str)

    def disagreements_with(name: str) -> pd.Series:
        variant = replace(replay.variant, tile_set=TILE_SETS[name])
        return _disagreements(Replay(moves, variant, replay.options), moves["game"])

    others = pd.DataFrame(
        {name: disagreements_with(name) for name in TILE_SETS if not name.startswith(ENGLISH.name)}
    )
    fewest, wrong = others.min(axis=1), wrong[others.index]
    is_alone = others.eq(fewest, axis=0).sum(axis=1) == 1
    is_better = (fewest * _TIMES_BETTER <= wrong) & (is_alone | (wrong >= _TIMES_BETTER))
    return others.idxmin(axis=1)[is_better]
