"""Advice about headers is followed to the letter, and is right or is not given."""

import random
import re
import warnings
from pathlib import Path

import pandas as pd
import pytest

import pipeline
from tests.support.commands import FUZZ, write_csv
from tests.support.headers import TABLES, made_up_headers

SHEET = "1,Wren,Otter,454,338\n"


def options_in(said):
    """Each --column that a message gives with a header, or with the word HEADER."""
    return re.findall(r'--column "(\w+)=([^"]+)"', said)


def follow_advice(cli, table, headers):
    """Run as a user who types each suggestion as it is, and who knows what HEADER stands for.

    Gives the last run, and how many runs were refused.
    """
    chosen, refusals, rules = {}, 0, ""
    while True:
        options = [f"--column={name}={header}" for name, header in chosen.items()]
        outcome = cli(f"{table.command} in.csv -q {rules}", *options, code=None)
        refusals += outcome.code == 2
        new = {}
        for name, header in options_in(outcome.err):
            if header != "HEADER":
                assert header == headers.get(name), outcome.err
            if name not in chosen and (name in headers or f'"{name}="' in outcome.err):
                new[name] = headers.get(name, "")
        if "--rules plain" in outcome.err and not rules:
            rules = "--rules plain"
        elif not new:
            return outcome, refusals
        chosen |= new


@pytest.mark.slow
@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_advice_on_plausible_headers_gives_the_right_result(cli, table):
    for seed in range(24 * FUZZ):
        rng = random.Random(f"{table.command} {seed}")
        headers, others = made_up_headers(table, rng)
        columns = [[headers[name], *cells] for name, cells in table.cells.items()]
        columns += [[header, 2, 3] for header in others]
        write_csv("in.csv", zip(*rng.sample(columns, len(columns)), strict=True))

        outcome, refusals = follow_advice(cli, table, headers)
        # One refusal is about the headers, and a second may be about what an unread column holds.
        assert (outcome.code, refusals <= 2) == (0, True), (headers, others, outcome.err)
        assert outcome.column(table.result) == table.expected, (headers, others)


@pytest.mark.parametrize(
    ("command", "header", "said"),
    [
        ("scrabble", "id,wrod", 'nearest to "word" is "wrod"'),
        ("results", "player,oponent,score1,score2", 'nearest to "opponent" is "oponent"'),
        ("scrabble", "word,leter_multiplier", '"leter_multiplier" looks like'),
        ("scrabble --rules tournament", "word,blnaks", '"blnaks" looks like "blanks"'),
        ("wordz levels --accumulate", "name,players,points", 'nearest to "player" is "players"'),
    ],
)
def test_a_near_header_is_named_but_the_user_chooses(cli, command, header, said):
    message = cli.on(f"{header}\n", command, code=2).err
    assert said in message
    assert {own for _, own in options_in(message)} == {"HEADER"}


def test_the_unread_headers_are_the_candidates(cli):
    said = cli.on(f"round,player,opponent,home,away\n{SHEET}", "results", code=2).err
    assert 'no column "player_score" or "opponent_score"' in said
    assert 'If it is "home" or "away", pass' in said


def test_the_api_advises_one_argument_for_all_the_columns():
    frame = pd.DataFrame([["Wren", 400]], columns=["plyer", "ponits"])
    with pytest.raises(pipeline.ScorepipeError) as refusal:
        pipeline.score_wordz_levels(frame, accumulate=True)
    assert 'columns={"player": "HEADER", "points": "HEADER"}' in str(refusal.value)


@pytest.mark.parametrize(
    ("header", "command", "said"),
    [
        pytest.param(
            "game,player,opponent,home,away",
            "results",
            'no column "player_score" or "opponent_score"',
            id="an opponent needs a score",
        ),
        pytest.param(
            "player,opponent,for,against,points",
            "results",
            '--column "opponent_score=HEADER" --column "player_score=HEADER"',
            id="a guess is asked for too",
        ),
        pytest.param(
            "player,points,opponent,points", "results", "stands twice", id="a repeated header"
        ),
        pytest.param("total,total_score", "wordz levels", "could each be", id="two aliases"),
        pytest.param(
            "player,total_points",
            "wordz levels --accumulate",
            "leave out --accumulate",
            id="totals for sessions",
        ),
        pytest.param("اللاعب،الخصم", "results", "between its columns", id="Arabic commas"),
    ],
)
def test_one_message_says_all_that_is_needed(cli, header, command, said):
    assert said in cli.on(f"{header}\n", command, code=2).err


