"""Game records as people send them, and the ways in which a game ends."""

import gzip
import io
import tarfile
import zipfile
from pathlib import Path

import pytest

from tests.support.commands import read_rows

HEAD = "#player1 al Al Otter\n#player2 bo Bo Wren\n"
EVENTS = ">al: ACEHRTZ 8G CAT +10 10\n>bo: DEGINOS I8 .ON +4 4\n"
GAME = HEAD + EVENTS + ">al: (DS) +6 16\n"
OTHER = """\
#player1 cy Cy
#player2 di Di
>cy: 8H QI +22 22
>di: - +0 0
>cy: (A) +2 24
"""
IN_A_MAIL = f"""\
VerifySpec: round 3
> Send it by 8

{GAME}
Best,
Al
> Could you?
>
> >al: 8G CAT +10 10
"""


def totals(cli, content, options="", name="in.gcg"):
    """Each player's total in a game that counts, when no line has a fault."""
    outcome = cli.on(content, f"gcg --games g.csv {options}", name=name)
    assert set(outcome.column("error_code")) == {""}
    return {
        row["player"]: int(row["total"]) for row in read_rows("g.csv") if row["complete"] == "true"
    }


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(IN_A_MAIL, id="inside a mail"),
        pytest.param("".join(f"> {line}\n" for line in GAME.splitlines()), id="quoted in a reply"),
        pytest.param(GAME.replace(" ", "\xa0"), id="no-break spaces"),
        pytest.param(
            GAME.replace(
                ">bo", "#note I thought of\nSim: 8D HATER +24 24\nal: 8D CHART +28 28\n>bo"
            ),
            id="a note that quotes moves",
        ),
        pytest.param(
            GAME.replace("al Al Otter", "Al_Otter").replace(">al", ">Al_Otter"),
            id="a nickname for a full name",
        ),
        pytest.param(gzip.compress(GAME.encode()), id="gzipped"),
    ],
)
def test_the_game_counts(cli, content):
    assert totals(cli, content) == {"Al Otter": 16, "Bo Wren": 4}


def test_several_games_in_a_file_or_an_archive(cli):
    files = {"a.gcg": GAME, "b.gcg": OTHER, "._a.gcg": "\0", "notes.txt": "hi"}
    zipped, tarred = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as one, tarfile.open(fileobj=tarred, mode="w:gz") as other:
        for name, text in files.items():
            Path(name).write_text(text)
            one.write(name)
            other.add(name)
    for content in (zipped.getvalue(), tarred.getvalue(), f"{GAME}\n{OTHER}"):
        assert totals(cli, content) == {"Al Otter": 16, "Bo Wren": 4, "Cy": 24, "Di": 0}
    assert cli("gcg in.gcg").column("line") == ["3", "4", "5", "9", "10", "11"]
    assert "Cy, play 8H QI" in cli("explain gcg in.gcg --line 9").out


@pytest.mark.parametrize(
    ("content", "said"),
    [
        pytest.param("", "is empty", id="empty file"),
        pytest.param("player,move\nAl,pass\n", "scorepipe moves", id="table of moves"),
        pytest.param("%PDF-1.4", "a PDF", id="PDF"),
        pytest.param(b"PK\x03\x04", "Cannot read", id="truncated zip"),
        pytest.param("hello", "no events", id="plain text"),
    ],
)
def test_what_is_no_record_is_one_refused_row(cli, content, said):
    (row,) = cli.on(
        content, "gcg --standings s.csv --words w.csv --report r.html", name="in.gcg"
    ).rows
    assert said in row["error_message"]


def test_windows_letters_and_a_named_encoding(cli):
    game = GAME.replace("Al Otter", "Šárka O’Neil")
    assert "Šárka O’Neil" in totals(cli, game.encode("cp1252"))
    assert "Иван" in totals(
        cli, GAME.replace("Al Otter", "Иван").encode("koi8-r"), "--encoding koi8-r"
    )


