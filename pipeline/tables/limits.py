"""The sizes past which a file is refused. The manual lists them."""

from pipeline.errors import ScorepipeError

ROW_BYTES = 16 << 20
COLUMNS = 16_384
JSON_NESTING = 64
# Each row may bring keys of its own, and every key becomes a whole column.
JSON_KEYS = 4_000
JSON_ARRAY_BYTES = 256 << 20
# No limit on a file: a wide table is read in batches of about this many cells.
BATCH_CELLS = 4_000_000
WORKBOOK_BYTES = 512 << 20
WORKBOOK_CELLS = 20_000_000
# Excel's own.
SHEET_ROWS = 1_048_576
SHEET_CELL_CHARACTERS = 32_767


def row_too_long(name: str, line: int) -> ScorepipeError:
    """The error for a row that passes ROW_BYTES."""
    return ScorepipeError(
        f"{name}, line {line:,}: the row is longer than the limit of {ROW_BYTES >> 20} MiB."
    )