@pytest.mark.parametrize("second", ["Score", "Score.1", "Score_1", "Score1"])
def test_a_renamed_repeat_of_score_is_the_second_score(cli, second):
    outcome = cli.on(f"Player,Score,Opponent,{second}\nWren,454,Otter,338\n", "results -q")
    assert (outcome.column("spread"), outcome.err) == (["116"], "")


def test_whole_games_that_pass_for_one_player_each_are_a_doubt(cli):
    text = "game,player,score,versus,against\n1,Wren,400,Otter,300\n1,Lynx,350,Heron,420\n"
    Path("in.csv").write_text(text + "2,Wren,380,Heron,390\n2,Otter,360,Lynx,340\n")
    said = cli.report("results in.csv")["doubts"][0]["message"]
    assert options_in(said)[-2:] == [("opponent", "HEADER"), ("opponent_score", "HEADER")]
    outcome = cli("results in.csv -q --column opponent=versus --column", "opponent_score=against")
    assert outcome.column("spread") == ["100", "-70", "-10", "20"]


@pytest.mark.parametrize(
    ("header", "cells", "unread"),
    [
        ("opponent", ["Otter", "Wren", "Lynx", "Wren"], "opponent"),
        ("الخصم", ["Otter", "Wren", "Lynx", "Wren"], "opponent"),
        ("opp_score", [300, 400, 360, 350], "opponent_score"),
    ],
)
def test_rows_of_one_player_that_also_give_the_other_side_have_a_way_out(
    cli, header, cells, unread
):
    sides = ["1,Wren,400", "1,Otter,300", "2,Wren,350", "2,Lynx,360"]
    rows = "".join(f"{side},{cell}\n" for side, cell in zip(sides, cells, strict=True))
    said = cli.on(f"game,player,player_score,{header}\n{rows}", "results", code=2).err
    assert f'go by "game", pass --column "{unread}="' in said
    outcome = cli(f"results in.csv -q --column {unread}=")
    assert (outcome.column("spread"), outcome.err) == (["100", "-100", "-10", "10"], "")


def test_numbered_scores_belong_to_numbered_players(cli):
    outcome = cli.on("player1,player2,p2score,p1score\nWren,Otter,338,454\n", "results")
    assert outcome.column("spread") == ["116"]


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("results", "Round,Table,Player,Score,Opponent,Score\n1,4,Wren,454,Otter,338"),
        ("results", f"Round,Winner,Opponent,Winners Score,Opponents Score\n{SHEET}"),
        ("results", "Table,Player,Score,Opponent,Opp Score\n4,Wren,454,Otter,338"),
        ("scrabble", "id,word,points\n1,qi,11"),
        ("wordz levels", "user,total,country\nWren,400,FR"),
        ("moves", "player,move,score\nWren,8G CAT,10"),
    ],
)
def test_a_plain_reading_is_told_only_on_request(cli, command, text):
    assert cli.on(text, f"{command} -q --report report.md").err == ""
    assert "was read as" not in Path("report.md").read_text()
    assert "was read as" in cli(f"{command} in.csv --verbose").err
    assert any("was read as" in notice for notice in cli.report(f"{command} in.csv")["notices"])


def test_a_run_in_parts_keeps_a_certain_reading_quiet(cli):
    assert cli.on("mot\nqi\n", "scrabble -q -o out/").err == ""
    assert cli("scrabble in.csv -q -o out/ --resume").err == ""


def test_the_api_refuses_only_a_guess():
    with warnings.catch_warnings(action="error"):
        pipeline.score_scrabble(pd.DataFrame({"mot": ["qi"]}))
    with pytest.raises(pipeline.ScorepipeError, match="could each be"):
        pipeline.score_wordz_levels(pd.DataFrame({"total": [4], "career": [400]}))


def test_a_side_file_is_not_sent_to_the_option_for_the_input(cli):
    Path("byes.csv").write_text("player,result,spread,divison\nLynx,win,50,B\n")
    said = cli.on(
        f"round,player,opponent,score1,score2\n{SHEET}", "results --byes byes.csv", code=2
    ).err
    assert 'looks like "division". To read it so, rename it' in said
    assert "--column" not in said


def test_our_own_cases_get_no_advice(cli):
    cli("cases scrabble --rows 20 -o cases.csv")
    assert cli("verify scrabble cases.csv --actual score=expected_score -q").err == ""
