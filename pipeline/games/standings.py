"""Games and standings, from scored plays."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.batch import Scored
from pipeline.columns.arrays import Ints, exact_integers, integers_of, labelled, marked, mask_of, nullable
from pipeline.columns.groups import Reducer, Totals, is_time_to_merge, reduce_by
from pipeline.columns.keys import pair_ids, shared_ids
from pipeline.columns.text import filled
from pipeline.games.byes import LOSS, NO_BYES, RESULTS, TIE, WIN, Byes
from pipeline.summary.model import MOST_EXAMPLES, MOST_GROUPS, Figure, Findings, Section
from pipeline.wording import counted, listed

NO_PLAY = np.iinfo(np.int64).min
_REDUCERS: dict[str, Reducer] = {"total": "sum", "recorded": "sum", "best": "max", "refused": "max", "ended": "max"}


def plays_of(scored: Scored, recorded: Ints, ended: Ints) -> Totals:
    """`recorded` is what each row added to its player's total on the score sheet."""
    columns, good = scored.batch.columns, scored.good
    scores = scored.values("score") * good
    has_word = good & scored.values("has_word") if "has_word" in scored.workings else good
    return {
        "key": filled(columns["game"]),
        "player": filled(columns["player"]),
        "turn": filled(columns.get("turn", pa.nulls(len(scored)))),
        "total": scores,
        "recorded": recorded * good,
        "best": np.where(has_word, scores, NO_PLAY),
        "refused": ~good,
        "ended": ended,
    }


def _grouped(parts: list[Totals], *, by_turn: bool) -> Totals:
    (games, game_ids), (players, player_ids) = (
        shared_ids([part[name] for part in parts]) for name in ("key", "player")
    )
    ids, game_of, player_of = pair_ids(game_ids, player_ids)
    turns = None
    if by_turn:
        turns, turn_ids = shared_ids([part["turn"] for part in parts])
        ids, seat_of, turn_of = pair_ids(ids, turn_ids)
        game_of, player_of, turns = game_of[seat_of], player_of[seat_of], turns.take(turn_of)
    sums = {
        name: reduce_by(ids, len(game_of), np.concatenate([part[name] for part in parts]), how)
        for name, how in _REDUCERS.items()
    }
    return {"key": games.take(game_of), "player": players.take(player_of), "turn": turns, **sums}


def _margins(games: Ints, size: int, totals: Ints) -> Ints:
    """Each total minus the best of the others in its game."""
    ranked = np.argsort(-totals, kind="stable")
    ranked = ranked[np.argsort(games[ranked], kind="stable")]
    firsts = np.searchsorted(games[ranked], np.arange(size))
    leader, second = ranked.take(firsts, mode="clip")[games], ranked.take(firsts + 1, mode="clip")[games]
    return totals - totals[np.where(leader == np.arange(len(games)), second, leader)]


def _results(margins: Ints) -> Ints:
    return np.select([margins > 0, margins < 0], [WIN, LOSS], TIE)


class Games:
    """One seat for each game and player."""

    def __init__(self, parts: list[Totals]) -> None:
        plays = _grouped(parts, by_turn=True)
        whole_play = mask_of(pc.not_equal(plays["turn"], "")) & (plays["best"] != NO_PLAY)
        plays["best"] = np.where(whole_play, plays["total"], plays["best"])
        seats = _grouped([plays], by_turn=False)
        self.names, games = shared_ids([seats["key"]])
        size, named = len(self.names), mask_of(pc.not_equal(seats["player"], ""))
        self.has_refused = marked(games[(seats["refused"] > 0) | ~named], size) | mask_of(pc.equal(self.names, ""))
        self.player_counts = np.bincount(games[named], minlength=size)
        self.counts = ~self.has_refused & marked(games[seats["ended"] > 0], size) & (self.player_counts > 1)
        order = np.flatnonzero(named)[np.argsort(games[named], kind="stable")]
        self.seats = {name: column.take(order) for name, column in seats.items() if column is not None}
        self.game_of = games[order]
        self.complete = self.counts[self.game_of]
        self.margins = _margins(self.game_of, size, self.seats["total"])
        self.recorded_results = _results(_margins(self.game_of, size, self.seats["recorded"]))
        differs = self.complete & (self.recorded_results != _results(self.margins))
        self.changed = marked(self.game_of[differs], size)

    def table(self, *, has_records: bool) -> pa.Table:
        recorded = np.full(len(self.complete), has_records)
        return pa.table(
            {
                "game": self.seats["key"],
                "player": self.seats["player"],
                "recorded_total": nullable(exact_integers(self.seats["recorded"]), recorded),
                "total": exact_integers(self.seats["total"]),
                "recorded_result": nullable(labelled(self.recorded_results, RESULTS), self.complete & recorded),
                "result": nullable(labelled(_results(self.margins), RESULTS), self.complete),
                "spread": nullable(exact_integers(self.margins), self.complete),
                "result_changed": self.changed[self.game_of],
                "complete": self.complete,
            }
        )

    def standings(self, byes: Byes) -> pa.Table:
        names, everyone = shared_ids([self.seats["player"], byes.players])
        seated, size = everyone[: len(self.complete)], len(names)
        playing = seated[self.complete]
        credited = np.concatenate([playing, everyone[len(seated) :]])
        results = np.concatenate([_results(self.margins)[self.complete], byes.results])
        wins, losses, ties = (np.bincount(credited[results == result], minlength=size) for result in (WIN, LOSS, TIE))
        spread = reduce_by(credited, size, np.concatenate([self.margins[self.complete], byes.spreads]), "sum")
        best = reduce_by(playing, size, self.seats["best"][self.complete], "max")
        halves = 2 * wins + ties
        order = pc.sort_indices(names).to_numpy().astype(np.intp)
        for key in (spread, halves):
            order = order[np.argsort(-key[order], kind="stable")]
        ahead = (np.diff(halves[order], prepend=-1) != 0) | (spread[order] != np.roll(spread[order], 1))
        table = pa.table(
            {
                "player": names,
                "games": wins + losses + ties,
                "wins": wins,
                "losses": losses,
                "ties": ties,
                "spread": exact_integers(spread),
                "points": exact_integers(reduce_by(playing, size, self.seats["total"][self.complete], "sum")),
                "best_play": nullable(best, best != NO_PLAY),
                "complete": ~marked(seated[~self.complete], size),
            }
        )
        return table.take(order).add_column(0, "rank", [np.maximum.accumulate(np.arange(1, size + 1) * ahead)])


