"""Scores each move of many games, or refuses it and says why.

`Replay` takes a frame of moves, as `moves.py` describes. Its own copy, `replay.moves`, has rows and
games numbered from 0, and gains these columns:

    all_lowercase  Whether the game has no capital, so that lower case is not taken for blanks
    turn_of        For a withdrawal, the row of the play that it takes back; else the row itself
    stays          False for a play that is withdrawn
    doubled        Whether an end rack counts twice in this game
    score          The move's score; 0 for a refused move
    bonus          The part of a move's score that is a challenge bonus

The checks in `audit.py` add more columns, which are listed there.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import (
    Ints,
    Mask,
    expand_runs,
    mask_from_indices,
    offsets_of,
    run_starts,
    segment_sums,
    to_arrow,
)
from pipeline.columns.checks import Checks
from pipeline.columns.text import as_text, join_texts
from pipeline.games.scrabble.board.moves import (
    CHALLENGE_BONUS,
    END_RACK,
    EVENTS,
    NOBODY,
    PASS,
    PLAY,
    RACK_PENALTY,
    TIME_PENALTY,
    WITH_END_RACK,
    WITHDRAWN,
)
from pipeline.games.scrabble.board.notation import BARE_BLANK, EMPTY, FOREIGN, notation_of
from pipeline.games.scrabble.board.placement import Boards
from pipeline.games.scrabble.board.words import formed_words
from pipeline.games.scrabble.plays.premiums import blank_squares
from pipeline.games.scrabble.rules import RACK_SIZE, Variant, score_plays
from pipeline.games.scrabble.settings import ScrabbleSettings
from pipeline.option_names import TILE_SET


def is_challenge_bonus(excess: Ints, words: Ints, amount: int) -> Mask:
    """Whether a score is recorded too high by that amount, for one or more of so many words."""
    bonuses, remainder = np.divmod(excess, amount)
    return (bonuses > 0) & (bonuses <= words) & (remainder == 0)


class Replay:
    """The scored moves of many games that share a board layout and a tile set.

    Attributes:
        moves: The frame of moves, with the columns above.
        tiles: Its column `tiles`, encoded.
        checks: Each move's error, if it has one.
        boards: The boards, with every play laid.
        words: The words that the legal plays form.
        word_scores: For each of those words, its score. A main word's includes any bingo.
    """

    def __init__(self, moves: pd.DataFrame, variant: Variant, settings: ScrabbleSettings) -> None:
        self.variant = variant
        self.settings = settings
        self.moves = moves.reset_index(drop=True)
        self.moves["game"] = np.cumsum(run_starts(self.moves["game"].to_numpy())) - 1
        self.notation = notation_of(variant.tile_set)
        self.tiles = self.notation.read(to_arrow(self.moves["tiles"]))
        self.checks = Checks(len(moves))
        self.checks.refused |= self.moves["refused"].to_numpy()

        self._read_lowercase_games_as_capitals()
        if "blanks" in self.moves:
            self._mark_listed_blanks()
        self._match_withdrawals()
        self.boards, has_foreign_tile = self._lay_tiles()
        why = "the play that is withdrawn could not be scored"
        self.checks.refuse(self.checks.refused[self.moves["turn_of"]], "board_unknown", None, why)
        self.words = formed_words(self.boards, self.has_event(PLAY) & self.good)
        self.word_scores = score_plays(self.words.plays, variant)["score"].to_numpy()
        self._score_moves()
        self._add_challenge_bonuses()
        self._refuse_foreign_scores(has_foreign_tile)

    @property
    def good(self) -> Mask:
        """The moves that are not refused."""
        return ~self.checks.refused

    def has_event(self, *events: int) -> Mask:
        """Test which moves are any of these events."""
        # One item for each event code, MALFORMED included.
        is_wanted = mask_from_indices(np.array(events), len(EVENTS) + 1)
        return is_wanted.take(self.moves["event"].to_numpy())

    def in_game_with(self, rows: Mask) -> Mask:
        """Widen a mask of moves to every move of their games."""
        games = self.moves["game"].to_numpy()
        return mask_from_indices(games[rows], len(games)).take(games)

    def _read_lowercase_games_as_capitals(self) -> None:
        """Turn blanks into ordinary tiles in games that have no capital. Adds `all_lowercase`."""
        tiles, size = self.tiles, len(self.moves)
        # One item for each tile.
        is_letter = tiles.codes > BARE_BLANK
        is_lower = is_letter & (tiles.codes & 1 == 1)
        is_capital = is_letter & ~is_lower
        # One item for each move.
        has_capital = self.in_game_with(mask_from_indices(tiles.owners[is_capital], size))
        has_lower = self.in_game_with(mask_from_indices(tiles.owners[is_lower], size))
        self.moves["all_lowercase"] = has_lower & ~has_capital
        if self.moves["all_lowercase"].any():
            is_ordinary = is_lower & ~has_capital.take(tiles.owners)
            tiles.codes[is_ordinary] -= 1
            tiles.codes[is_ordinary & (tiles.codes >= self.notation.first_tileless)] = FOREIGN

    def _mark_listed_blanks(self) -> None:
        """Turn into blanks the letters at the positions that the column `blanks` lists."""
        tiles = self.tiles
        # A position counts letters and dots, but not brackets.
        takes_square = tiles.codes >= EMPTY
        starts = offsets_of(takes_square).take(tiles.offsets)
        listed = self.moves["blanks"].where(self.has_event(PLAY))
        blanks = blank_squares(listed, np.diff(starts), self.checks, self.settings.position_base)
        places = np.flatnonzero(takes_square)[starts[blanks.rows] + blanks.positions]
        is_letter = tiles.codes[places] > BARE_BLANK
        tiles.codes[places[is_letter]] |= 1

    def _match_withdrawals(self) -> None:
        """Pair each `--` with the play that it takes back. Adds `turn_of` and `stays`.

        A `--` may turn out to be a pass. One that is neither is refused.
        """
        moves, rows = self.moves, self.moves.index.to_series()
        changes_board = self.has_event(PLAY, WITHDRAWN) | moves["may_be_play"]
        # For each move, the last earlier row that changed a board, or -1.
        last_change = rows.where(changes_board, -1).cummax().shift(fill_value=-1)

        # From here on, one item for each `--`.
        dashes = moves.loc[self.has_event(WITHDRAWN), ["game", "player_game"]]
        last_change = last_change[dashes.index]
        before = moves[["game", "player_game", "event"]].take(last_change).set_axis(dashes.index)
        may_be_same_player = (
            (before["player_game"] == dashes["player_game"])
            | (before["player_game"] == NOBODY)
            | (dashes["player_game"] == NOBODY)
        )
        follows_play = (
            (last_change >= 0)
            & (before["game"] == dashes["game"])
            & (before["event"] != WITHDRAWN)
            & may_be_same_player
        )
        is_pass = self._are_passes(dashes.index, follows_play, last_change)
        moves.loc[dashes.index[is_pass], "event"] = PASS

        stray = dashes.index[~is_pass & ~follows_play]
        why = "there is nothing to withdraw; the last play on the board must be this player's"
        self.checks.refuse(mask_from_indices(stray, len(moves)), "malformed_event", None, why)

        withdrawn_plays = last_change[~is_pass & follows_play]
        moves["turn_of"] = rows
        moves.loc[withdrawn_plays.index, "turn_of"] = withdrawn_plays
        moves["stays"] = ~mask_from_indices(withdrawn_plays, len(moves))

    def _are_passes(self, rows: pd.Index, follows_play: pd.Series, play_rows: pd.Series) -> Mask:
        """Decide which of these `--` rows are passes, as some programs write them.

        A pass scores nothing, and either keeps the total or has no play to withdraw. For each row,
        `follows_play` says whether it has such a play, however far back, and `play_rows` where that
        is. A table of moves has the column `lone_dashes_pass`, and a game record has not: in a
        table, a `--` with nothing to withdraw is a pass whatever its score.
        """
        moves = self.moves
        if rows.empty:
            return np.zeros(0, bool)
        total_change = self.recorded_total_changes()[rows]
        scoreless = moves["recorded_score"][rows].fillna(0) == 0
        # Straight after a play of 0 points, or with no totals, the numbers cannot tell. Then a
        # `--` on the very next row is taken for a withdrawal.
        is_next_row = follows_play & (play_rows == rows - 1)
        play_scores = moves["recorded_score"].take(play_rows)
        play_scored_zero = (play_scores == 0).to_numpy(bool, na_value=False)
        withdraws_zero = is_next_row & play_scored_zero
        seems_to_keep_total = (total_change == 0).fillna(~is_next_row)
        is_pass = scoreless & ((seems_to_keep_total & ~withdraws_zero) | ~follows_play)
        if "lone_dashes_pass" in moves:
            is_pass |= ~follows_play
        return is_pass.to_numpy(bool)

    def recorded_total_changes(self) -> pd.Series:
        """Give each move's `recorded_total` minus its player's previous one, or null."""
        totals = self.moves["recorded_total"]
        return totals - totals.groupby(self.moves["player_game"]).shift(fill_value=0)

    def _lay_tiles(self) -> tuple[Boards, Mask]:
        """Lay the plays, and refuse those that cannot be laid or that follow such a play.

        Returns the boards, and which moves have a letter that is not in the tile set.
        """
        moves = self.moves
        plays = self.has_event(PLAY)
        stays = moves["stays"].to_numpy()
        # These errors are held apart at first, because `board_unknown` takes precedence.
        placing = Checks(len(moves))
        has_foreign = mask_from_indices(self.tiles.owners[self.tiles.codes == FOREIGN], len(moves))
        has_foreign &= self.has_event(PLAY, *WITH_END_RACK)
        why = (
            f'" holds a letter that is not among the {self.variant.tile_set.name} tiles; '
            f"name the right set with {TILE_SET}"
        )
        placing.refuse(has_foreign, "unknown_tile", "word", '"', moves["tiles"], why)
        boards = Boards(moves, self.tiles, plays & ~has_foreign, stays, self.variant, placing)

        # Past the first play that could not be placed, a fault of placement proves nothing.
        spoils_board = ((placing.refused & plays) | moves["may_be_play"]) & stays
        # Comparing with the row's own flag leaves the row itself out of the running count.
        is_spoilt = spoils_board.groupby(moves["game"]).cumsum() > spoils_board
        unknown = plays & is_spoilt.to_numpy()
        spoiling_lines = moves["line"].astype("Int64").where(spoils_board)
        first_line = spoiling_lines.groupby(moves["game"]).transform("first")
        message = ("the board is unknown after line ", first_line, "; fix that line first")
        self.checks.refuse(unknown, "board_unknown", None, *message)
        self.checks.include(placing)
        return boards, has_foreign & ~unknown

    def _score_moves(self) -> None:
        """Add `doubled` and `score`. Every array here but `face_values` has an item per move."""
        moves = self.moves
        on_board = segment_sums(self.word_scores, self.words.offsets)
        face_values = self.notation.face_values.take(self.tiles.codes >> 1, mode="clip")
        on_rack = segment_sums(face_values, self.tiles.offsets)
        # Going out earns twice the tiles left, or once where their holder loses the same.
        moves["doubled"] = ~self.in_game_with(self.has_event(RACK_PENALTY))
        scores_by_events = {
            (PLAY,): on_board,
            (WITHDRAWN,): -on_board[moves["turn_of"]],
            (END_RACK,): np.where(moves["doubled"], 2 * on_rack, on_rack),
            (RACK_PENALTY,): -on_rack,
            (CHALLENGE_BONUS, TIME_PENALTY): moves["recorded_score"].to_numpy("int64", na_value=0),
        }
        conditions = [self.has_event(*events) for events in scores_by_events]
        scores = np.select(conditions, list(scores_by_events.values()), default=0)
        scores[self.checks.refused] = 0
        moves["score"] = scores

    def earned_bonus(self, amount: int) -> Mask:
        """Find the moves whose recorded score could include a challenge bonus of this amount."""
        excess = (self.moves["recorded_score"] - self.moves["score"]).to_numpy("int64", na_value=0)
        return is_challenge_bonus(excess, self.words_to_challenge(), amount)

    def words_to_challenge(self) -> Ints:
        """For how many words each move may have been given a challenge bonus.

        A play that stays has its own. The bonus for the last play may be on the end rack's line.
        """
        counts = np.diff(self.words.offsets) * self.moves["stays"].to_numpy()
        is_end_rack = self.has_event(END_RACK) & self.good
        return np.where(is_end_rack, np.maximum(np.roll(counts, 1), 1), counts)

    def _add_challenge_bonuses(self) -> None:
        moves = self.moves
        moves["bonus"] = 0
        if self.settings.challenge_bonus:
            earned = self.earned_bonus(self.settings.challenge_bonus)
            excess = moves["recorded_score"] - moves["score"]
            moves["bonus"] = excess.where(earned, 0).astype("int64")
            moves["score"] += moves["bonus"]

    def score_differs(self) -> Mask:
        """Test which moves have a recorded score that is not ours."""
        differs = self.moves["score"] != self.moves["recorded_score"]
        return differs.to_numpy(bool, na_value=False)

    def _refuse_foreign_scores(self, has_foreign_tile: Mask) -> None:
        """Refuse the scores that differ in a game with a letter that is not in the tile set.

        There, the wrong tile set is a likelier cause than a player's mistake.
        """
        why = (
            "the score differs, but this game has letters from another tile set; "
            f"name it with {TILE_SET}"
        )
        failing = self.in_game_with(has_foreign_tile) & self.score_differs()
        self.checks.refuse(failing, "unknown_tile", "word", why)
        self.moves["score"] = np.where(self.good, self.moves["score"], 0)

    def workings(self, rows: Ints) -> pa.Array:
        """Write out how these moves come to their scores, as in `QUIZ 44 + QI 11 = 55`."""
        moves = self.moves.take(rows)
        score, tiles = as_text(moves["score"]), to_arrow(moves["tiles"])
        event = moves["event"].to_numpy()
        names = pa.array([name.replace("_", " ") for name in EVENTS]).take(event)
        rack_value = (moves["score"] - moves["bonus"]) // 2
        bonus = join_texts(" + challenge ", as_text(moves["bonus"]))
        bonus = pc.if_else(moves["bonus"].to_numpy() > 0, bonus, "")
        withdrawn_line = as_text(self.moves["line"].take(moves["turn_of"]))
        leftover = join_texts("leftover tiles ", tiles)
        # A move takes the first form that applies to it, or else its event's name and its score.
        forms = [
            (event == PLAY, self._play_workings(rows, score)),
            (
                (event == END_RACK) & moves["doubled"].to_numpy(),
                join_texts(leftover, ": 2 x ", as_text(rack_value), bonus, " = ", score),
            ),
            (np.isin(event, WITH_END_RACK), join_texts(leftover, ": ", score)),
            (
                event == WITHDRAWN,
                join_texts("play on line ", withdrawn_line, " withdrawn: ", score),
            ),
        ]
        working = join_texts(names, " ", score)
        for applies, form in reversed(forms):
            working = pc.if_else(applies, form, working)
        return working

    def _play_workings(self, rows: Ints, scores: pa.Array) -> pa.Array:
        """Write each of these moves as a sum of its words, any bingo and any challenge bonus."""
        plays, bingo_bonus = self.words.plays, self.variant.bingo_bonus
        word_counts = np.diff(self.words.offsets)[rows]
        # One item for each word of these moves. The bingo is shown as a term of its own.
        _, words = expand_runs(self.words.offsets[rows], word_counts)
        points = self.word_scores[words] - np.where(plays.bingos[words], bingo_bonus, 0)
        terms = join_texts(plays.words.text.take(words), " ", as_text(points))

        sums = pc.binary_join(pa.ListArray.from_arrays(offsets_of(word_counts), terms), " + ")
        is_bingo = self.boards.counts[rows] == RACK_SIZE
        sums = pc.if_else(is_bingo, join_texts(sums, f" + bingo {bingo_bonus}"), sums)
        bonuses = self.moves["bonus"].to_numpy()[rows]
        sums = pc.if_else(bonuses > 0, join_texts(sums, " + challenge ", as_text(bonuses)), sums)
        has_several_terms = is_bingo | (word_counts > 1) | (bonuses > 0)
        return pc.if_else(has_several_terms, join_texts(sums, " = ", scores), sums)
