"""Audits a frame of moves: replays it, runs every check, and gathers the results.

The checks run in turn on one `Replay`. They record their errors in `replay.checks`, and add these
columns to `replay.moves`, beside those that `replay.py` lists:

    stands       True for a play that is neither refused nor withdrawn
    refused      Now also true if the replay refused the move
    total        The player-game's running total, by our scores
    total_known  False from the player-game's first refused move on
    ended        Whether the move's game was played to its end
    unwritten    The points of an ending that has no row of its own, on the turn that they follow
    ending       Which kind of ending gave those points; see `endings.py`
    score_delta  Our score minus the recorded one; nullable
    written      The score by which the sheet went on: the recorded one, or else ours. For a
                 withdrawal, minus that of its play.
    wrong_score  Whether the recorded score is a mistake
    has_surplus  Whether the move shows more of a tile than the set has
    is_phony     Only with a word list: whether the play forms a word that is not in it

`guessed` is a column only if the tile set was guessed.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import (
    Mask,
    expand_runs,
    null_unless,
    offsets_of,
    to_arrow,
    without_dictionary,
)
from pipeline.columns.frames import TEXT, as_column, frame_of, to_records
from pipeline.columns.partitions import ROW_ORDER
from pipeline.engine.grouped import Combined
from pipeline.games.scrabble.board.endings import ENDING_NOTES, work_out_endings
from pipeline.games.scrabble.board.mistakes import flag_wrong_scores, flag_wrong_totals, keep_totals
from pipeline.games.scrabble.board.moves import PLAY
from pipeline.games.scrabble.board.racks import TileCounts, flag_surplus_tiles, flag_tiles_not_held
from pipeline.games.scrabble.board.replay import Replay
from pipeline.games.scrabble.plays.report import tile_rows, with_cross_words
from pipeline.games.scrabble.rules import RACK_SIZE, Variant
from pipeline.games.tiles.built_in import TILE_SETS
from pipeline.report.model import MOST_EXAMPLES
from pipeline.report.spread import MOST_BEST
from pipeline.tournament.game_records.other_settings import guess_tile_sets
from pipeline.tournament.game_records.player_games import (
    blanks_played,
    final_total_deltas,
    player_games_of,
    turns_of_changed_games,
)
from pipeline.tournament.settings import TournamentSettings

_IN_MAIL = "Quoted lines of mail above or below the game were passed over"
_ALL_LOWERCASE = "No move has a capital letter, so lower case was not taken for blanks"


def audit_games(
    moves: pd.DataFrame, variants: Sequence[Variant], settings: TournamentSettings
) -> Combined:
    """Score and check a frame of moves, as `moves.py` describes, with each game's own variant.

    Returns each move's results, error columns and `refused`, under the index of `moves`. The
    tables of groups are:

        player-games  A row for each game and player, as `player_games.py` describes
        notes  What the user should hear about whole games
        turns  The running totals of games whose result changed
        words  Only if the settings ask for it: a row for each word formed
    """
    if len(variants) > 1 and len(moves):
        moves_by_variant = list(moves.groupby("variant"))
    else:
        moves_by_variant = [(0, moves)]
    audits = []
    for number, part in moves_by_variant:
        for replay, index in replays_of(part, variants[number], settings):
            audits.append(_results(replay, index, settings))
    if len(audits) == 1:
        return audits[0]

    groups = {}
    for name in audits[0].groups:
        table = pd.concat(audit.groups[name] for audit in audits)
        groups[name] = table.sort_values(ROW_ORDER, kind="stable")
    rows = pd.concat(audit.rows for audit in audits)
    return Combined(rows.loc[moves.index], groups)


def replays_of(
    moves: pd.DataFrame, variant: Variant, settings: TournamentSettings
) -> Iterator[tuple[Replay, pd.Index]]:
    """Replay and check a frame of moves, once for each tile set that its games turn out to use.

    Each replay comes with the index that its moves have in `moves`.
    """
    replay = Replay(moves, variant, settings)
    guesses = guess_tile_sets(moves, replay)
    if guesses.empty:
        yield _checked(replay), moves.index
        return
    guessed_names = moves["game"].map(guesses).fillna("")
    for name, part in moves.groupby(guessed_names):
        if name:
            guessed_variant = replace(variant, tile_set=TILE_SETS[name])
            replay = Replay(part.assign(guessed=True), guessed_variant, settings)
        else:
            replay = Replay(part, variant, settings)
        yield _checked(replay), part.index


def _checked(replay: Replay) -> Replay:
    """Run every check on the replay, in place. A move keeps only the first error that it gets."""
    moves = replay.moves
    moves["stands"] = replay.has_event(PLAY) & replay.good & moves["stays"]
    counts = TileCounts(replay)
    keep_totals(replay)
    work_out_endings(replay, counts)
    flag_wrong_scores(replay)
    flag_wrong_totals(replay)
    flag_tiles_not_held(replay, counts)
    flag_surplus_tiles(replay, counts)
    return replay


def _results(replay: Replay, index: pd.Index, settings: TournamentSettings) -> Combined:
    # This comes first, because it adds the `is_phony` that the player-games count.
    rows = _move_results(replay, settings)
    player_games = player_games_of(replay)
    groups = {
        "player_games": player_games,
        "notes": _notes(replay),
        "turns": turns_of_changed_games(replay, player_games),
    }
    if settings.lists_words:
        groups["words"] = _words(replay)
    return Combined(rows.set_axis(index), groups)


def _move_results(replay: Replay, settings: TournamentSettings) -> pd.DataFrame:
    """Give a row for each move: the results that `job.py` declares, and what the aggregates read.

    With a word list, it also adds `is_phony` to `replay.moves`.
    """
    moves, words = replay.moves, replay.words
    has_words = replay.has_event(PLAY) & replay.good
    texts = words.plays.words.text
    main_words = texts.take(null_unless(words.offsets[:-1], has_words))
    errors = replay.checks.error_columns()
    rows = frame_of(
        {
            **moves[["event", "score", "score_delta", "wrong_score", "stands", "refused"]],
            "word": pc.coalesce(main_words, to_arrow(moves["tiles"])),
            "words_formed": null_unless(words.listed(texts, " "), has_words),
            "total": null_unless(moves["total"], moves["total_known"].to_numpy()),
            "tiles_played": replay.boards.counts,
            "bingo": replay.boards.counts == RACK_SIZE,
            "drawing": _drawings(replay, has_page=bool(settings.tournament.page)),
            "words_to_challenge": replay.words_to_challenge(),
            **{name: without_dictionary(column) for name, column in errors.items()},
        }
    )
    if settings.keeps_endings:
        rows["finished"] = moves["ended"]
        rows["end_points"] = moves["unwritten"]
        rows["blanks_played"] = blanks_played(replay)
        on_board = (moves["score"] - moves["bonus"]).astype("Int64")
        rows["play_score"] = on_board.where(moves["stands"])
        rows["total_delta"] = final_total_deltas(moves)
    if replay.settings.word_list:
        is_unlisted = replay.settings.word_list.lacks(texts, replay.variant.tile_set)
        phonies, has_phony = _join_by_move(replay, is_unlisted)
        moves["is_phony"] = has_words & has_phony
        rows["phonies"] = as_column(null_unless(phonies, moves["is_phony"].to_numpy()))
    return rows


def _join_by_move(replay: Replay, chosen_words: Mask) -> tuple[pa.Array, Mask]:
    """Give, for each move, its chosen words joined by spaces, and whether it has any."""
    texts = replay.words.plays.words.text.filter(chosen_words)
    offsets = offsets_of(chosen_words).take(replay.words.offsets)
    return pc.binary_join(pa.ListArray.from_arrays(offsets, texts), " "), np.diff(offsets) > 0


def _drawings(replay: Replay, *, has_page: bool) -> pa.Array:
    """Give, for each move, the JSON from which a report draws it, or null.

    Only the few moves that a report could show have any. The first mis-scored plays have a `board`.
    The best plays have their tiles as `play`, and `for_page` if the players' page is wanted.
    """
    moves, words = replay.moves, replay.words
    drawings: dict[int, dict[str, object]] = {}
    wrong = moves.loc[moves["wrong_score"] & replay.has_event(PLAY), ROW_ORDER]
    for row in wrong.nsmallest(MOST_EXAMPLES).index:
        drawings[row] = {"board": replay.boards.picture(row, with_play=True)}

    best = _best_plays(moves)
    main_words, word_counts = words.offsets[best], np.diff(words.offsets)[best]
    _, best_words = expand_runs(main_words, word_counts)
    # One item for each word. Each play takes its own words off the front.
    drawn_words = iter(tile_rows(words.plays, best_words, replay.variant))
    for row, main_word, word_count in zip(best, main_words, word_counts, strict=True):
        drawing = drawings.setdefault(row, {})
        drawing["play"] = with_cross_words(*islice(drawn_words, word_count))
        if has_page:
            drawing["for_page"] = {
                **to_records(moves.loc[[row], ["game_name", "player", "score"]])[0],
                "word": words.plays.words.text[main_word].as_py(),
                "board": replay.boards.picture(row, with_play=True),
            }

    texts = pa.array(map(json.dumps, drawings.values()), pa.string())
    # For each move, the place of its drawing among those, or -1.
    places = pd.Index(drawings, dtype="int64").get_indexer(moves.index)
    return texts.take(null_unless(places, places >= 0))


def _best_plays(moves: pd.DataFrame) -> pd.Index:
    """Find the rows with the highest `score` whose play `stands`. Ties go by ROW_ORDER."""
    standing = moves.loc[moves["stands"], ["score", ROW_ORDER]]
    highest = standing.nlargest(MOST_BEST, "score", keep="all")
    return highest.sort_values(["score", ROW_ORDER], ascending=[False, True]).index[:MOST_BEST]


def _notes(replay: Replay) -> pd.DataFrame:
    """List what the user should hear of how games were read: `game`, ROW_ORDER and `note`."""
    moves = replay.moves
    guess = (
        f"No tile set is declared, and the scores fit the {replay.variant.tile_set.name} one, "
        "so that was used"
    )
    moves_by_note = {note: moves["ending"] == ending for ending, note in ENDING_NOTES.items()}
    moves_by_note |= {
        _ALL_LOWERCASE: moves["all_lowercase"],
        guess: np.full(len(moves), "guessed" in moves),
    }
    if "in_mail" in moves:
        moves_by_note[_IN_MAIL] = moves["in_mail"]
    games = moves[["game_name", ROW_ORDER]].rename(columns={"game_name": "game"})
    notes = [
        games[rows].drop_duplicates("game").assign(note=note)
        for note, rows in moves_by_note.items()
    ]
    return pd.concat(notes).astype({"note": TEXT})


def _words(replay: Replay) -> pd.DataFrame:
    """Build the table that `--words` writes, which `scrabble --rules tournament` can score again.

    It has ROW_ORDER, `game`, `player`, `turn`, the columns of `Formed.as_lone_plays`, and
    `adjustment`. A play has a row for each word. Any other move has one row, with its score as the
    adjustment. A refused move has neither a word nor an adjustment, so it is refused there too.
    """
    moves = replay.moves
    words = replay.words.as_lone_plays().astype({"word_multiplier": "Int64", "bingo": "boolean"})
    words = words[replay.good[words["move"]]].set_index("move")
    rows = moves[[ROW_ORDER, "game_name", "player"]].rename(columns={"game_name": "game"})
    rows["turn"] = moves["line"].to_numpy()[moves["turn_of"]]
    adjustments = (moves["score"] - moves["bonus"]).astype("Int64")
    adjustments = adjustments.where(replay.good & ~replay.has_event(PLAY))
    move_rows = rows.join(words).assign(adjustment=adjustments)

    # These points belong to no play, so they get a row of their own, without a turn.
    extra = moves["bonus"] + moves["unwritten"]
    extra_rows = rows.assign(turn=pd.NA, adjustment=extra)[extra != 0].astype({"turn": "Int64"})
    table = pd.concat([move_rows, extra_rows])
    return table.sort_index(kind="stable")