@dataclass(frozen=True)
class Standings:
    byes: Byes = NO_BYES
    # Turns a name in the byes into the spelling that the games use.
    respell: Callable[[str], str] = str

    def plays(self, scored: Scored) -> list[Totals]:
        if not {"game", "player"} <= scored.batch.columns.keys():
            return []
        deltas = integers_of(scored.results["score_delta"]) if "score_delta" in scored.adds else 0
        return [plays_of(scored, scored.values("score") - deltas, np.ones(len(scored), bool))]

    def measure(self, scored: Scored) -> dict[str, Any]:
        parts = self.plays(scored)
        return {"parts": parts and [_grouped(parts, by_turn=True)], "has_records": "score_delta" in scored.adds}

    def merge(self, earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
        parts = earlier["parts"] + later["parts"]
        return {**earlier, "parts": [_grouped(parts, by_turn=True)] if parts and is_time_to_merge(parts) else parts}

    def report(self, state: dict[str, Any]) -> Findings:
        if not state["parts"]:
            return Findings()
        games = Games(state["parts"])
        byes = replace(self.byes, players=pa.array(map(self.respell, self.byes.players.to_pylist()), pa.string()))
        seats, standings = games.table(has_records=state["has_records"]), games.standings(byes)
        changed, left_out = int(games.changed.sum()), np.flatnonzero(~games.counts)
        changes = seats.filter(seats["result_changed"]).select(range(6))
        reasons = [
            {
                "game": games.names[game].as_py(),
                "reason": "has a refused row" if games.has_refused[game] else "is unfinished",
            }
            for game in left_out[:MOST_EXAMPLES]
        ]
        in_games = "--games PATH writes them all"
        findings = Findings(
            figures=[
                Figure("game_count", "Games", len(games.names)),
                Figure("games_not_counted", "Games not counted", len(left_out)),
                Figure("results_changed", "Results changed", changed),
            ],
            sections=[
                Section.of(
                    "changed_results", "Results that change", changes, MOST_EXAMPLES, rest=in_games, urgent=True
                ),
                Section(
                    "uncounted_games",
                    "Games that count for nobody",
                    ("game", "reason"),
                    reasons,
                    len(left_out),
                    in_games,
                    urgent=True,
                ),
                Section.of(
                    "standings",
                    "Standings",
                    standings,
                    MOST_GROUPS,
                    rest="--standings PATH writes them all",
                    urgent=True,
                ),
            ],
            tables={"standings": lambda: standings, "games": lambda: seats},
        )
        if changed:
            findings.alerts.append(counted(changed, "result changes", "results change"))
        if len(left_out):
            findings.alerts.append(f"{counted(len(left_out), 'game counts', 'games count')} for nobody")
        if crowded := games.names.filter(games.player_counts > 2).to_pylist():
            findings.notices.append(
                f"In games of three or more, each is measured against the best opponent: {listed(crowded, 5)}."
            )
        if strangers := byes.players.filter(pc.invert(pc.is_in(byes.players, games.seats["player"]))).to_pylist():
            findings.notices.append(f"These players have a bye but no game: {listed(strangers, 5)}.")
        return findings