@pytest.mark.parametrize(
    "second",
    [
        pytest.param("#id x 1\n" + HEAD + EVENTS, id="unfinished copy with the same id"),
        pytest.param(GAME.replace("Al Otter", "al_otter"), id="same moves under another spelling"),
    ],
)
def test_the_same_game_counts_once(cli, second):
    Path("1.gcg").write_text(second)
    Path("2.gcg").write_text("#id x 1\n" + GAME)
    said = cli("gcg 1.gcg 2.gcg --standings s.csv -q").err
    assert all(name in said for name in ("1.gcg", "2.gcg", "counts once"))
    assert [(row["games"], row["complete"]) for row in read_rows("s.csv")] == [("1", "true")] * 2


def test_six_scoreless_turns(cli):
    passes = ">al: EHRUVVZ - +0 10\n>bo: ADEGIIS - +0 4\n" * 3
    ending = ">bo: ADEGIIS (ADEGIIS) +-9 -5\n"
    assert totals(cli, HEAD + EVENTS + passes + ending) == {"Al Otter": 10 - 25, "Bo Wren": -5}
    assert totals(cli, HEAD + EVENTS + passes) == {"Al Otter": 10 - 25, "Bo Wren": -5}
    for unknown in ("VZ -", "EHRUVVZ -VV"):
        assert totals(cli, HEAD + EVENTS + passes.replace("EHRUVVZ -", unknown) + ending) == {}


def test_a_challenge_bonus_in_the_score(cli):
    # AN forms AN, CA and AN: 3, 5 and 2.
    game = HEAD + ">al: 8G CAT +20 20\n>bo: 9G AN +30 30\n>bo: (A) +2 32\n"
    assert totals(cli, game, "--challenge-bonus 10") == {"Al Otter": 20, "Bo Wren": 32}
    assert "--challenge-bonus 10" in cli("gcg in.gcg").rows[0]["error_message"]


def test_a_surplus_tile_is_reported_once(cli):
    events = """\
>al: QQ - +0 10
>bo: ZZ (challenge) +5 9
>bo: (QQZ) +60 69
"""
    outcome = cli.on(HEAD + EVENTS + events, "gcg", name="in.gcg")
    assert outcome.column("error_code") == ["", "", "bag_mismatch", "", ""]


@pytest.mark.parametrize(
    ("header", "events"),
    [
        pytest.param(
            "#lexicon FRA20\n", ">al: 8G KIWI +44 44\n", id="lexicon implies French tiles"
        ),
        pytest.param(
            "", ">al: 8G KIWI +44 44\n>bo: H7 M.X +13 13\n", id="scores imply French tiles"
        ),
        pytest.param(
            "#tile-distribution spanish\n",
            ">al: [CH]E?AAAA 8G [CH]E[ll] +12 12\n>bo: G8 [CH]O +7 7\n",
            id="Spanish tiles of two letters",
        ),
        pytest.param(
            "#tile-distribution english\n",
            ">al: 8G CAT +10 10\n>bo: 8G [CAT]S +6 6\n",
            id="English brackets mean played through",
        ),
        pytest.param("#board-layout standard21\n", ">al: ZZ 11K ZZ +40 40\n", id="super board"),
    ],
)
def test_the_variant_follows_from_the_record(cli, header, events):
    assert totals(cli, header + HEAD + events) == {}


def test_variants_in_lone_words(cli):
    text = """\
word,letter_multipliers,word_multiplier
churro,0:4,4
[CH]U[rr]O,2:2,
"""
    outcome = cli.on(text, "scrabble --tile-set spanish --board super --tiles t.csv")
    assert outcome.column("score") == [str((20 + 1 + 8 + 1) * 4), "23"]
    assert [row["letter"] for row in read_rows("t.csv")][:4] == ["CH", "U", "RR", "O"]
    assert cli.on("word\ncel·la\n", "wordz words --tile-set catalan").column("points") == [
        str(14 * 4)
    ]
    assert " 35" in cli("explain scrabble A --rules tournament --bingo --bingo-bonus 35").out


@pytest.mark.parametrize(
    "grid",
    [
        pytest.param(",,\n,XX,\n", id="unknown square"),
        pytest.param(",,\n,\n", id="short row"),
        pytest.param("*,\n,*\n", id="two start squares"),
    ],
)
def test_a_bad_board_names_its_line(cli, grid):
    Path("board.csv").write_text(grid)
    assert "board.csv, line 2" in cli.refusal("gcg none.gcg --board board.csv")
