"""What each move of some games is worth, or why that cannot be known."""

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


class Replay:
    """Replays a frame of moves. Its own copy, `moves`, gains these columns:

    turn_of    For a withdrawal, the row of the play that it takes back; else the row itself
    stays      False for a play that is withdrawn
    score      0 for a refused move
    bonus      The part of a play's score that is a challenge bonus
    all_lowercase  Whether the game has no capital, so that lower case is no blank
    doubled    Whether an end rack counts twice in this game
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

        self._find_blanks()
        self._match_withdrawals()
        self.boards = self._lay_tiles()
        why = "the play that is withdrawn could not be scored"
        self.checks.refuse(self.checks.refused[self.moves["turn_of"]], "board_unknown", None, why)
        self.words = formed_words(self.boards, self.has_event(PLAY) & self.good)
        self.word_scores = score_plays(self.words.plays, variant)["score"].to_numpy()
        self._score_moves()
        self._add_challenge_bonuses()
        self._refuse_foreign_scores()

    @property
    def good(self) -> Mask:
        """The moves that are not refused."""
        return ~self.checks.refused

    def has_event(self, *events: int) -> Mask:
        """The moves that are any of these events."""
        return mask_from_indices(np.array(events), len(EVENTS) + 1).take(
            self.moves["event"].to_numpy()
        )

    def in_game_with(self, rows: Mask) -> Mask:
        """The moves of every game that has one of these rows."""
        games = self.moves["game"].to_numpy()
        return mask_from_indices(games[rows], len(games)).take(games)

    def _find_blanks(self) -> None:
        tiles, size = self.tiles, len(self.moves)
        is_letter = tiles.codes > BARE_BLANK
        is_lower = is_letter & (tiles.codes & 1 == 1)
        has_capital = self.in_game_with(
            mask_from_indices(tiles.owners[is_letter & ~is_lower], size)
        )
        has_lower = self.in_game_with(mask_from_indices(tiles.owners[is_lower], size))
        self.moves["all_lowercase"] = has_lower & ~has_capital
        if self.moves["all_lowercase"].any():
            is_tile = is_lower & ~has_capital.take(tiles.owners)
            tiles.codes[is_tile] -= 1
            tiles.codes[is_tile & (tiles.codes >= self.notation.first_tileless)] = FOREIGN
        if "blanks" in self.moves:
            on_squares = tiles.codes >= EMPTY
            starts = offsets_of(on_squares).take(tiles.offsets)
            listed = self.moves["blanks"].where(self.has_event(PLAY))
            blanks = blank_squares(
                listed, np.diff(starts), self.checks, self.settings.position_base
            )
            places = np.flatnonzero(on_squares)[starts[blanks.rows] + blanks.positions]
            tiles.codes[places[is_letter[places]]] |= 1

    def _match_withdrawals(self) -> None:
        moves, rows = self.moves, self.moves.index.to_series()
        changes_board = self.has_event(PLAY, WITHDRAWN) | moves["may_be_play"]
        last_change = rows.where(changes_board, -1).cummax().shift(fill_value=-1)
        asked = moves.loc[self.has_event(WITHDRAWN), ["game", "seat"]]
        last_change = last_change[asked.index]
        before = moves[["game", "seat", "event"]].take(last_change).set_axis(asked.index)
        same_player = (
            (before["seat"] == asked["seat"])
            | (before["seat"] == NOBODY)
            | (asked["seat"] == NOBODY)
        )
        fitting = (
            (last_change >= 0)
            & (before["game"] == asked["game"])
            & (before["event"] != WITHDRAWN)
            & same_player
        )

        passes = self._are_passes(asked.index, fitting, last_change)
        moves.loc[asked.index[passes], "event"] = PASS
        asked, fitting, last_change = asked[~passes], fitting[~passes], last_change[~passes]

        why = "there is nothing to withdraw; the last play on the board must be this player's"
        self.checks.refuse(
            mask_from_indices(asked.index[~fitting], len(moves)), "malformed_event", None, why
        )
        moves["turn_of"] = rows
        moves.loc[asked.index[fitting], "turn_of"] = last_change[fitting]
        moves["stays"] = ~mask_from_indices(last_change[fitting], len(moves))

    def _are_passes(self, rows: pd.Index, follows_play: pd.Series, play: pd.Series) -> Mask:
        """`--` is a pass if it changes neither score nor total, or has no play to withdraw."""
        moves = self.moves
        if rows.empty:
            return np.zeros(0, bool)
        totals = moves["recorded_total"]
        step = (totals - totals.groupby(moves["seat"]).shift(fill_value=0))[rows]
        scoreless = moves["recorded_score"][rows].fillna(0) == 0
        at_once = follows_play & (play == rows - 1)
        # Straight after a play of 0 points, or with no totals, the numbers cannot tell.
        undoes_nothing = at_once & (moves["recorded_score"].take(play).fillna(1).to_numpy() == 0)
        keeps_total = (step == 0).fillna(~at_once)
        is_pass = scoreless & ((keeps_total & ~undoes_nothing) | ~follows_play)
        if "lone_dashes_pass" in moves:
            is_pass |= ~follows_play
        return is_pass.to_numpy(bool)

    def _lay_tiles(self) -> Boards:
        moves = self.moves
        plays = self.has_event(PLAY)
        stays = self.moves["stays"].to_numpy()
        placing = Checks(len(moves))
        has_foreign = mask_from_indices(self.tiles.owners[self.tiles.codes == FOREIGN], len(moves))
        self._foreign = has_foreign & self.has_event(PLAY, *WITH_END_RACK)
        why = (
            f'" holds a letter that is not among the {self.variant.tile_set.name} tiles; '
            f"name the right set with {TILE_SET}"
        )
        placing.refuse(self._foreign, "unknown_tile", "word", '"', moves["tiles"], why)
        boards = Boards(moves, self.tiles, plays & ~self._foreign, stays, self.variant, placing)

        # Past the first play that could not be placed, a fault of placement proves nothing.
        spoils = ((placing.refused & plays) | moves["may_be_play"]) & stays
        is_spoilt = spoils.groupby(moves["game"]).cumsum() > spoils
        unknown = plays & is_spoilt.to_numpy()
        line = moves["line"].astype("Int64").where(spoils).groupby(moves["game"]).transform("first")
        self.checks.refuse(
            unknown,
            "board_unknown",
            None,
            "the board is unknown after line ",
            line,
            "; mend that line first",
        )
        self._foreign &= ~unknown
        self.checks.include(placing)
        return boards

    def _score_moves(self) -> None:
        moves = self.moves
        on_board = segment_sums(self.word_scores, self.words.offsets)
        face_values = self.notation.face_values.take(self.tiles.codes >> 1, mode="clip")
        on_rack = segment_sums(face_values, self.tiles.offsets)
        # Going out earns twice the tiles left, or once where their holder loses the same.
        moves["doubled"] = ~self.in_game_with(self.has_event(RACK_PENALTY))
        scores = {
            (PLAY,): on_board,
            (WITHDRAWN,): -on_board[moves["turn_of"]],
            (END_RACK,): on_rack * (1 + moves["doubled"]),
            (RACK_PENALTY,): -on_rack,
            (CHALLENGE_BONUS, TIME_PENALTY): moves["recorded_score"].to_numpy("int64", na_value=0),
        }
        moves["score"] = (
            np.select([self.has_event(*events) for events in scores], list(scores.values()))
            * self.good
        )

    def earned_bonus(self, amount: int) -> Mask:
        """The plays recorded too high by that amount, or by that much for each of several words."""
        excess = (self.moves["recorded_score"] - self.moves["score"]).to_numpy("int64", na_value=0)
        times, left = np.divmod(excess, amount)
        return (
            (times > 0)
            & (times <= np.diff(self.words.offsets))
            & (left == 0)
            & self.moves["stays"].to_numpy()
        )

    def _add_challenge_bonuses(self) -> None:
        moves = self.moves
        moves["bonus"] = 0
        if self.settings.challenge_bonus:
            earned = self.earned_bonus(self.settings.challenge_bonus)
            moves["bonus"] = (
                (moves["recorded_score"] - moves["score"]).where(earned, 0).astype("int64")
            )
            moves["score"] += moves["bonus"]

    def _refuse_foreign_scores(self) -> None:
        """Beside unknown tiles, a score that differs is likelier another set's than a slip."""
        differs = (self.moves["score"] != self.moves["recorded_score"]).to_numpy(
            bool, na_value=False
        )
        why = (
            "the score differs, but this game has letters from another tile set; "
            f"name it with {TILE_SET}"
        )
        self.checks.refuse(self.in_game_with(self._foreign) & differs, "unknown_tile", "word", why)
        self.moves["score"] *= self.good

    def workings(self, rows: Ints) -> pa.Array:
        """How these moves come to their scores, as in `QUIZ 44 + QI 11 = 55`."""
        moves = self.moves.take(rows)
        score, tiles = as_text(moves["score"]), to_arrow(moves["tiles"])
        event = moves["event"].to_numpy()
        names = pa.array([name.replace("_", " ") for name in EVENTS]).take(event)
        withdrawn_line = as_text(self.moves["line"].take(moves["turn_of"]))
        forms = [
            (event == PLAY, self._play_workings(rows, score)),
            (
                (event == END_RACK) & moves["doubled"].to_numpy(),
                join_texts("twice ", tiles, " ", as_text(moves["score"] // 2), " = ", score),
            ),
            (np.isin(event, WITH_END_RACK), join_texts(tiles, " ", score)),
            (event == WITHDRAWN, join_texts("minus line ", withdrawn_line, " = ", score)),
        ]
        working = join_texts(names, " ", score)
        for applies, form in reversed(forms):
            working = pc.if_else(applies, form, working)
        return working

    def _play_workings(self, rows: Ints, scores: pa.Array) -> pa.Array:
        plays, bonus = self.words.plays, self.variant.bingo_bonus
        counts = np.diff(self.words.offsets)[rows]
        _, words = expand_runs(self.words.offsets[rows], counts)
        points = self.word_scores[words] - bonus * plays.bingos[words]
        terms = join_texts(plays.words.text.take(words), " ", as_text(points))
        sums = pc.binary_join(pa.ListArray.from_arrays(offsets_of(counts), terms), " + ")
        is_bingo = self.boards.counts[rows] == RACK_SIZE
        sums = pc.if_else(is_bingo, join_texts(sums, f" + bingo {bonus}"), sums)
        extra = self.moves["bonus"].to_numpy()[rows]
        sums = pc.if_else(extra > 0, join_texts(sums, " + challenge ", as_text(extra)), sums)
        return pc.if_else(
            is_bingo | (counts > 1) | (extra > 0), join_texts(sums, " = ", scores), sums
        )
