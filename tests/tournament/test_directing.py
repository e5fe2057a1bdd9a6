"""The ordinary days of an event: forfeits, byes, pairings, corrections and accepted doubts."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

import pipeline
from tests.support.commands import read_rows
from tests.tournament.events import by_player, lines, posted, sheet

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RECORD = ("wins", "losses", "spread", "points")
ROUND_1 = ("1,Al,454,Bo,338", "1,Cy,402,Di,377")
ROUND_2 = ("2,Al,391,Cy,420", "2,Bo,365,Di,360")
ROUND_3 = ("3,Al,410,Di,388", "3,Bo,344,Cy,455")


def checked(cli, text, options=""):
    Path("in.csv").write_text(text)
    return cli.report(f"results in.csv -o out.csv --standings s.csv --doubts d.csv {options}")


def marked(page):
    return set(re.findall(r"\| (\w+) †", page))


def same_from_pandas(**choices):
    """Both ways to a frame give the standings in s.csv."""
    expected = [[row[name] for name in ("player", *RECORD)] for row in read_rows("s.csv")]
    for scored in (
        pipeline.score_results(pipeline.read_results("in.csv")),
        pipeline.score_results(pd.read_csv("in.csv"), decimal="."),
    ):
        ranked = pipeline.standings(scored, **choices)
        assert ranked[["player", *RECORD]].astype(str).to_numpy().tolist() == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    ("row", "bye_spread", "al", "bo"),
    [
        pytest.param("1,Al,W,Bo,F", None, "1 0 50 0", "0 1 -50 0", id="the usual spread"),
        pytest.param("1,Al,f,Bo,w", 100, "0 1 -100 0", "1 0 100 0", id="the director's spread"),
        pytest.param("1,Al,75,Bo,FF", 100, "1 0 75 0", "0 1 -75 0", id="a spread of its own"),
        pytest.param("1,Al,,Bo,Forfeit", None, "1 0 50 0", "0 1 -50 0", id="only the F"),
        pytest.param("1,Al,W,Bo,F", 0, "1 0 0 0", "0 1 0 0", id="worth no spread"),
        pytest.param("1,Al,F,Bo,F", None, "0 1 -50 0", "0 1 -50 0", id="both forfeit"),
    ],
)
def test_a_forfeit_has_a_result_and_a_spread_but_no_points(cli, row, bye_spread, al, bo):
    option = "" if bye_spread is None else f"--bye-spread {bye_spread}"
    assert checked(cli, sheet(row, ROUND_1[1]), option)["to_check"] == 0
    records = by_player("s.csv", *RECORD)
    assert (records["Al"], records["Bo"]) == (al, bo)
    same_from_pandas(bye_spread=bye_spread)


def test_a_forfeit_is_in_no_average_and_is_called_one(cli):
    text = sheet("1,Al,W,Bo,F", ROUND_1[1], *ROUND_2)
    assert "| Al | W +50 forfeit | Bo |" in posted(cli, text, "--stats stats.csv")
    assert by_player("stats.csv", "games", "mean_score", "low_game")["Al"] == "1 391 391"


def test_a_forfeit_with_a_row_for_each_player(cli):
    text = lines("game,player,score", "1,Al,W", "1,Bo,F", "2,Cy,F", "2,Di,F")
    assert checked(cli, text, "--bye-spread 60")["to_check"] == 0
    records = {"Al": "1 0 60 0", **dict.fromkeys(["Bo", "Cy", "Di"], "0 1 -60 0")}
    assert by_player("s.csv", *RECORD) == records
    same_from_pandas(bye_spread=60)


def test_the_advice_for_two_negative_scores_keeps_their_spread(cli):
    text = sheet("1,Al,-75,Bo,-75", ROUND_1[1])
    (doubt,) = checked(cli, text)["doubts"]
    winner, spread = re.search(r"the winner (\w+) and the spread (\d+)", doubt["message"]).groups()
    Path("r.csv").write_text(lines("round,player,winner,spread", f"1,Al,{winner},{spread}"))
    assert checked(cli, text, "--rulings r.csv")["to_check"] == 0
    records = by_player("s.csv", *RECORD)
    assert (records["Al"], records["Bo"]) == ("0 1 -75 0", "0 1 -75 0")


def test_a_w_without_an_f_is_refused(cli):
    assert "needs F" in cli.on(sheet("1,Al,W,Bo,338"), "results").column("error_message")[0]


@pytest.mark.parametrize("blank", [",", "0,0"])
def test_the_latest_rounds_pairings_are_still_to_be_played(cli, blank):
    one, other = blank.split(",")
    text = sheet(*ROUND_1, f"2,Al,{one},Cy,{other}", f"2,Bo,{one},Di,{other}")
    report = checked(cli, text, "--max-errors 0 --fail-on-doubt")
    assert (report["games_to_play"], report["to_check"]) == (2, 0)
    same_from_pandas()
    page = posted(cli, text)
    assert "After round 1" in page
    assert "| Al | to play | Cy |" in page
    assert not marked(page)


def test_a_bye_among_the_pairings_waits_for_its_round(cli):
    paired = sheet(*ROUND_1, "1,Ed,,Bye,", "2,Al,,Ed,", "2,Bo,,Di,", "2,Cy,,Bye,")
    checked(cli, paired, "--bye-spread 50")
    assert [by_player("s.csv", "spread")[name] for name in ("Ed", "Cy")] == ["50", "25"]
    same_from_pandas(bye_spread=50)
    checked(cli, paired.replace("Bo,,Di,", "Bo,365,Di,360"), "--bye-spread 50")
    assert by_player("s.csv", "spread")["Cy"] == "75"


def test_a_pairing_whose_result_has_a_row_of_its_own_is_passed_over(cli):
    text = sheet("1,Bo,,Al,", "1,Cy,,Di,", *ROUND_1, *ROUND_2)
    report = checked(cli, text)
    assert (report["to_check"], report["games_to_play"], report["refused"]) == (0, 0, 0)


def test_a_player_who_is_paired_twice_has_a_notice(cli):
    report = checked(cli, sheet(*ROUND_1, "2,Al,,Cy,", "2,Bo,,Al,"))
    assert "Al is paired twice in round 2, on lines 4 and 5." in report["notices"]


@pytest.mark.parametrize(
    ("row", "advice"),
    [
        pytest.param("1,Ed,50,Bey,0", 'If "Bey" means a bye, write Bye', id="Bye is mistyped"),
        pytest.param("1,Ed,60,Bye,0", "pass --bye-spread 60", id="not the director's size"),
        pytest.param("1,Ed,0,Flo,75", "type F for Ed and 75 opposite", id="a forfeit"),
    ],
)
def test_an_odd_bye_or_forfeit_has_advice_that_fits_it(cli, row, advice):
    (doubt,) = checked(cli, sheet(*ROUND_1, row), "--bye-spread 50")["doubts"]
    assert advice in doubt["message"]


@pytest.mark.parametrize("games", ["1111", "1112"])
def test_a_mistyped_games_number_is_one_doubt_where_each_player_has_a_row(cli, games):
    first = ["1,1,Al,454", "1,1,Bo,338", "1,2,Cy,402", "1,2,Di,377"]
    sides = zip(games, ["Al,391", "Cy,420", "Bo,365", "Di,360"], strict=True)
    text = lines("round,game,player,score", *first, *(f"2,{game},{side}" for game, side in sides))
    assert [doubt["code"] for doubt in checked(cli, text)["doubts"]] == ["crowded_game"]
    assert marked(posted(cli, text)) == {"Al", "Bo", "Cy", "Di"}


def test_a_column_of_bytes_is_left_alone():
    games = {"player": ["Al"], "score1": "W", "opponent": "Bo", "score2": "F", "photo": b"\xff"}
    scored = pipeline.score_results(pd.DataFrame(games))
    assert pipeline.standings(scored, bye_spread=70)["spread"].tolist() == [70, -70]


def test_a_pairing_is_overdue_once_a_later_round_has_a_result(cli):
    text = sheet(*ROUND_1, "2,Al,,Cy,", ROUND_2[1], "3,Bo,344,Di,455", "3,Al,,Cy,")
    report = checked(cli, text)
    assert (report["errors"], report["to_check"]) == ({"missing_value": 1}, 1)
    assert marked(posted(cli, text)) == {"Al", "Cy"}
    assert not marked(posted(cli, text, "--accept d.csv"))


FIVE = sheet(
    *ROUND_1,
    "2,Al,391,Cy,420",
    "2,Bo,365,Ed,360",
    "3,Al,410,Di,388",
    "3,Ed,455,Cy,344",
)


def test_whoever_alone_sits_out_gets_a_bye_or_else_one_doubt(cli):
    (doubt,) = checked(cli, FIVE)["doubts"]
    assert "Ed in round 1, Di in round 2 and Bo in round 3" in doubt["message"]
    assert marked(posted(cli, FIVE)) == {"Ed", "Di", "Bo"}
    checked(cli, FIVE, re.search(r"--bye-spread \d+", doubt["message"])[0])
    records = by_player("s.csv", *RECORD)
    assert [records[name] for name in ("Ed", "Di", "Bo")] == [
        "2 1 156 815",
        "1 2 3 765",
        "2 1 -61 703",
    ]
    same_from_pandas(bye_spread=50)
    checked(cli, FIVE + "3,Bo,0,Bye,0\n", "--bye-spread 50")
    assert by_player("s.csv", *RECORD)["Bo"] == "1 1 -111 703"


def test_a_typed_bye_of_the_directors_size_is_believed_and_an_empty_one_is_worth_it(cli):
    text = sheet(ROUND_1[0], "1,Cy,300,Bye,0", "2,Al,391,Cy,420", "2,Bo,,Bye,")
    advice = [doubt["message"] for doubt in checked(cli, text)["doubts"]]
    assert ["--bye-spread" in message for message in advice] == [True, True]
    assert checked(cli, text, "--bye-spread 300")["to_check"] == 0
    assert by_player("s.csv", "spread") == {"Cy": "329", "Bo": "184", "Al": "87"}
    same_from_pandas(bye_spread=300)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("correction", "ruling", "al"),
    [
        pytest.param("1,Al,445,Bo,338", "1,Al,Bo,Al,107,", "1 0 107 445", id="one score"),
        pytest.param("1,Al,445,Bo,338", "1,Al,Bo,Al,116,", "1 0 116 454", id="the first is right"),
        pytest.param("1,Al,445,Bo,338", ",Al,Bo,Al,,in.csv:4", "1 0 107 445", id="by its line"),
        pytest.param("1,Al,445,Bo,338", "1,Al,Bo,Al,9,", "1 0 9 0", id="neither is right"),
        pytest.param("1,Al,338,Bo,454", "1,Al,Bo,Bo,,", "0 1 -116 338", id="the wrong winner"),
        pytest.param("1,Al,444,Bo,348", "1,Al,Bo,Al,96,", "1 0 96 444", id="both scores"),
    ],
)
def test_a_ruling_settles_a_correction(cli, correction, ruling, al):
    text = sheet(*ROUND_1, correction)
    (doubt,) = checked(cli, text)["doubts"]
    assert "give a ruling" in doubt["message"]
    Path("r.csv").write_text(lines("round,player,opponent,winner,spread,game", ruling))
    assert checked(cli, text, "--rulings r.csv")["to_check"] == 0
    assert by_player("s.csv", *RECORD, "complete")["Al"] == f"{al} true"
    if "in.csv" not in ruling:
        same_from_pandas(rulings="r.csv")


def test_a_ruling_that_fits_both_versions_must_give_the_spread(cli):
    Path("in.csv").write_text(sheet(*ROUND_1, "1,Al,445,Bo,338"))
    Path("r.csv").write_text(lines("round,player,opponent,winner", "1,Al,Bo,Al"))
    assert "won by 116 or 107" in cli.refusal("results in.csv --rulings r.csv")


def test_an_accepted_doubt_stays_so_when_rows_move_and_comes_back_when_its_game_changes(cli):
    odd = ["1,Al,954,Bo,338", "1,Cy,402,Di,77"]
    checked(cli, sheet(*odd, *ROUND_2))
    header, first, _ = Path("d.csv").read_text().splitlines()
    Path("ok.csv").write_text(lines(header, first))

    moved = sheet(*ROUND_2, odd[1], "1,Bo,338,Al,954")
    report = checked(cli, moved, "--accept ok.csv")
    assert (report["doubt_count"], report["doubts_accepted"]) == (1, 1)
    assert "1 doubt was accepted" in report["headline"]
    assert marked(posted(cli, moved, "--accept ok.csv", name="renamed.csv")) == {"Cy", "Di"}
    Path("d.csv").rename("ok too.csv")
    checked(cli, moved, "--accept ok.csv --accept 'ok too.csv' --fail-on-doubt")

    report = checked(cli, moved.replace("954", "955"), "--accept ok.csv")
    assert (report["doubt_count"], report["doubts_accepted"]) == (2, 0)


def test_doubts_are_accepted_from_pandas_and_in_moves(cli):
    games = pd.DataFrame({"player": ["Al"], "score1": 954, "opponent": "Bo", "score2": 338})
    scored = pipeline.score_results(games)
    doubts = pipeline.tournament_doubts(scored)
    assert (len(doubts), len(pipeline.tournament_doubts(scored, accept=doubts))) == (1, 0)

    moves = lines("player,move", "Al,8G CAT", "Bo,8G ...S", "Al,nonsense")
    assert "Fix the row" in cli.on(moves, "moves --doubts d.csv --fail-on-doubt", code=1).err
    cli.on(moves, "moves --accept d.csv --fail-on-doubt")


def test_a_file_without_ids_cannot_be_accepted(cli):
    Path("in.csv").write_text(sheet(*ROUND_1))
    Path("old.csv").write_text(lines("code,player,message", "missing_game,Al,x"))
    assert "rows that --doubts gives" in cli.refusal("results in.csv --accept old.csv")


def test_people_see_one_list_in_the_order_of_the_sheet_and_json_keeps_its_own(cli):
    text = lines(
        "round,winner,score1,loser,score2",
        "1,Al,45,Bo,338",
        "1,Cy,402,Di,377",
        "1,Cy,402,Di,377",
        "2,Cy,x,Al,391",
        "2,Bo,365,Di,360",
    )
    said = cli.on(text, "results --report r.md --report r.html --report r.json").err
    codes = ["unlikely_score", "duplicate_game", "uncounted_game"]
    for shown in (said, Path("r.md").read_text(), Path("r.html").read_text()):
        assert "3 things to check." in shown
        assert re.findall("|".join([*codes, "winner_mismatch", "not_a_number"]), shown) == codes
    report = json.loads(Path("r.json").read_text())
    lists = ("doubts", "mismatch_examples", "error_examples", "uncounted_games")
    assert [len(report[key]) for key in lists] == [2, 1, 2, 1]


@pytest.mark.parametrize(
    ("rows", "told"),
    [
        pytest.param(
            [*ROUND_1, ROUND_2[0], "1,Bo,365,Di,360", *ROUND_3],
            "line 5 is probably from round 2",
            id="the round before",
        ),
        pytest.param(
            [*ROUND_1, *ROUND_2, "2,Al,410,Di,388"],
            "line 6 is probably from round 3",
            id="the first game of a new round",
        ),
        pytest.param(
            [*ROUND_1, *ROUND_2, "2,Al,410,Di,388", "2,Bo,344,Cy,455"],
            "lines 6 and 7 are probably from round 3",
            id="a whole round",
        ),
        pytest.param(
            [ROUND_1[0], "11,Cy,402,Di,377", *ROUND_2, *ROUND_3],
            "line 3 is probably from round 1",
            id="a doubled digit in the first round",
        ),
        pytest.param(
            [*ROUND_1, *ROUND_2, ROUND_3[0], "1,Bo,344,Cy,455"],
            "line 7 is probably from round 3",
            id="in the last round",
        ),
        pytest.param(
            [*ROUND_1, ROUND_2[0], "3,Bo,365,Di,360"],
            "line 5 is probably from round 2",
            id="the last game has the next round's number",
        ),
        pytest.param(
            [*ROUND_1, "1,Ed,50,Bye,0", ROUND_2[0], "2,Bo,365,Ed,360", "3,Di,50,Bye,0"],
            "line 7 is probably from round 2",
            id="so has the last bye",
        ),
        pytest.param(
            [
                *("2,Al,454,Bo,338", ROUND_1[1], "2,Al,391,Ed,420", "2,Cy,365,Bo,360"),
                *("3,Al,400,Di,344", "3,Ed,399,Cy,355"),
            ],
            "line 2 is probably from round 1",
            id="the first row, among untyped byes",
        ),
    ],
)
def test_a_mistyped_round_is_named_as_that(cli, rows, told):
    report = checked(cli, sheet(*rows), "--bye-spread 50")
    # Some of these sheets also have a round that is not whole yet, or a bye in the first.
    (doubt,) = (
        own for own in report["doubts"] if own["code"] not in ("missing_game", "unclear_bye")
    )
    assert told in doubt["message"]


def test_a_mistyped_round_marks_only_its_own_players(cli):
    assert marked(posted(cli, sheet(*ROUND_1, ROUND_2[0], "1,Bo,365,Di,360", *ROUND_3))) == {
        "Bo",
        "Di",
    }


def test_numbered_players_who_play_seldom_are_in_no_doubt(cli):
    rows = [
        f"{game},Player {game * 7 % 61:05},400,Player {61 + game * 3 % 19:05},{300 + game}"
        for game in range(1, 60)
    ]
    report = checked(cli, sheet(*rows))
    assert (report["to_check"], report["notices"]) == (0, [])


def test_totals_by_round_with_a_refused_game(cli):
    checked(cli, sheet(*ROUND_1, "2,Al,abc,Cy,420"), "--by round --totals t.csv")
    assert [list(row.values()) for row in read_rows("t.csv")] == [
        ["1", "2", "0", "141", "116"],
        ["2", "1", "1", "0", ""],
    ]


def test_a_repeated_row_where_each_player_has_one(cli):
    text = lines("game,player,score", "1,Al,400", "1,Bo,350", "1,Bo,350", "2,Al,410", "2,Bo,")
    assert checked(cli, text)["errors"] == {"duplicate_game": 1, "missing_value": 1}
    assert by_player("s.csv", *RECORD) == {"Al": "1 0 50 400", "Bo": "0 1 -50 350"}


def test_a_bad_score_keeps_its_doubt_and_its_line_through_read_results(cli):
    Path("in.csv").write_text(sheet(ROUND_1[0], "1,Cy,4O2,Di,377"))
    frame = pipeline.read_results("in.csv")
    (doubt,) = pipeline.tournament_doubts(pipeline.score_results(frame)).to_dict("records")
    assert (doubt["file"], doubt["line"], '"4O2"' in doubt["message"]) == ("in.csv", 3, True)
    frame.loc[1, ["player_score", "opponent_score"]] = 402, 377
    assert pipeline.tournament_doubts(pipeline.score_results(frame)).empty
