"""The doubts that the rows of a result sheet show before they are player-games: errors, and
winners.

Every frame here is of decided rows with `game_id` and `event`, as `sheet_rows.py` describes.
"""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from pipeline.columns.frames import to_records
from pipeline.option_names import column_from
from pipeline.report.model import Row
from pipeline.tournament.doubts import (
    Doubt,
    DoubtKind,
    doubt_in,
    lines_of,
    occasion_of,
)
from pipeline.wording import clipped

_TIES = ["tie", "tied", "draw", "drawn"]
_OF_REFUSED = [
    *("game_id", "file", "line", "event", "tournament", "date", "night", "division", "round"),
    *("player", "is_conflicting", "slip_line", "error_message", "game"),
]


def row_doubts(games: pd.DataFrame) -> Iterator[Doubt]:
    """All such doubts."""
    yield from _refused_rows(games)
    yield from _unplayed_games(games)
    yield from _unclear_files(games)
    yield from _losing_winners(games)
    yield from _unknown_winners(games)
    if "is_void" in games:
        yield from _open_penalties(games)
        yield from _unclear_remarks(games)


def error_sentence(row: Row) -> str:
    """A row's error as a sentence that says where it is. A conflict's says that already."""
    if row["is_conflicting"]:
        return f"The rows on {row['error_message']}."
    return f"On {lines_of([row])}, {row['error_message']}."


def _mistake_of(row: Row) -> tuple[object, ...]:
    """A key that is the same for all the rows that one mistake has had refused."""
    if row["is_conflicting"]:
        return row["event"], row["error_message"]
    if row.get("slip_line"):
        return row["file"], row["slip_line"]
    return (row["game_id"],)


def _refused_rows(games: pd.DataFrame) -> Iterator[Doubt]:
    mistakes = defaultdict(list)
    is_refused = games["refused"] & games["error_message"].notna()
    for row in to_records(games.filter(_OF_REFUSED)[is_refused]):
        mistakes[_mistake_of(row)].append(row)
    for rows in mistakes.values():
        rows.sort(key=lambda row: row["line"] != row.get("slip_line"))
        first = rows[0]
        # A refused row has no scores, so its id rests on its error, short of any advice in it.
        facts = (occasion_of(first), first["error_message"].split(";")[0])
        if first["is_conflicting"]:
            advice = "It counts for nobody until you delete the wrong row, or give a ruling."
            facts = (occasion_of(first), "")
        elif len({row["game_id"] for row in rows}) > 1:
            advice = "The games count for nobody until the line is fixed."
        else:
            advice = "The game counts for nobody until the row is fixed."
        doubt = doubt_in(rows, DoubtKind.uncounted_game, f"{error_sentence(first)} {advice}")
        yield doubt._replace(facts=facts)


def _unplayed_games(games: pd.DataFrame) -> Iterator[Doubt]:
    """Find games of 0 to 0 in a past round, and pairings without scores on a past club night."""
    is_pairing = ~games["player_is_bye"] & ~games["opponent_is_bye"] & ~games["is_one_player"]
    is_late = games["is_overdue"]
    if "night" in games:
        latest = games["event"].where(games["result"].notna()).max()
        is_late = is_late | (games["is_pending"] & (games["event"] < latest))
    for row in to_records(games[is_pairing & is_late & games["result"].isna() & ~games["refused"]]):
        message = (
            f"The game on {lines_of([row])} has no result, though later games do. Type its scores. "
            "If it was not played, accept this doubt."
        )
        yield doubt_in([row], DoubtKind.uncounted_game, message)._replace(facts=(occasion_of(row),))


def _unclear_files(games: pd.DataFrame) -> Iterator[Doubt]:
    if "division_doubt" in games:
        for row in to_records(games[games["division_doubt"].notna()]):
            seen = row["division_doubt"]
            message = f"{seen}. If its program's own standings are the same, accept this doubt."
            doubt = doubt_in([row], DoubtKind.unclear_file, message)
            yield doubt._replace(games=(), facts=(seen, row["division"]))
    if "reader_doubt" in games:
        for row in to_records(games[games["reader_doubt"].notna()]):
            advice = "If that is right, accept this doubt. Otherwise give a ruling."
            yield doubt_in([row], DoubtKind.unclear_file, f"{row['reader_doubt']}. {advice}")


def _losing_winners(games: pd.DataFrame) -> Iterator[Doubt]:
    advice = "The scores count. Correct them or the winner, or give a ruling."
    for row in to_records(games[games["error_code"].isin(["winner_mismatch"])]):
        doubt = doubt_in([row], DoubtKind.winner_mismatch, f"{error_sentence(row)} {advice}")
        yield doubt._replace(facts=(row["winner"],))


def _unknown_winners(games: pd.DataFrame) -> Iterator[Doubt]:
    """Find winners who are neither player. Where the scores are equal, `tie` or `draw` is fine."""
    winners = games["winner"]
    is_stranger = (winners != "") & (winners != games["player"]) & (winners != games["opponent"])
    suspects = games[is_stranger.astype(bool) & ~games["refused"] & ~games["is_one_player"]]
    is_tie = suspects["player_score"] == suspects["opponent_score"]
    says_tie = suspects["winner"].str.lower().isin(_TIES)
    for row in to_records(suspects[~(is_tie & says_tie)]):
        message = (
            f'The winner "{row["winner"]}", on {lines_of([row])}, is neither {row["player"]} nor '
            f"{row['opponent']}. The scores count. Correct the name."
        )
        yield doubt_in([row], DoubtKind.unknown_winner, message)._replace(facts=(row["winner"],))


def _open_penalties(games: pd.DataFrame) -> Iterator[Doubt]:
    for row in to_records(games[games["open_penalty"].notna() & games["result"].notna()]):
        message = (
            f'The game on {lines_of([row])} has the penalty "{clipped(row["open_penalty"], 20)}", '
            "and its scores count as they are. If they include it, accept this doubt. Otherwise "
            "take it off the score, and empty its cell."
        )
        yield doubt_in([row], DoubtKind.open_penalty, message)._replace(
            facts=(row["open_penalty"],)
        )


def _unclear_remarks(games: pd.DataFrame) -> Iterator[Doubt]:
    """One doubt for each column that has cells which could not be understood."""
    unclear = games[games["unclear_remark"].notna() & ~games["refused"]]
    columns = unclear["unclear_remark"].astype(str).str.split().str[0]
    for column, rows in unclear.groupby(columns):
        own = to_records(rows)
        message = (
            f"On {lines_of(own)}, the scores alone count, though the sheet has "
            f"{clipped(own[0]['unclear_remark'], 40)}. Correct the row, or write void. If the "
            f"column says something else, pass {column_from(str(column), '')}, or accept "
            "this doubt."
        )
        doubt = doubt_in(own, DoubtKind.unclear_remark, message)
        yield doubt._replace(facts=tuple(sorted(set(rows["unclear_remark"]))))
