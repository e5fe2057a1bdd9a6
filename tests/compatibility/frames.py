"""Calls of the API, each run in a copy of version_1_ledger.

What that release gave for each is in its `written/api/`, under the function's name. So a call
here never changes.
"""

import pandas as pd
import pyarrow as pa

import pipeline

EXPORT = {"accumulate": True, "order_by": "played_at", "session": "session_id"}
DIRECTOR = {
    "spread_cap": [100, 200],
    "byes": "inputs/byes.csv",
    "rulings": "inputs/rulings.csv",
    "names": {"Newt": "Eft"},
}


def read(name):
    return pd.read_csv(f"inputs/{name}", dtype=str, keep_default_na=False)


def attributes(result, *names):
    return {name: getattr(result, name) for name in names}


def tournament(scored, **choices):
    return {
        "standings": pipeline.standings(scored, **choices),
        "games": pipeline.tournament_games(scored, **choices),
        "statistics": pipeline.tournament_statistics(scored, **choices),
        "doubts": pipeline.tournament_doubts(scored, **choices),
    }


def history_with_stored_levels():
    history = pipeline.score_wordz_history(
        read("export.csv"), **EXPORT, corrections=True, stored=read("stored.csv")
    )
    return attributes(history, "rows", "players", "changes", "level_ups", "doubts")


def history_on_a_released_ledger():
    history = pipeline.score_wordz_history(
        read("text_ids/night3.csv"), **EXPORT, ledger="written/ledgers/text_ids"
    )
    return attributes(history, "players", "changes", "doubts")


def levels_on_a_curve():
    totals = read("totals.csv")
    return {
        "levels": pipeline.score_wordz_levels(totals, curve=read("curve.csv")),
        "players": pipeline.score_wordz_history(totals, curve="inputs/curve.csv").players,
    }


def replay_with_stored_levels():
    replay = pipeline.score_wordz_replay(
        read("log.csv"), stored="inputs/stored.csv", curve="inputs/curve.csv"
    )
    return attributes(replay, "words", "rounds", "players", "changes", "doubts")


def sheets_of_one_event():
    sheet = pipeline.read_results(
        ["inputs/round1.csv", "inputs/round2.csv"],
        columns={"player": "Home"},
        tournament="Spring",
        encoding="utf-8",
    )
    return {"sheet": sheet, "scored": pipeline.score_results(sheet)}


def released_frame_of_results():
    return tournament(pd.read_parquet("written/frame_of_results.parquet"), **DIRECTOR)


def released_frame_of_moves():
    return tournament(pd.read_parquet("written/frame_of_moves.parquet"))


def scored_moves():
    return {"scored": pipeline.score_moves(read("moves.csv"))}


CALLS = [
    history_with_stored_levels,
    history_on_a_released_ledger,
    levels_on_a_curve,
    replay_with_stored_levels,
    sheets_of_one_event,
    released_frame_of_results,
    released_frame_of_moves,
    scored_moves,
]


def as_rows(frames):
    """Plain values, which are the same under every version of pandas."""
    return {
        name: pa.Table.from_pandas(frame, preserve_index=False).to_pylist()
        for name, frame in frames.items()
    }
