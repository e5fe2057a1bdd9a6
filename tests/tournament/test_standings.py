"""Standings from lone plays, and from frames that the API has scored."""

from pathlib import Path

import pandas as pd
import pytest

import pipeline
from tests.support.commands import SAMPLES, read_rows
from tests.tournament.events import lines

# Game 1 is a tie. In game 2, ZA (11) was written as 21, which gave Cy the win. Game 4 has one
# player.
PLAYS = """game,player,turn,word,adjustment,recorded_score
1,Al,1,QI,,11
1,Bo,1,ZA,,11
2,Cy,1,ZA,,21
2,Di,1,JO,,9
2,Di,1,OX,,9
3,Al,1,QUIZ,,22
3,Cy,1,CAT,,5
3,Cy,2,,-10,-10
4,Bo,1,JAZZ,,29
"""


@pytest.mark.parametrize("batch_rows", [1, 1000])
def test_a_small_event_worked_out_on_paper(cli, batch_rows):
    Path("plays.csv").write_text(PLAYS)
    Path("byes.csv").write_text("player,result,spread\nBo,win,50\n")
    report = cli.report(
        (
            "scrabble plays.csv --rules tournament --byes byes.csv --standings s.parquet "
            "--games g.parquet"
        ),
        "--batch-rows",
        batch_rows,
    )
    assert [list(row.values()) for row in read_rows("s.parquet")] == [
        # rank, player, games, wins, losses, ties, spread, points, best play, complete
        [1, "Bo", 2, 1, 0, 1, 50, 11, 11, False],
        [2, "Al", 2, 1, 0, 1, 27, 33, 22, True],
        [3, "Di", 1, 1, 0, 0, 7, 18, 18, True],
        [4, "Cy", 2, 0, 2, 0, -34, 6, 11, True],
    ]
    changed = [
        (row["player"], row["recorded_total"], row["total"])
        for row in read_rows("g.parquet")
        if row["result_changed"]
    ]
    assert changed == [("Cy", 21, 11), ("Di", 18, 18)]
    assert report["uncounted_games"] == [{"game": "4", "reason": "is unfinished"}]
    assert (
        report["headline"]
        == "2 doubts; 1 of 9 plays was mis-scored; 1 result changes; 1 game counts for nobody."
    )


def test_a_refused_row_voids_its_game_and_equals_share_a_rank(cli):
    plays = lines(
        "game,player,word",
        "1,Al,QI",
        "1,Bo,ZA",
        "2,Al,QUIZ",
        "2,Cy,C4T",
    )
    cli.on(plays, "scrabble --standings s.parquet")
    assert [(row["rank"], row["games"], row["complete"]) for row in read_rows("s.parquet")] == [
        (1, 1, False),
        (1, 1, True),
        (3, 0, False),
    ]


def test_the_sample_tournament_is_the_same_in_both_forms(cli):
    cli("gcg --standings records.csv", SAMPLES / "tournament")
    report = cli.report(
        "scrabble --rules tournament --standings table.csv", SAMPLES / "tournament_plays.csv"
    )
    assert read_rows("records.csv") == read_rows("table.csv")
    assert report["results_changed"] == 1


def test_standings_need_their_columns(cli):
    Path("in.csv").write_text("player,word\nAl,QI\n")
    assert '--standings needs "game"' in cli.refusal("scrabble in.csv --standings s.csv")


@pytest.mark.parametrize(
    "row",
    [
        pytest.param("A2,1", id="a digit in the letter"),
        pytest.param("B,x", id="a value that is no number"),
        pytest.param("a,2", id="a letter twice"),
        pytest.param("B,-1", id="a negative value"),
        pytest.param("B,1,1", id="a cell too many"),
    ],
)
def test_a_bad_tile_file_names_its_line(cli, row):
    Path("in.csv").write_text("word\nA\n")
    Path("tiles.csv").write_text(f"letter,value\nA,1\n{row}\n")
    assert "tiles.csv, line 3" in cli.refusal("scrabble in.csv --tile-set tiles.csv")


def ranked(scored):
    table = pipeline.standings(scored)
    return table[["player", "wins", "spread"]].to_numpy().tolist()


def test_standings_come_from_the_frames_own_columns():
    sheet = pd.DataFrame(
        {"a": ["Al", "Alan"], "player_score": 400, "opponent": "Bo", "opponent_score": [300, 390]}
    )
    names = pd.DataFrame({"name": ["Alan"], "player": ["Al"]})
    scored = pipeline.score_results(sheet, columns={"player": "a"}, names=names)
    merged = scored.merge(pd.DataFrame({"opponent": ["Bo"], "club": ["North"]}))
    assert ranked(merged) == [["Al", 2, 110], ["Bo", 0, -110]]
    merged.loc[0, ["player_score", "result", "spread"]] = 250, "loss", -50
    assert ranked(merged) == [["Bo", 1, 40], ["Al", 1, -40]]


def test_standings_of_moves_keep_their_variant_and_their_edits():
    moves = pd.DataFrame(
        {"who": ["Al", "Bo", "Bo"], "move": ["8H RETAINS", "8H .......Z", "(A)"], "game": 1}
    )
    scored = pipeline.score_moves(moves, columns={"player": "who"}, bingo_bonus=0)
    merged = scored.merge(pd.DataFrame({"game": [1], "board": ["top"]}))
    # RETAINS is 16 without its bonus; RETAINSZ is 51, and going out earns 2.
    assert ranked(merged) == [["Bo", 1, 37], ["Al", 0, -37]]
    merged.loc[0, "score"] = 66
    assert ranked(merged) == [["Al", 1, 13], ["Bo", 0, -13]]
