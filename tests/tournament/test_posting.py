"""The players' page, sheets against game records, and the same from pandas."""

import bz2
import re
from itertools import product
from pathlib import Path

import pandas as pd
import pytest

import pipeline
from tests.support.commands import SAMPLES, read_rows
from tests.tournament.events import lines, sheet
from tests.tournament.test_results import TABLE, TOU, TSH

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TWO_ROUNDS = sheet(
    "1,Al,400,Bo,300",
    "1,Cy,350,Di,340",
    "2,Cy,500,Al,300",
    "2,Bo,390,Di,380",
)


def page(cli, text, options="", name="club_night.csv"):
    cli.on(text, f"results --page p.md {options}", name=name)
    return re.sub(r"\[(.*?)\]\(#p\d+\)|<a id.*?</a>", r"\1", Path("p.md").read_text())


def test_a_page_worked_out_on_paper(cli):
    text = page(cli, TWO_ROUNDS).replace("\N{EN DASH}", "-")
    assert text.startswith("# Club Night\n\nAfter round 2\n")
    standings = lines(
        "| 1 | Cy | 2-0 | +210 | ▲1 |",
        "| 2 | Bo | 1-1 | -90 | ▲2 |",
        "| 3 | Al | 1-1 | -100 | ▼2 |",
    )
    als_card = lines(
        "| 1 | Bo | W 400-300 | 1-0 | +100 |",
        "| 2 | Cy | L 300-500 | 1-1 | -100 |",
    )
    assert standings in text
    assert als_card in text
    assert "†" not in text


def test_a_doubt_is_provisional_and_nothing_of_ours_shows(cli):
    text = page(cli, TWO_ROUNDS.replace("390", "3900") + "3,Al,x,Di,1\n3,Bo,,Cy,", "--title Spring")
    assert re.findall(r"(\w+) †", text) == ["marked", "Bo", "Al", "Di"]
    assert text.startswith("# Spring")
    assert not re.search(r"\.csv|line|--\w|not_a_number|unlikely", text)


def test_the_events_own_name_is_the_title(cli):
    assert page(cli, TOU, name="x.tou").startswith("# Made-up Open")


@pytest.mark.parametrize(
    ("command", "sample"),
    [
        pytest.param("gcg", "tournament", id="game records"),
        pytest.param("moves", "tournament_moves.csv", id="a table of moves"),
    ],
)
def test_moves_give_a_board_for_the_best_play(cli, command, sample):
    best = cli.report(f"{command} --page p.html", SAMPLES / sample)["best"][0]
    assert f"{best['word']}, for {best['score']}" in Path("p.html").read_text()


def record(name, al, bo, title="", word="CAT"):
    """CAT is 10 and CATS 6, and the Q that is left counts twice."""
    Path("games").mkdir(exist_ok=True)
    moves = lines(
        f">Al: 8G {word} +{al - 20} {al - 20}",
        f">Bo: 8G ...S +{bo} {bo}",
        f">Al: (Q) +20 {al}",
    )
    Path("games", name).write_text(f"#title {title}\n{moves}")


def checked(cli, text):
    """Each row's error message, and the codes of the doubts about records."""
    Path("in.csv").write_text(text)
    report = cli.report("results in.csv --records games -o out.csv --standings s.csv")
    doubts = [doubt["code"] for doubt in report["doubts"] if doubt["code"].endswith("_record")]
    return [row["error_message"] for row in read_rows("out.csv")], doubts


def test_a_row_that_differs_from_its_record(cli):
    record("a.gcg", 31, 6, "Round 2")
    text = sheet(
        "1,Al,400,Bo,300",
        "2,bo,36,AL,31",
        "3,Cy,400,Di,300",
    )
    messages, doubts = checked(cli, text)
    assert (messages[0], messages[2], doubts) == ("", "", [])
    assert re.search(
        "bo 36, AL 31; .* has 6 to 31, recomputed 6 to 30; .* changes to AL", messages[1]
    )
    assert {row["player"]: row["wins"] for row in read_rows("s.csv")}["bo"] == "1"


