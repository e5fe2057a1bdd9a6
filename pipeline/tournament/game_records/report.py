"""The summary of an audit: the mistakes with their boards, the standings and the best plays.

Each part is an aggregate, made of two functions. One measures a scored batch into a state of counts
and lists. The engine merges those states, and the other function describes the merged one.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa

from pipeline.columns.frames import as_column, to_records
from pipeline.columns.keys import counting_keys
from pipeline.columns.partitions import ROW_ORDER
from pipeline.engine.grouped import rows_in_batch
from pipeline.games.scrabble.board.mistakes import MISTAKE_CODES
from pipeline.games.scrabble.board.moves import PLAY
from pipeline.games.scrabble.plays.report import TILE_ROWS, TOTALS_CHARTS, boards_drawing
from pipeline.report.aggregate import Aggregate, Counting, Counts, Listing, first_rows
from pipeline.report.counts import ALL_MISMATCHES
from pipeline.report.model import MOST_EXAMPLES, Figure, Findings, Priority, Section
from pipeline.report.spread import Best, spread_of
from pipeline.tables.batch import Scored
from pipeline.tables.reading.base import IS_HIDDEN
from pipeline.tournament.director import Tournament
from pipeline.tournament.doubts import Doubt
from pipeline.tournament.event import Event
from pipeline.tournament.game_records.other_settings import first_moves, trial_of
from pipeline.tournament.other_settings import TryingSettings
from pipeline.tournament.outputs.report import tournament_findings
from pipeline.tournament.settings import TournamentSettings
from pipeline.wording import counted, was

AUDIT_FIGURES = ("game_count", "plays", "mismatches", "results_changed", "refused")
_GAMES_NAMED = 3
_SHOWN = ("player", "error_code", "error_message")


def _find_mistakes(scored: Scored) -> Counts:
    """Count a batch's plays and mistakes, and keep its first mistakes with their boards."""
    plays = (scored.values("event_code") == PLAY) & scored.good
    flagged = scored.checks.flagged
    state = first_rows(scored, flagged, (*_SHOWN, "word", "recorded_score", "score"))
    # Each partition draws its first wrong plays, and those of the whole run are among them.
    drawings = scored.workings["drawing"][flagged].head(MOST_EXAMPLES).fillna("{}")
    for example, drawing in zip(state["examples"], map(json.loads, drawings), strict=True):
        if "board" in drawing:
            example["board"] = drawing["board"]
    return state | {
        "plays": int(plays.sum()),
        "compared": int((plays & scored.workings["score_delta"].notna()).sum()),
        "wrong_plays": int((plays & scored.values("wrong_score")).sum()),
        **{code: scored.checks.count(code) for code in MISTAKE_CODES},
    }


def _describe_mistakes(state: Counts) -> Findings:
    wrong = state["wrong_plays"]
    findings = Findings(
        figures=[
            Figure("plays", "Plays", state["plays"]),
            Figure("mismatches", "Mistakes", state["count"]),
        ]
    )
    if wrong:
        findings.alerts.append(
            f"{wrong:,} of {counted(state['plays'], 'play')} {was(wrong)} mis-scored"
        )
    if rest := state["score_mismatch"] - wrong:
        findings.alerts.append(
            f"{counted(rest, 'score')} for leftover tiles, challenges, exchanges or passes "
            f"{was(rest)} wrong"
        )
    others = {
        "total": state["total_mismatch"],
        "rack": state["rack_mismatch"] + state["bag_mismatch"],
    }
    findings.alerts += [
        f"{counted(mistakes, noun)} {was(mistakes)} wrong"
        for noun, mistakes in others.items()
        if mistakes
    ]
    if state["compared"] and not state["count"]:
        findings.all_clear.append(f"none of {counted(state['compared'], 'play')} was mis-scored")
    return findings


_MISTAKES = Listing(
    "mismatch_examples",
    "Mistakes",
    ("file", "line", *_SHOWN),
    ALL_MISMATCHES,
    _find_mistakes,
    _describe_mistakes,
    drawing=lambda state: boards_drawing(sum("board" in row for row in state["examples"])),
)


def located_player_games(scored: Scored) -> pd.DataFrame:
    """Give the batch's player-games, each with the `file` and `line` of its first move."""
    player_games = scored.groups["player_games"]
    places = scored.batch.places(rows_in_batch(player_games[ROW_ORDER]))
    columns = scored.batch.columns
    if IS_HIDDEN in columns:
        # Without a column of games, the file is one game.
        games = counting_keys(columns.get("game", pa.repeat(scored.batch.file, len(scored))))
        hidden_games = games.filter(columns[IS_HIDDEN]).unique().to_pylist()
        # A game's name may have gained its round, in brackets.
        is_hidden = (
            player_games["game"].str.replace(r" \([^(]*\)$", "", regex=True).isin(hidden_games)
        )
        player_games = player_games.assign(
            **{IS_HIDDEN: is_hidden | player_games["game"].isin(hidden_games)}
        )
    return player_games.assign(file=as_column(places["file"]), line=places["line"].to_numpy())


def _collect_player_games(scored: Scored) -> Counts:
    """Keep what the standings need of a batch. `boards` are the best plays, for the page."""
    drawn = [text for text in scored.workings["drawing"].dropna() if '"for_page"' in text]
    return {
        "player_games": [located_player_games(scored)],
        "turns": [scored.groups["turns"]],
        "boards": [json.loads(text)["for_page"] for text in drawn],
        "has_records": bool({"recorded_score", "recorded_total"} & scored.batch.columns.keys()),
    }


