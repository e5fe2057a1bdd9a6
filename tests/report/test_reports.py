import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from markdown_it import MarkdownIt

from tests.support.commands import SAMPLES, TABLE_COMMANDS, write_csv

REPORTS = "-o out.parquet --report r.md --report r.html"


def test_names_stay_text(cli, odd_names):
    said = cli(f"scrabble in.csv {REPORTS} --report r.json").err
    assert {row["player"] for row in json.loads(Path("r.json").read_text())["groups"]} == set(
        odd_names
    )
    cells = [
        token.children
        for token in MarkdownIt("gfm-like", {"linkify": False}).parse(Path("r.md").read_text())
        if token.children
    ]
    assert {
        "".join(part.content for part in parts)
        for parts in cells
        if {part.type for part in parts} <= {"text", "code_inline"}
    } >= set(odd_names)
    assert all(name in said for name in odd_names)
    assert "<script>alert" not in Path("r.html").read_text()


def test_no_escape_reaches_the_terminal(cli):
    attack = "\x1b]0;x\x07\x9b2J\u202e[bold]"
    write_csv(
        f"{attack}.csv",
        [["player", "word", attack], [attack, attack, attack], [attack, "a", attack]],
    )
    runs = [
        ("scrabble -o out.csv", f"{attack}.csv", "--by", attack),
        ("wordz levels", f"{attack}.csv"),
        ("scrabble", attack),
        ("scrabble", f"--{attack}"),
    ]
    for arguments in (*runs, ("explain scrabble", attack), ("explain catan --json", attack)):
        outcome = cli(*arguments, code=None)
        assert not re.search("[\x1b\x07\x9b\u202e]", outcome.out + outcome.err)
        assert "[bold]" in outcome.err


@pytest.mark.parametrize(("command", "sample"), [*TABLE_COMMANDS.items(), ("gcg", "tournament")])
def test_every_rendering_has_the_same_figures(cli, command, sample):
    said = cli(f"{command} {REPORTS} --verbose --report r.json", SAMPLES / sample).err
    data, markdown, page = (
        json.loads(Path("r.json").read_text()),
        Path("r.md").read_text(),
        Path("r.html").read_text(),
    )
    figures = re.findall(r"<dt>(.*?)</dt><dd>(.*?)</dd>", page)
    assert 3 <= len(figures) <= 5
    in_json = {f"{value:,}" for value in data.values() if isinstance(value, int | float)}
    assert {value for _, value in figures} <= in_json
    for label, value in figures:
        assert f"| {label} | {value} |" in markdown
        assert f"{label} {value}" in said
    assert all(data["headline"] in " ".join(text.split()) for text in (said, markdown, page))


def test_all_rows_refused(cli):
    write_csv("in.csv", [["word"], *[["?"]] * 500])
    report = cli.report(f"scrabble in.csv {REPORTS}")
    assert (report["headline"], report["mean"], report["best"]) == (
        "500 of 500 rows were refused; no recorded score was compared.",
        None,
        [],
    )
    assert "Showing 3 of 500; --errors PATH writes them all." in Path("r.md").read_text()


@pytest.mark.parametrize(("command", "key"), [("scrabble", "groups"), ("wordz levels", "players")])
def test_a_million_players(cli, command, key):
    numbers = pa.array(np.arange(10**6))
    pq.write_table(
        pa.table(
            {
                "player": numbers.cast(pa.string()),
                "word": pa.repeat("cat", 10**6),
                "total_points": numbers,
            }
        ),
        "in.parquet",
    )
    report = cli.report(f"{command} in.parquet {REPORTS}")
    assert len(report[key]) + report["omitted"][key] == 10**6
    assert Path("r.html").stat().st_size < 300_000


def test_the_spread_counts_every_row_once(cli):
    totals = [0, 100, 10**4, 10**6, 10**9, 10**10, 10**14, 10**18] * 3 + list(range(0, 10**6, 997))
    write_csv("in.csv", [["total_points"], *([total] for total in totals)])
    levels = [int(level) for level in cli("wordz levels in.csv").column("level")]
    bars = cli.report("wordz levels in.csv --batch-rows 50")["spread"]
    assert [bar["rows"] for bar in bars] == [
        sum(bar["from"] <= level <= bar["to"] for level in levels) for bar in bars
    ]
    assert sum(bar["rows"] for bar in bars) == len(totals)


def test_mentions_are_code_and_a_failure_body_has_its_message(cli):
    cli.on("player,word\n@al #12 GH-3,?\n", "scrabble --report r.md --report r.xml")
    assert "`@al` `#12` `GH-3`" in Path("r.md").read_text(encoding="utf-8")
    failure = ElementTree.parse("r.xml").find(".//failure")
    assert failure.text.startswith(failure.get("message"))
