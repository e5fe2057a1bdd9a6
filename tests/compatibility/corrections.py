"""The results that a release got wrong, each with the value that is right.

Work each value out from the rules, and never copy it from a run. Corrections apply in order, so
add a new one last. The cells of a CSV file are text.
"""

from tests.compatibility import pins

_OTTER = {"player": "otter"}
_OTTERS_CHANGE = {**_OTTER, "previous_level": 3, "level": 2, "total_points": 450, "complete": False}
_OTTERS_CHANGE_AS_TEXT = {name: str(cell).lower() for name, cell in _OTTERS_CHANGE.items()}


def _otter_goes_down(*summary):
    return [
        pins.Change([*summary, "players_down"], 2, 3),
        pins.Change([*summary, "players_held_back"], 6, 5),
        pins.Change([*summary, "moves", {"players": "go down"}, "count"], 2, 3),
        pins.Change([*summary, "moves", {"players": "are held back"}, "count"], 6, 5),
        pins.Drop([*summary, "held_back", _OTTER]),
        pins.Change([*summary, "levels_before_and_after", {"level": "2"}, "after"], 1, 2),
        pins.Change([*summary, "levels_before_and_after", {"level": "3"}, "after"], 2, 1),
    ]


def _finches_are_only_too_low(column, *table):
    return [
        pins.Change([*table, {"player": name}, column], "either", "too_low")
        for name in ("Finch", "finch")
    ]


def _wrong_winner_of_line_2(number):
    """The new doubt, with its line as this kind of file holds a number."""
    return {"code": "record_mismatch", "player": "Otter", "line": number(2), "round": "1"}


CORRECTIONS = [
    pins.Correction(
        "A recorded level that is the same on all of a player's rows is today's, so it is compared "
        "once, with their last total. Otter's 2 was also compared after the first session.",
        {
            "version_1_extended/sessions.csv": [
                pins.Change([{"player": "otter", "session_id": "s1"}, "level_delta"], "0", ""),
            ],
            # Two of Wren's rows, and one each of Lynx, Otter and Marten.
            "version_1_extended/export.json": [pins.Change(["compared"], 6, 5)],
            "version_1_extended/folder/part-000000.parquet": [
                pins.Change([{"player": "otter", "session_id": "s1"}, "level_delta"], 0, None),
            ],
            # Without --session, Wren's repeated row counts too.
            "version_1_extended/folder/_manifest.json": [
                pins.Change(["summary", "compared"], 7, 6),
            ],
        },
    ),
    pins.Correction(
        "Otter has 450, a refused 300, and perhaps the 30 and -20 of the rows with no player. "
        "All from 430 to 780 is level 2, so the change from 3 is certain, and was held back.",
        {
            # A third player goes down, where --max-down allows two.
            "version_1_ledger/commands.txt": [pins.Change([0, "exit code"], 0, 1)],
            "version_1_ledger/changes.csv": [pins.Add([1], _OTTERS_CHANGE_AS_TEXT)],
            "version_1_ledger/too_many_down.csv": [pins.Add([1], _OTTERS_CHANGE_AS_TEXT)],
            "version_1_ledger/players.csv": [pins.Change([_OTTER, "stored_level"], "3", "2")],
            "version_1_ledger/players.parquet": [pins.Change([_OTTER, "stored_level"], 3, 2)],
            "version_1_ledger/export.json": _otter_goes_down(),
            "version_1_ledger/folder/_manifest.json": _otter_goes_down("summary"),
            "version_1_ledger/api/history_with_stored_levels.json": [
                pins.Add(["changes", 1], _OTTERS_CHANGE),
                pins.Change(["players", _OTTER, "stored_level"], 3, 2),
            ],
        },
    ),
    pins.Correction(
        "The spellings of Finch have no correction and share no session, so neither can take from "
        "the other's total.",
        {
            "version_1_ledger/players.csv": _finches_are_only_too_low("doubt"),
            "version_1_ledger/players.parquet": _finches_are_only_too_low("doubt"),
            "version_1_ledger/doubts.csv": _finches_are_only_too_low("direction"),
            "version_1_ledger/doubts.parquet": _finches_are_only_too_low("direction"),
            "version_1_ledger/export.json": _finches_are_only_too_low("direction", "doubts"),
            "version_1_ledger/folder/_manifest.json": _finches_are_only_too_low(
                "direction", "summary", "doubts"
            ),
            "version_1_ledger/api/history_with_stored_levels.json": [
                *_finches_are_only_too_low("doubt", "players"),
                *_finches_are_only_too_low("direction", "doubts"),
            ],
        },
    ),
    pins.Correction(
        "The sheet has Otter beat Heron on line 2, and the game's record has Heron win by 308 to "
        "298. That was only a mistake, and so the wrong winner was posted as final.",
        {
            "version_1_ledger/results_doubts.csv": [pins.Add([0], _wrong_winner_of_line_2(str))],
            "version_1_ledger/results.json": [
                pins.Add(["doubts", 0], _wrong_winner_of_line_2(int)),
                pins.Change(["doubt_count"], 11, 12),
            ],
        },
    ),
    pins.Correction(
        "The game of Lynx and Marten is refused and counts for nobody, as the command said. From a "
        "frame it had no doubt, since it was taken for a game still to be played.",
        {
            "version_1_ledger/api/released_frame_of_results.json": [
                pins.Add(["doubts", 6], {"code": "uncounted_game", "player": "Lynx", "line": 10}),
            ],
        },
    ),
]
