"""The other settings that a game's recorded scores may fit.

A game that declares no tile set, and whose scores do not fit English tiles, is replayed with each
other built-in set. The one that disagrees with the fewest recorded scores is chosen, if it does far
better than English. The settings that need no replay are only offered, by `trial_of`.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Ints, Mask, run_starts, segment_sums
from pipeline.columns.frames import to_table
from pipeline.columns.groups import Groups
from pipeline.games.scrabble import option_names as options
from pipeline.games.scrabble.board.moves import PLAY, WITH_END_RACK
from pipeline.games.scrabble.board.notation import notation_of
from pipeline.games.scrabble.board.replay import Replay, is_challenge_bonus
from pipeline.games.scrabble.board.words import formed_words
from pipeline.games.scrabble.rules import score_plays
from pipeline.games.scrabble.settings import ScrabbleSettings
from pipeline.option_names import columns_from
from pipeline.tables.batch import Scored
from pipeline.tournament.other_settings import (
    MOST_ROWS_TRIED,
    OTHER_TILE_SETS,
    Setting,
    Trial,
    fits,
)

# In a game of so many plays, another set would change more than one score.
_LONG_GAME = 12
# A set that is wrong this many times less often is the right one, and the rest are mistakes.
_TIMES_BETTER = 4
_CHALLENGE_BONUSES = (10, 5)
_BINGO_BONUSES = (50, 35, 0)


def guess_tile_sets(moves: pd.DataFrame, replay: Replay) -> pd.Series:
    """Name a better tile set for each game that has one, in a Series indexed by `game`.

    `moves` is a frame of moves, as `moves.py` describes, and `replay` is its replay with English
    tiles. Only games with `may_guess` are considered.
    """
    # One item for each game.
    games = _games(replay)
    wrong = _disagreements(replay)
    plays = games.where(replay.has_event(PLAY)).size()
    is_suspect = (wrong > 1) | ((wrong == 1) & (plays < _LONG_GAME))
    is_suspect &= games.any(moves["may_guess"])
    if is_suspect.any():
        is_suspect &= fits(wrong, _fewest_disagreements(replay, is_suspect), _TIMES_BETTER)
    if not is_suspect.any():
        return pd.Series(dtype=str)

    # From here on, one item for each suspect game.
    moves, wrong = moves[is_suspect.take(games.codes)], wrong[is_suspect]
    counts = {}
    for name, tile_set in OTHER_TILE_SETS.items():
        variant = replace(replay.variant, tile_set=tile_set)
        counts[name] = _disagreements(Replay(moves, variant, replay.settings))
    wrong_by_set = pd.DataFrame(counts, index=moves["game"].unique())
    fewest = wrong_by_set.min(axis=1)
    has_one_best = wrong_by_set.eq(fewest, axis=0).sum(axis=1) == 1
    # Where sets tie, the first is taken only if English is wrong several times.
    is_better = fits(wrong, fewest, _TIMES_BETTER) & (has_one_best | (wrong >= _TIMES_BETTER))
    return wrong_by_set.idxmin(axis=1)[is_better]


def _games(replay: Replay) -> Groups:
    codes = replay.moves["game"].to_numpy()
    return Groups(codes, int(run_starts(codes).sum()))


def _disagreements(replay: Replay) -> Ints:
    """Count, for each game, the recorded scores that the replay does not give."""
    is_checked = replay.has_event(PLAY, *WITH_END_RACK) & ~replay.moves["refused"].to_numpy()
    return _games(replay).where(replay.score_differs() & is_checked).size()


def _fewest_disagreements(replay: Replay, suspects: Mask) -> Ints:
    """Give, for each game, a lower bound on its disagreements under any other tile set.

    It scores the words that English tiles formed with each set's values, which spares a game with
    two ordinary mistakes a replay for every set. `suspects` has an item for each game.
    """
    games = _games(replay)
    recorded = replay.moves["recorded_score"].to_numpy("int64", na_value=0)
    # Another set may refuse a play, which then agrees with a recorded 0.
    compared = suspects.take(games.codes) & replay.has_event(PLAY) & replay.good & (recorded != 0)
    rows = np.flatnonzero(compared)
    words = formed_words(replay.boards, compared)
    word_offsets = np.append(words.offsets[rows], len(words.moves))
    plays, bonus = words.plays, replay.settings.challenge_bonus
    blanks = np.flatnonzero(plays.values == 0)
    counts_by_set = []
    for tile_set in OTHER_TILE_SETS.values():
        values = notation_of(tile_set).values_of(plays.words.letters)
        values[blanks] = 0
        word_scores = score_plays(replace(plays, values=values), replay.variant)["score"]
        excess = recorded[rows] - segment_sums(word_scores.to_numpy(), word_offsets)
        if bonus:
            # Challenge bonuses may account for any multiple of their amount.
            excess %= bonus
        differing = rows[excess != 0]
        counts_by_set.append(np.bincount(games.codes[differing], minlength=games.count))
    return np.min(counts_by_set, axis=0)


def first_moves(scored: Scored) -> pa.Table | None:
    """A batch's first results, as `trial_of` reads them. None if no score is recorded."""
    if "recorded_score" not in scored.batch.columns:
        return None
    moves = scored.workings[scored.good].head(MOST_ROWS_TRIED)
    numbers = moves[["score", "score_delta", "total", "words_to_challenge", "bingo"]]
    return to_table(numbers.astype("Int64"))


def trial_of(settings: ScrabbleSettings, moves: pd.DataFrame) -> Trial:
    """The settings that change a move's score without changing the board."""
    moves = moves.astype("Int64")
    recorded = moves["score"] - moves["score_delta"]

    def scores_under(changes: Mapping[str, Any]) -> pd.Series:
        scores = moves[changes.get("column", "score")]
        bingo_bonus = changes.get("bingo_bonus", settings.bingo_bonus)
        scores = scores + moves["bingo"] * (bingo_bonus - settings.bingo_bonus)
        if amount := changes.get("challenge_bonus"):
            excess = (recorded - scores).to_numpy("int64", na_value=0)
            words = moves["words_to_challenge"].to_numpy("int64")
            scores = scores.mask(is_challenge_bonus(excess, words, amount), recorded)
        return scores

    as_totals = columns_from({"recorded_total": "HEADER", "recorded_score": ""})
    others = [Setting("reading the scores as running totals", as_totals, {"column": "total"}, True)]
    for bonus in (own for own in _BINGO_BONUSES if own != settings.bingo_bonus):
        option = options.BINGO_BONUS.set_to(bonus)
        others.append(Setting(f"{bonus} for seven tiles", option, {"bingo_bonus": bonus}))
    if settings.challenge_bonus is None:
        for bonus in _CHALLENGE_BONUSES:
            name, option = f"a challenge bonus of {bonus}", options.CHALLENGE_BONUS.set_to(bonus)
            others.append(Setting(name, option, {"challenge_bonus": bonus}, True))
    return Trial(recorded, others, scores_under)
