"""With a list of entrants, every misspelt name is found, and no right one is doubted."""

import random
import re
from io import StringIO
from pathlib import Path

import pandas as pd
import pytest

import pipeline
from tests.support.commands import FUZZ, read_rows, write_csv
from tests.tournament.events import (
    HEADER,
    by_player,
    lines,
    mistyped,
    posted,
    sheet,
    true_event,
    true_standings,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
GAMES = ("1,Al,454,Bo,338", "1,Cy,402,Di,377", "2,Al,450,Cy,320", "2,Bo,365,Di,360")
RUN = "results in.csv --entrants e.csv --standings s.csv --doubts d.csv"
SAME_NAME = (str.upper, lambda name: name.replace(" ", "  "), lambda name: name.replace("e", "é"))


def doubts_with(cli, entrants, *games, options=""):
    Path("e.csv").write_text(lines(*entrants.split(" / ")), "utf-8")
    Path("in.csv").write_text(sheet(*games), "utf-8")
    cli(f"{RUN} {options}")
    return [(row["code"], row["message"]) for row in read_rows("d.csv")]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12 * FUZZ))
def test_each_misspelt_name_is_one_doubt_that_offers_the_right_one(cli, seed):
    rng = random.Random(seed)
    games = true_event(rng, rng.randint(8, 14), 8)
    names = sorted({name for _, name in true_standings(games)})
    listed = [*names, "Zora Lapwing", "Bye"]
    write_csv("e.csv", [("Name", "Rating"), *((name, rng.randint(700, 2000)) for name in listed)])
    typed, wrong = [list(game) for game in games], {}
    for row in rng.sample(typed, 6):
        row[2] = rng.choice(SAME_NAME)(row[2])
    for number in rng.sample(range(1, 9), seed % 4):
        row = rng.choice([own for own in typed if own[0] == number and own[4] in names])
        name = rng.choice([mistyped(rng, row[4]), row[4].split()[1], f"Sparky {'x' * number}"])
        if name.replace(" ", "").lower() != row[4].replace(" ", "").lower() and name not in wrong:
            wrong[name], row[4] = row[4], name
    write_csv("in.csv", [HEADER, *typed])
    cli(RUN)

    quoted = [re.findall(r'"([^"]+)"', row["message"]) for row in read_rows("d.csv")]
    assert sorted(quoted) == sorted(map(list, wrong.items()))
    write_csv("n.csv", [("name", "player"), *wrong.items()])
    cli(f"{RUN} --names n.csv --fail-on-doubt")
    truth = {name: " ".join(map(str, own)) for (_, name), own in true_standings(games).items()}
    assert by_player("s.csv", "wins", "losses", "spread") == truth | {"Zora Lapwing": "0 0 0"}


def test_two_entrants_are_never_taken_for_one(cli):
    games = ("1,José,400,Bo,350", "2,Jose,410,Bo,360")
    assert "similar_names" in cli.on(sheet(*games), "results").err
    doubts = doubts_with(cli, "Name / José / Jose / Bo", *games)
    assert [code for code, _ in doubts] == ["unclear_bye"]
    assert sorted(by_player("s.csv")) == ["Bo", "Jose", "José"]


def test_only_the_rating_of_the_list_reaches_the_outputs(cli):
    entrants = ("Player Name,WESPA Rating,Email", "Al,1500p,al@example.org", "Bo,unrated,", ",,")
    Path("e.csv").write_text(lines(*entrants, "Cy,0,", 'Di,"1,210",', "Ed,900,ed@example.org"))
    page = posted(cli, sheet(*GAMES), "--entrants e.csv --standings s.csv --report r.html")
    standings = {"Al": "1 1500", "Cy": "2 ", "Bo": "3 ", "Di": "4 1210", "Ed": " 900"}
    assert by_player("s.csv", "rank", "rating") == standings
    assert ("| 1 | Al | 1500 | 2-0 |" in page, len(re.findall(r"\bEd\b", page))) == (True, 1)
    assert "example.org" not in page + Path("r.html").read_text("utf-8")
    scored = pipeline.score_results(pd.read_csv("in.csv"))
    ranked = pipeline.standings(scored, entrants=pd.read_csv("e.csv"))
    assert ranked["rating"].fillna(0).tolist() == [1500, 0, 0, 1210, 900]


def test_a_rank_is_no_rating(cli):
    doubts_with(cli, "Name,Rating Rank / Al,1 / Bo,2", "1,Al,400,Bo,300")
    assert "rating" not in Path("s.csv").read_text()


def test_a_game_across_the_lists_divisions_names_the_guest(cli):
    games = ("1,Al,400,Bo,300", "1,Cy,400,Di,300", "2,Al,400,Cy,300", "2,Bo,400,Di,300")
    doubts = doubts_with(cli, "Name,Division / Al,A / Bo,A / Cy,B / Di,B", *games)
    assert [code for code, _ in doubts] == ["two_divisions"] * 2
    assert all("is in division B in --entrants" in message for _, message in doubts)


def test_rounds_outside_a_players_own_earn_no_bye_and_no_doubt(cli):
    games = ("1,Al,454,Bo,338", "2,Al,450,Cy,320", "3,Al,400,Cy,390")
    entrants = "name,first_round,last_round / Al,, / Bo,,1 / Cy,2,"
    for options in ("", "--bye-spread 50"):
        assert doubts_with(cli, entrants, *games, options=options) == []
        assert by_player("s.csv", "games") == {"Al": "3", "Bo": "1", "Cy": "2"}
    assert doubts_with(cli, entrants.replace("Cy,2", "Cy,1"), *games, options=options) == []
    assert by_player("s.csv", "wins")["Cy"] == "1"


