"""The results that a release got wrong, each with the value that is right.

Work each value out from the rules, and never copy it from a run. Corrections apply in order, so
add a new one last. The cells of a CSV file are text.
"""

from tests.compatibility import pins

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
]
