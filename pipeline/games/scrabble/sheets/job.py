"""The grouped job that checks a result sheet."""

from pipeline.engine.job import Column, Result
from pipeline.engine.passes import GroupedJob
from pipeline.games.scrabble.sheets.games import SheetOptions, compare_games, decide, read_games
from pipeline.games.scrabble.sheets.tallies import sheet_tallies

_SIDES = (
    *("player", "player_score", "player_is_bye"),
    *("opponent", "opponent_score", "opponent_is_bye"),
)


SHEET = GroupedJob[SheetOptions](
    name="results",
    title="Tournament results",
    noun="game",
    reads=(
        Column(
            "player",
            "One side; `Bye` is a bye",
            aliases=("player1",),
            excused_by="winner",
            hint='Pass --column "player=HEADER", or --column "winner=HEADER" if it says who won.',
        ),
        Column(
            "winner",
            "Who is said to have won; it may stand in for `player`",
            need="extra",
            aliases=("winnername",),
        ),
        Column(
            "player_score",
            "That side's score",
            "whole number",
            aliases=("score1", "player1_score", "winners_score", "winner's score", "winner_score"),
            fallbacks=("score",),
        ),
        Column("opponent", "The other side", aliases=("player2", "loser", "losername")),
        Column(
            "opponent_score",
            "The other side's score",
            "whole number",
            aliases=(
                *("score2", "player2_score", "opponents_score", "opponent's score"),
                *("loser_score", "losers_score", "loser's score"),
            ),
        ),
        Column("round", "A player has one game in each", need="extra"),
        Column("division", "Each is ranked alone", need="extra"),
        Column("tournament", "Without it, each file is one", need="extra", aliases=("tourneyid",)),
        Column(
            "game",
            "The game's name, for `--rulings`; without it, `FILE:LINE`",
            need="extra",
            aliases=("game_id",),
        ),
    ),
    adds=(
        Result("result", "`win`, `loss` or `tie`, for `player`"),
        Result("spread", "`player_score` minus `opponent_score`"),
    ),
    main="spread",
    codes={
        "pairing_mismatch": (
            "Two players' lines disagree about their game, or a player meets themself. "
            "It counts for nobody."
        ),
        "duplicate_game": "The same round, players and scores again. The first one counts.",
        "winner_mismatch": "A slip: the named winner has the lower score. It counts by its scores.",
        "double_booked": "A slip: a player already has a game in this round. It counts.",
    },
    score=read_games,
    key="sitting",
    sent=("sitting", "round", *_SIDES),
    kept=("game", "tournament", "division", "round", "winner", *_SIDES),
    combine=compare_games,
    finish=decide,
    unsplittable="A round's games may be in any file",
    tallies=sheet_tallies,
    finds_slips=True,
    reads_places=True,
    totals_by_player=False,
    key_figures=("ranked_players", "game_count", "mismatches", "refused", "games_not_counted"),
)