@pytest.mark.parametrize(
    ("text", "wrong", "doubts"),
    [
        pytest.param(
            sheet(
                "1,Al,400,Bo,300",
                "2,Al,30,Bo,6",
            ),
            [False, False],
            [],
            id="both scores agree",
        ),
        pytest.param(
            sheet(
                "1,Al,400,Bo,300",
                "2,Al,30,Bo,9",
            ),
            [False, True],
            [],
            id="one score agrees, and the other is a mistake",
        ),
        pytest.param(
            sheet(
                "1,Al,400,Bo,300",
                "2,Al,410,Bo,310",
            ),
            [False, False],
            ["ambiguous_record"],
            id="two rows fit equally",
        ),
        pytest.param(
            sheet("1,Al,31,Cy,7"), [False], ["unmatched_record"], id="no row has its players"
        ),
    ],
)
def test_a_record_without_a_round_is_matched_by_its_scores(cli, text, wrong, doubts):
    record("a.gcg", 30, 6)
    messages, found = checked(cli, text)
    assert (list(map(bool, messages)), found) == (wrong, doubts)


def test_a_record_with_another_winner_is_a_doubt_until_its_scores_are_typed(cli):
    record("a.gcg", 30, 6)
    Path("in.csv").write_text(sheet("1,Al Wren,6,Bo Otter,30", "1,Al Lynx,400,Cy,300"))
    report = cli.report("results in.csv --records games --page p.md")
    (doubt,) = report["doubts"]
    assert (doubt["code"], doubt["line"], report["to_check"]) == ("record_mismatch", 2, 1)
    assert re.findall(r"\[([\w ]+)\]\S+ †", Path("p.md").read_text()) == ["Bo Otter", "Al Wren"]
    scored = pipeline.score_results(pd.read_csv("in.csv"), records="games")
    assert scored["error_code"][0] == "record_mismatch"
    assert pipeline.tournament_doubts(scored, records="games")["id"].tolist() == [doubt["id"]]

    assert checked(cli, sheet("1,Al Wren,30,Bo Otter,6")) == ([""], [])


@pytest.mark.parametrize(
    ("row", "advice"),
    [
        pytest.param("2,All,30,Bo,6", '"Al" in place of "All". Correct the name', id="a name"),
        pytest.param("1,Al,30,Bo,6", "is from round 2. Correct the round", id="the round"),
    ],
)
def test_a_mistake_in_a_recorded_game_is_one_doubt_that_the_record_answers(cli, row, advice):
    record("a.gcg", 30, 6, "Round 2")
    Path("in.csv").write_text(sheet("1,Al,400,Bo,300", row, "3,Al,410,Bo,310"))
    (doubt,) = cli.report("results in.csv --records games")["doubts"]
    assert advice in doubt["message"]


def test_first_names_that_fit_two_rows_are_matched_to_neither(cli):
    record("a.gcg", 30, 6)
    text = sheet("1,Al Wren,400,Bo Otter,300", "1,Al Lynx,410,Bo Newt,310")
    assert checked(cli, text) == (["", ""], ["ambiguous_record"])


def test_each_of_a_long_matchs_records_finds_its_own_row(cli):
    for game, letters in zip(range(60), product("AEIO", "LNRS", "TUDG"), strict=False):
        record(f"{game}.gcg", 30 + game, 6 + game % 7, word="".join(letters))
    rows = [f"Al,{30 + game},Bo,{6 + game % 7}" for game in range(60)]
    rows[17] = "Al,47,Bo,1"
    messages, doubts = checked(cli, lines("player,score1,opponent,score2", *rows[::-1]))
    assert ([place for place, message in enumerate(messages) if message], doubts) == ([42], [])


