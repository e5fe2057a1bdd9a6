import pytest

from tests.support.commands import write_csv

NAMES = [
    "<script>alert(1)</script>",
    "a|b",
    "[red]x",
    "![x](y)",
    "ليلى",
    "*a* _b_ `c` &amp; \\",
    ":smile: @all",
]


@pytest.fixture
def odd_names(cli):
    write_csv(
        "in.csv",
        [
            ["player", "word", "recorded_score"],
            *([name, "z" * size, 1] for size, name in enumerate(NAMES, 1)),
        ],
    )
    return NAMES