def charts_section(turns: pd.DataFrame, games: list[str]) -> Section:
    """Build the charts of running totals: a row for each game, with a line for each player.

    `turns` is what `player_games.turns_of_changed_games` gives.
    """
    lines_by_game: dict[str, dict[str, Any]] = {game: {} for game in games}
    for turn in to_records(turns[turns["game"].isin(games)]):
        lines, player = lines_by_game[turn["game"]], turn["player"]
        if player not in lines:
            lines[player] = {"player": player, "recorded": [], "recomputed": []}
        lines[player]["recorded"].append(turn["recorded"])
        lines[player]["recomputed"].append(turn["recomputed"])
    rows = [
        {"game": game, "players": list(lines.values())}
        for game, lines in lines_by_game.items()
        if lines
    ]
    return Section(
        "changed_game_totals",
        "How the changed results came about",
        ("game",),
        rows,
        drawing=TOTALS_CHARTS,
        priority=Priority.OVERVIEW,
        rows_on_terminal=0,
        rows_in_markdown=0,
    )


def _report_standings(tournament: Tournament, doubts: Sequence[Doubt], state: Counts) -> Findings:
    player_games = pd.concat(state["player_games"], ignore_index=True)
    boards = {(play["game_name"], play["player"], play["score"]): play for play in state["boards"]}
    findings = tournament_findings(
        Event(player_games, tournament, doubts),
        has_records=bool(state["has_records"]),
        boards=boards,
    )
    changes = next(found for found in findings.sections if found.key == "changed_results")
    games = [row["game"] for row in changes.rows]
    findings.sections.append(charts_section(pd.concat(state["turns"]), games))
    return findings


def _standings(tournament: Tournament, doubts: Sequence[Doubt]) -> Counting:
    return Counting(
        _collect_player_games, partial(_report_standings, tournament, doubts), most=None
    )


def _count_notes(scored: Scored) -> Counts:
    by_note = scored.groups["notes"].groupby("note", sort=False)["game"]
    return {
        note: {"count": len(games), "games": games.head(_GAMES_NAMED).tolist()}
        for note, games in by_note
    }


def _report_notes(state: Counts) -> Findings:
    notices = []
    for note, found in sorted(state.items()):
        more = found["count"] - len(found["games"])
        names = ", ".join(f'"{game}"' for game in found["games"])
        if more:
            names += f" and {more:,} more games"
        notices.append(f"{note}: {names}.")
    return Findings(notices=notices)


# Each note once, with the first games to which it applies.
GAME_NOTES = Counting(_count_notes, _report_notes, _GAMES_NAMED)


def _find_phonies(scored: Scored) -> Counts:
    """Count the plays with a word that is not in the word list, and how many of them stayed."""
    is_phony = scored.workings["phonies"].notna().to_numpy() & scored.good
    state = first_rows(scored, is_phony, ("player", "phonies", "score"))
    stayed = scored.values("stands")[is_phony]
    for example, has_stayed in zip(state["examples"], stayed, strict=False):
        example["stayed"] = bool(has_stayed)
    return state | {"stayed": int(stayed.sum())}


def _describe_phonies(state: Counts) -> Findings:
    stayed, removed = state["stayed"], state["count"] - state["stayed"]
    said = f"{counted(stayed, 'phony', 'phonies')} stayed, and {removed:,} {was(removed)}"
    return Findings(
        remarks=[f"{said} challenged off"],
        figures=[
            Figure("phonies_stayed", "Phonies that stayed", stayed),
            Figure("phonies_challenged_off", "Phonies challenged off", removed),
        ],
    )


_PHONIES = Listing(
    "phonies",
    "Phonies",
    ("file", "line", "player", "phonies", "score", "stayed"),
    "the results hold them all",
    _find_phonies,
    _describe_phonies,
    Priority.DETAIL,
)


class BestOnBoard(Best):
    """The best plays, each with the tiles that `audit.py` drew for it."""

    def measure(self, scored: Scored) -> list[dict[str, Any]]:
        rows = self.best_rows(scored)
        # A play that was not drawn is outdone by enough others in its partition.
        rows = rows[scored.workings["drawing"].iloc[rows].notna()]
        plays = scored.records(rows, self.shown, whole=True)
        for play, drawing in zip(plays, scored.workings["drawing"].iloc[rows], strict=True):
            play["drawing"] = drawing
        return plays

    def section(self, state: list[dict[str, Any]]) -> Section:
        section = super().section(state)
        rows = []
        for row, play in zip(section.rows, state, strict=True):
            drawing = json.loads(play["drawing"])["play"]
            rows.append({**row, "word_multiplier": str(drawing["word_factor"]), **drawing})
        return replace(section, rows=rows, drawing=TILE_ROWS)


def audit_aggregates(settings: TournamentSettings) -> Sequence[Aggregate[Any]]:
    """List the aggregates that make up the summary."""
    best = ("player", "position", "word", "word_multiplier", "score")
    standings = TryingSettings(
        first_moves, partial(trial_of, settings), partial(_standings, settings.tournament)
    )
    aggregates: list[Aggregate[Any]] = [_MISTAKES, standings, GAME_NOTES]
    if settings.word_list:
        aggregates.append(_PHONIES)
    aggregates.append(spread_of("score", "Distribution of scores", among="stands"))
    aggregates.append(BestOnBoard("score", "Best plays", best, among="stands"))
    return tuple(aggregates)