def test_records_are_read_as_gcg_reads_them(cli):
    Path("games").mkdir()
    moves = lines(
        "#note Åsa och Bo spelade två partier på lördagen, och här är det första.",
        ">Åsa: 8G CAT +10 10",
        ">Bo: 8G ...S +6 6",
        ">Åsa: (Q) +20 30",
    )
    Path("games/a.gcg.bz2").write_bytes(bz2.compress(moves.encode("cp1252")))
    Path("in.csv").write_text(sheet("1,Åsa,30,Bo,6"), "utf-8")
    report = cli.report("results in.csv --records games")
    assert report["records_checked"] == 1
    assert any("a.gcg.bz2 is not UTF-8" in notice for notice in report["notices"])

    Path("games/a.gcg.bz2").write_bytes(bz2.compress(moves.encode("mac_roman")))
    Path("in.csv").write_text(sheet("1,Åsa,30,Bo,6"), "mac_roman")
    assert cli.report("results in.csv --records games --encoding mac_roman")["records_checked"] == 1


def test_a_table_of_moves_as_records(cli):
    cli("gcg -o e.csv --games g.csv", SAMPLES / "tournament")
    sides = pd.read_csv("g.csv").assign(score=lambda games: games["recorded_total"])
    sides.loc[0, "score"] += 1
    sides[["game", "player", "score"]].to_csv("sheet.csv", index=False)
    report = cli.report("results sheet.csv --records", SAMPLES / "tournament_moves.csv")
    assert (report["errors"], report["records_checked"]) == ({"record_mismatch": 1}, 6)


def test_mis_scored_plays_are_counted_for_each_player(cli):
    record("a.gcg", 33, 4)
    cli("gcg games --stats s.parquet")
    rows = read_rows("s.parquet")
    counted = [
        [row[name] for name in ("mis_scored_plays", "points_gained", "points_lost")] for row in rows
    ]
    assert counted == [[1, 3, 0], [1, 0, 2]]


def test_statistics_of_moves_are_the_same_from_pandas(cli):
    cli("gcg --stats s.parquet", SAMPLES / "tournament")
    scored = pipeline.score_moves(pipeline.read_gcg(SAMPLES / "tournament"))
    pd.testing.assert_frame_equal(
        pipeline.tournament_statistics(scored),
        pd.read_parquet("s.parquet", dtype_backend="pyarrow"),
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        pytest.param("e.csv", TABLE + "4,Di Vole,3000,Ed Newt,299,B", id="a table with a doubt"),
        pytest.param("e.tou", TOU, id="tou"),
        pytest.param("a.t", TSH.replace("p12 1 2 0", "penalty -30"), id="tsh with a penalty"),
        pytest.param(
            "long.csv",
            lines(
                "game,player,score",
                "1,Al,300",
                "1,Bo,200",
                "1,Cy,250",
            ),
            id="a row for each of three players",
        ),
    ],
)
def test_every_kind_of_sheet_gives_the_same_from_pandas(cli, name, text):
    functions = {
        "standings": pipeline.standings,
        "games": pipeline.tournament_games,
        "stats": pipeline.tournament_statistics,
        "doubts": pipeline.tournament_doubts,
    }
    cli.on(
        text, "results " + " ".join(f"--{table} {table}.parquet" for table in functions), name=name
    )
    scored = pipeline.score_results(pipeline.read_results(name))
    for table, function in functions.items():
        expected = pd.read_parquet(f"{table}.parquet", dtype_backend="pyarrow")
        shared = expected.columns.difference(["file", "line", "message"])
        pd.testing.assert_frame_equal(
            function(scored)[shared].astype(str), expected[shared].astype(str)
        )


def test_names_may_be_a_dict():
    games = pd.DataFrame(
        {"player": ["Al", "al"], "score1": 400, "opponent": "Bo", "score2": [1, 2]}
    )
    ranked = pipeline.standings(pipeline.score_results(games), names={"al": "Al"})
    assert ranked["wins"].tolist() == [2, 0]