def test_the_list_gives_the_divisions_that_a_sheet_lacks(cli):
    entrants = "Name,Division / Al,A / Bo,A / Cy,B / Di,B / Ed,A"
    assert doubts_with(cli, entrants, *GAMES[:2]) == []
    assert list(by_player("s.csv", "division", "rank").items()) == [
        *(("Al", "A 1"), ("Bo", "A 2"), ("Ed", "A "), ("Cy", "B 1"), ("Di", "B 2"))
    ]
    assert {code for code, _ in doubts_with(cli, entrants, *GAMES)} == {"two_divisions"}
    assert doubts_with(cli, entrants.replace("Division", "Class"), *GAMES) == []


def test_a_name_that_is_mistyped_on_one_row_of_a_log_is_one_doubt(cli):
    Path("e.csv").write_text(lines("Name", "Ada Wren", "Ben Otter"))
    plays = ("1,Ada Wren,QI", "1,ben otter,AT", "1,Ada Wern,ZA", "1,Ben Otter,OX", "1,Ada Wren,TO")
    cli.on(lines("Game,Player,Word", *plays), "scrabble --entrants e.csv --doubts d.csv")
    (doubt,) = read_rows("d.csv")
    assert re.findall(r'"([^"]+)"', doubt["message"]) == ["Ada Wern", "Ada Wren"]


def test_a_name_in_the_byes_file_is_checked_too(cli):
    Path("b.csv").write_text(lines("player,result,spread", "Dii,win,50"))
    entrants = "Name,Class / Al, / Bo, / Cy,C / Di,C"
    ((code, message),) = doubts_with(cli, entrants, *GAMES, options="--byes b.csv --prizes p.csv")
    assert (code, re.findall(r'"(\w+)"', message)) == ("unknown_name", ["Dii", "Di"])
    assert {row["provisional"] for row in read_rows("p.csv")} == {"true"}


def test_the_only_bye_that_is_not_typed_may_be_a_withdrawal(cli):
    games = ("1,Al,454,Bo,338", "1,Cy,50,Bye,0", "2,Al,450,Cy,320")
    ((_, message),) = doubts_with(cli, "Name / Al / Bo / Cy", *games, options="--bye-spread 50")
    assert "give their last_round" in message
    entrants = "Name,last_round / Al, / Bo,1 / Cy,"
    assert doubts_with(cli, entrants, *games, options="--bye-spread 50") == []
    assert by_player("s.csv", "games")["Bo"] == "1"


def test_one_workbook_has_the_results_and_a_tab_of_entrants_for_each_division(cli):
    with pd.ExcelWriter("all.xlsx") as book:
        for tab, names in (("A", ["Division A", "Al", "Bo"]), ("B", ["Cy", "Di", "Name"])):
            pd.DataFrame({"Name": names, "Rating": "900 (prov)"}).to_excel(book, sheet_name=tab)
        pd.read_csv(StringIO(sheet(*GAMES[:2]))).to_excel(book, sheet_name="Results", index=False)
    cli("results all.xlsx --entrants all.xlsx --standings s.csv --fail-on-doubt")
    expected = {"Al": "A 900", "Bo": "A 900", "Cy": "B 900", "Di": "B 900"}
    assert by_player("s.csv", "division", "rating") == expected


def test_tshs_files_need_no_list(cli):
    players = lines("Wren, Ada 1500 2; 400; class B", "Otter, Ben 1720 1; 380", "Lynx, Cy 0 0; 50")
    cli.on(players, "results --standings s.csv --prizes p.csv", name="a.t")
    assert list(by_player("s.csv", "rating").values()) == ["", "1500", "1720"]
    won = {row["prize"]: row["value"] for row in read_rows("p.csv") if row["player"] == "Wren, Ada"}
    assert (won["Biggest upset"], won["Best in class B"]) == ("220", "2")


@pytest.mark.parametrize("header", ["Name,Rating", "Player,Rating,Email", "Player,Club"])
def test_a_list_in_the_folder_is_no_result_sheet(cli, header):
    Path("event").mkdir()
    Path("event/spring.csv").write_text(sheet(*GAMES))
    rows = (name + ",1" * header.count(",") for name in ("Al", "Bo", "Cy", "Di"))
    Path("event/entrants.csv").write_text(lines(header, *rows))
    for options in ("", "--entrants event/entrants.csv"):
        assert cli.report(f"results event {options}")["game_count"] == 4
    Path("event/late.csv").write_text(lines("Player,Rating,Rival,Mine,Theirs", "Al,1,Di,400,300"))
    assert "late.csv" in cli.refusal("results event")


@pytest.mark.parametrize(
    ("entrants", "said"),
    [
        ("Name,Rating / Al,1500 / Al,1400", 'line 3: "Al" is on the list twice'),
        ("Name,Rating / Al,15O0", "line 2: rating"),
        ("Name,Rating / Al,2k", "line 2: rating"),
        ("Name,First round,Last round / Al,3,2", "last_round is before first_round"),
        ("First name,Surname / Al,Wren", "each whole name in one cell"),
        ("Name,Rating", "has 0 names"),
    ],
)
def test_a_list_that_cannot_be_right_stops_the_run(cli, entrants, said):
    Path("e.csv").write_text(lines(*entrants.split(" / ")))
    assert said in cli.on(sheet(*GAMES), "results --entrants e.csv", code=2).err
