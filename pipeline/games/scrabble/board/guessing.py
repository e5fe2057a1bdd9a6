"""Which tile set a game was played with, where it does not say and English does not fit."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pipeline.columns.aggregates import Groups
from pipeline.columns.arrays import Ints, Mask, run_starts, segment_sums
from pipeline.games.scrabble.board.moves import PLAY, WITH_END_RACK
from pipeline.games.scrabble.board.notation import notation_of
from pipeline.games.scrabble.board.replay import Replay
from pipeline.games.scrabble.board.words import formed_words
from pipeline.games.scrabble.rules import score_plays
from pipeline.games.tiles.built_in import ENGLISH, TILE_SETS

# In a game of so many plays, another set would change more than one score.
_LONG_GAME = 12
# A set that is wrong this many times less often is the right one, and the rest are slips.
_TIMES_BETTER = 4
_OTHER_SETS = {name: own for name, own in TILE_SETS.items() if not name.startswith(ENGLISH.name)}


def guess_tile_sets(moves: pd.DataFrame, replay: Replay) -> pd.Series:
    """By `game`, the name of a better set for those whose replay with English tiles goes wrong."""
    games = _games(replay)
    wrong = _disagreements(replay)
    plays = games.where(replay.has_event(PLAY)).size()
    is_suspect = (wrong > 1) | ((wrong == 1) & (plays < _LONG_GAME))
    is_suspect &= games.any(moves["may_guess"])
    if is_suspect.any():
        is_suspect &= _fewest_disagreements(replay, is_suspect) * _TIMES_BETTER <= wrong
    if not is_suspect.any():
        return pd.Series(dtype=str)

    moves, wrong = moves[is_suspect.take(games.codes)], wrong[is_suspect]
    counts = {
        name: _disagreements(Replay(moves, replace(replay.variant, tile_set=own), replay.settings))
        for name, own in _OTHER_SETS.items()
    }
    others = pd.DataFrame(counts, moves["game"].unique())
    fewest = others.min(axis=1)
    is_alone = others.eq(fewest, axis=0).sum(axis=1) == 1
    is_better = (fewest * _TIMES_BETTER <= wrong) & (is_alone | (wrong >= _TIMES_BETTER))
    return others.idxmin(axis=1)[is_better]


def _games(replay: Replay) -> Groups:
    codes = replay.moves["game"].to_numpy()
    return Groups(codes, int(run_starts(codes).sum()))


def _disagreements(replay: Replay) -> Ints:
    """How many of each game's recorded scores the replay does not give."""
    moves = replay.moves
    differs = (moves["score"] != moves["recorded_score"]).to_numpy(bool, na_value=False)
    is_checked = replay.has_event(PLAY, *WITH_END_RACK) & ~moves["refused"].to_numpy()
    return _games(replay).where(differs & is_checked).size()


def _fewest_disagreements(replay: Replay, suspects: Mask) -> Ints:
    """A lower bound for each game, over all other sets.

    It scores the words that English tiles formed with each set's values, which spares a game with
    two ordinary slips a replay for every set.
    """
    games = _games(replay)
    recorded = replay.moves["recorded_score"].to_numpy("int64", na_value=0)
    # Another set may refuse a play, which then agrees with a recorded 0.
    telling = suspects.take(games.codes) & replay.has_event(PLAY) & replay.good & (recorded != 0)
    words = formed_words(replay.boards, telling)
    plays, bonus = words.plays, replay.settings.challenge_bonus
    rows = np.flatnonzero(telling)
    offsets = np.append(words.offsets[rows], len(words.moves))
    counts = []
    for tile_set in _OTHER_SETS.values():
        values = notation_of(tile_set).values_of(plays.words.letters) * (plays.values > 0)
        word_scores = score_plays(replace(plays, values=values), replay.variant)["score"]
        excess = recorded[rows] - segment_sums(word_scores.to_numpy(), offsets)
        differs = (excess % bonus if bonus else excess) != 0
        counts.append(np.bincount(games.codes[rows[differs]], minlength=games.count))
    return np.min(counts, axis=0)
