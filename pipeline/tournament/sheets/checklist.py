"""The one list of things to check in a result sheet, which people see in place of four.

JSON keeps the doubts, the mistakes, the refused rows and the uncounted games apart. But one mistake
is often in several of those, and here it is one line.
"""

from dataclasses import replace

from pipeline.columns.frames import to_records
from pipeline.games.scrabble import option_names as options
from pipeline.report.model import MOST_EXAMPLES, Figure, Findings, Priority, Row, Section
from pipeline.tables.sources import in_natural_order
from pipeline.tournament.checks.rows import error_sentence
from pipeline.tournament.sheets.event import SheetEvent
from pipeline.wording import counted

_COLUMNS = ("file", "line", "night", "code", "message")
_ADVICE = {
    "duplicate_game": "Delete this row.",
    "record_mismatch": "Correct the scores, or give a ruling.",
}


def _rows_without_a_doubt(sheet: SheetEvent) -> list[Row]:
    """The errors that cannot change who wins, and so have no doubt, as lines of the list."""
    event, rows = sheet.event, sheet.faulty_rows
    doubted = [game for doubt in (*event.doubts, *event.accepted) for game in doubt.games]
    ruled = event.player_games.loc[event.player_games["ruled"], "game_id"]
    is_settled = rows["game_id"].isin(ruled)
    has_doubt = rows["game_id"].isin(doubted) & (rows["error_code"] == "record_mismatch")
    rows = rows[rows["error_code"].isin(list(_ADVICE)) & ~is_settled & ~has_doubt.astype(bool)]
    return [
        row
        | {
            "code": row["error_code"],
            "message": f"{error_sentence(row)} {_ADVICE[row['error_code']]}",
        }
        for row in to_records(rows)
    ]


def with_checklist(findings: Findings, sheet: SheetEvent) -> Findings:
    """The sheet's findings, with the list in place of the doubts, and a headline to match."""
    doubts = sheet.event.doubts
    others = _rows_without_a_doubt(sheet)
    count = len(doubts) + len(others)
    lines: list[Row] = [
        doubt._asdict() | {"code": doubt.kind.name} for doubt in doubts[:MOST_EXAMPLES]
    ]
    # As among the doubts, records that fit no row come last.
    lines = sorted(
        [*lines, *others],
        key=lambda row: (
            row.get("tournament") == "",
            in_natural_order(row["file"] or ""),
            row["line"] or 0,
        ),
    )
    advice = (
        f"To accept a doubt, save the list with {options.DOUBTS.with_placeholder()}, keep only the "
        f"rows that you found correct, and pass that file as {options.ACCEPT.with_placeholder()}."
    )
    checklist = Section(
        "doubts",
        "Things to check",
        _COLUMNS,
        [{name: row.get(name) for name in _COLUMNS} for row in lines[:MOST_EXAMPLES]],
        count,
        f"--verbose shows up to {MOST_EXAMPLES}, and --doubts and --errors write the rest",
        priority=Priority.DOUBT,
        rows_on_terminal=MOST_EXAMPLES,
        rows_in_markdown=MOST_EXAMPLES,
        includes=("mismatch_examples", "error_examples", "errors", "uncounted_games"),
        advice=advice if doubts else "",
    )
    sections = [
        replace(section, for_people=checklist) if section.key == "doubts" else section
        for section in findings.sections
    ]
    is_all_settled = len(sheet.faulty_rows) > 0 and not count
    return replace(
        findings,
        doubts=[f"{counted(count, 'thing')} to check"] if count else [],
        all_clear=["nothing is left to check"] if is_all_settled else [],
        figures=[*findings.figures, Figure("to_check", "To check", count)],
        sections=sections,
    )
