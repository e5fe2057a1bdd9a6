"""The grouped job that scores a table of moves."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from pipeline.batch import Scored
from pipeline.columns.arrays import to_arrow
from pipeline.columns.checks import Checks, Whole
from pipeline.engine.batches import View
from pipeline.engine.job import PLAYER, Column
from pipeline.engine.passes import GroupedJob
from pipeline.games.scrabble.board.results import (
    AUDIT_RESULTS,
    BOARD_CODES,
    PHONIES,
    audited_workings,
    words_view,
)
from pipeline.games.scrabble.board.settings import AuditOptions
from pipeline.games.scrabble.board.tables.games import audit_rows
from pipeline.games.scrabble.board.tables.rows import read_moves
from pipeline.games.scrabble.board.tallies import AUDIT_FIGURES, GameNotes, audit_tallies
from pipeline.games.tiles.letters import WORD_ALIASES
from pipeline.summary.tally import Fold


class MovesJob(GroupedJob[AuditOptions]):
    def frame_notices(self, batches: Sequence[Scored]) -> list[str]:
        fold = Fold([GameNotes()])
        for scored in batches:
            fold.add(fold.measure(scored))
        return fold.report()[0].notices


def _finish(
    frame: pd.DataFrame, rows: pd.DataFrame, checks: Checks, options: AuditOptions
) -> pd.DataFrame:
    why = "the row repeats an earlier one of its game, turn and all; the first one counts"
    checks.refuse(rows["duplicate"].to_numpy(), "duplicate_move", None, why)
    reasons = to_arrow(rows["unsupported"])
    checks.refuse(
        rows["unsupported"].notna().to_numpy(), "unsupported_game", None, Whole(reasons.take)
    )
    return audited_workings(rows, checks)


MOVES = MovesJob(
    name="moves",
    title="Scrabble games",
    noun="move",
    reads=(
        Column(
            "move",
            (
                "The word, with dots for tiles played through or not; or any other event. "
                "It may start with the position"
            ),
            aliases=("play", "coup"),
            fallbacks=("word", *WORD_ALIASES),
            hint=(
                'Pass --column "move=HEADER"; or, for one row for each game, use scorepipe results.'
            ),
        ),
        Column(
            "player",
            "Who moved",
            aliases=("nickname", "player_name", "joueur", "اللاعب"),
            fallbacks=PLAYER.aliases,
        ),
        Column(
            "position",
            "`8D` runs across, and `D8` down",
            need="extra",
            aliases=("location", "coord", "coordinate", "square"),
        ),
        Column(
            "direction",
            "`across` or `down`, whatever the position's order",
            need="rule",
            aliases=("dir",),
        ),
        Column(
            "game", "Without it, each file is one game", need="extra", aliases=("game_id", "partie")
        ),
        Column(
            "turn",
            "Orders a game's rows; without it, input order does",
            "whole number",
            "extra",
            aliases=("turn_number", "tour"),
        ),
        Column("rack", "The rack before the move", need="extra"),
        Column(
            "blanks",
            "Positions of blanks in the word, such as `1;4`",
            need="rule",
            resembles="blank|joker",
        ),
        Column(
            "recorded_score",
            "The score that was written down",
            "whole number",
            "extra",
            aliases=("points",),
            fallbacks=("score",),
        ),
        Column(
            "recorded_total",
            "The total that was written down",
            "whole number",
            "extra",
            aliases=("total", "total_score"),
            fallbacks=("score",),
        ),
        Column("division", "Each is ranked alone", need="extra"),
        Column("board_layout", "The name of the game's board", need="extra"),
        Column("tile_set", "The name of the game's tile set", need="extra"),
    ),
    adds=AUDIT_RESULTS,
    main="score",
    codes={
        "malformed_event": "The move or its position cannot be read.",
        "duplicate_move": (
            "The row repeats an earlier one of its game, turn and all. The game still counts."
        ),
        "unsupported_game": "The game names a board or a tile set that is not built in.",
        "invalid_blanks": "The blanks cannot be read, repeat, or lie outside the word.",
        **BOARD_CODES,
    },
    score=read_moves,
    key="game_name",
    sent=(
        *("game_name", "division", "player", "turn", "line", "board_layout", "tile_set"),
        *("event", "rack", "position", "tiles", "blanks", "may_be_play"),
        *("recorded_score", "recorded_total"),
    ),
    combine=audit_rows,
    finish=_finish,
    unsplittable="A game's moves may be in any file",
    tallies=audit_tallies,
    views=lambda options: {"words": View(words_view)},
    finds_slips=True,
    reads_places=True,
    totals_by_player=False,
    key_figures=AUDIT_FIGURES,
)


def moves_job(options: AuditOptions) -> MovesJob:
    """The job, with `phonies` if there is a word list."""
    return replace(MOVES, adds=(*MOVES.adds, PHONIES)) if options.word_list else MOVES
