"""Each kind of doubt, on a small sheet. `test_settling.py` follows the advice on whole events."""

import json
import random
from pathlib import Path

import openpyxl
import pytest

from pipeline.tournament.names import alike_names
from tests.support.commands import FUZZ, read_rows, write_csv
from tests.tournament.events import (
    HEADER,
    RESPELLINGS,
    lines,
    sheet,
    true_event,
    true_standings,
)


def run(cli, rows):
    write_csv("in.csv", [HEADER, *rows])
    cli("results in.csv -q -o out.csv --standings s.parquet --doubts d.parquet")
    table = {
        (row["division"], row["player"]): [row["wins"], row["losses"], row["spread"]]
        for row in read_rows("s.parquet")
    }
    return table, read_rows("d.parquet")


def standings(cli, text, options="", name="in.csv", command="results"):
    """Each player's wins, losses, ties and spread; and the codes of the doubts."""
    cli.on(text, f"{command} --standings s.csv --doubts d.csv {options}", name=name)
    sums = ("wins", "losses", "ties", "spread")
    table = {row["player"]: " ".join(row[name] for name in sums) for row in read_rows("s.csv")}
    return table, [row["code"] for row in read_rows("d.csv")]


@pytest.mark.parametrize("seed", range(12 * FUZZ))
def test_a_sound_event_has_no_doubt(cli, seed):
    rng = random.Random(seed)
    rows = true_event(rng, rng.randint(5, 14), rng.randint(6, 12))
    if seed % 2:
        # The two leaders play a final, which the first of them wins.
        table = true_standings(rows)
        in_order = sorted((own for own in table if own[0] == "B"), key=lambda own: table[own][::2])
        third, second, first = in_order[-3:]
        if table[second] != table[third]:
            rows += [["Final", "B", first[1], 410, second[1], 409]]
    assert run(cli, rows) == (true_standings(rows), [])


@pytest.mark.slow
@pytest.mark.parametrize("respelling", RESPELLINGS)
def test_a_player_under_two_names_is_in_doubt(cli, respelling):
    rng = random.Random(respelling)
    first_or_last = [{1}, {8}, {1, 2, 3}, {5, 6, 7, 8}]
    scattered = [{*rng.sample(range(1, 9), rng.randint(1, 4)), 3} - {2, 6} for _ in range(4)]
    for rounds in [*rng.sample(first_or_last, 2), *scattered[:FUZZ]]:
        rows = true_event(rng, rng.randint(6, 13), 8, comings_and_goings=False)
        name = rows[0][2]
        other = RESPELLINGS[respelling](name)
        rows = [
            [other if cell == name and row[0] in rounds else cell for cell in row] for row in rows
        ]
        write_csv("in.csv", [HEADER, *rows])
        cli("results in.csv -q -o out.csv --report r.json")
        report = json.loads(Path("r.json").read_text())
        told = [doubt["message"] for doubt in report["doubts"]]
        assert [f'"{name}"' in text and f'"{other}"' in text for text in told] == [True], rounds


def test_a_replacement_is_in_doubt_until_the_names_file_lists_both(cli):
    text = sheet(
        "1,Al,400,Bo,300",
        "2,Al,410,Bo,310",
        "3,Al,420,Cy,320",
    )
    names = lines(
        "name,player",
        "Bo,Bo",
        "Cy,Cy",
    )
    Path("n.csv").write_text(names)
    assert standings(cli, text)[1] == ["similar_names"]
    assert "similar_names" not in standings(cli, text, "--names n.csv")[1]


@pytest.mark.parametrize("seed", range(4 * FUZZ))
def test_a_new_name_after_rounds_sat_out_is_told_with_the_old_one(cli, seed):
    rng = random.Random(seed)
    field = ["Al", "Bo", "Cy", "Di"]
    last_as_eve = rng.randint(2, 4)
    first_as_sparky = last_as_eve + rng.randint(2, 3)
    games = []
    for number in range(1, 9):
        seated = rng.sample(field, 4)
        if number <= last_as_eve:
            seated[0] = "Eve"
        elif number >= first_as_sparky:
            seated[0] = "Sparky"
        for one, other in (seated[:2], seated[2:]):
            games.append(f"{number},{one},{400 + len(games)},{other},300")
    cli.on(sheet(*games), "results --report r.json")
    report = json.loads(Path("r.json").read_text())
    told = [doubt["message"] for doubt in report["doubts"]]
    assert any('"Eve"' in text and '"Sparky"' in text for text in told), told


def test_a_vowel_sign_is_no_accent():
    assert not list(alike_names(["किरण", "करण", "रण", "-", "?"]))


def test_like_names_that_both_play_every_round_are_two_people(cli):
    text = sheet(
        "1,Dan Reed,401,Al,300",
        "1,Jan Reed,351,Bo,310",
        "2,Dan Reed,402,Al,300",
        "2,Jan Reed,352,Bo,310",
        "3,Dan Reed,403,Al,300",
        "3,Jan Reed,353,Bo,310",
    )
    assert standings(cli, text, "--fail-on-doubt")[1] == []


def test_like_names_are_found_without_comparing_every_pair():
    rng = random.Random(0)
    names = ["".join(rng.choices("abcdefghijklmnop", k=12)) for _ in range(20_000)]
    assert list(alike_names([*names, names[7][1:]], typos=True)) == [(names[7], names[7][1:])]


def test_a_missing_game_leaves_its_players_incomplete_and_fails_the_check(cli):
    text = sheet(
        "1,Al,400,Bo,301",
        "1,Cy,410,Di,301",
        "2,Al,400,Bo,302",
        "3,Al,400,Bo,303",
        "3,Cy,410,Di,303",
    )
    cli.on(text, "results --standings s.csv --fail-on-doubt", code=1)
    incomplete = [row["player"] for row in read_rows("s.csv") if row["complete"] == "false"]
    assert incomplete == ["Cy", "Di"]


@pytest.mark.parametrize("name", ["BYE", "(bye)", "Bye 2", "Forfeit", "-", "no show", "w/o"])
def test_a_bye_is_never_ranked(cli, name):
    text = sheet(
        f"1,Al,50,{name},0",
        "2,Al,0,Bo,0",
    )
    assert standings(cli, text) == ({"Al": "1 0 0 50", "Bo": "0 0 0 0"}, [])


@pytest.mark.parametrize("spread", [50, -50])
def test_a_loss_among_the_byes_costs_its_spread(cli, spread):
    Path("b.csv").write_text(f"player,result,spread\nBo,loss,{spread}")
    assert standings(cli, sheet("1,Al,400,Bo,360"), "--byes b.csv")[0]["Bo"] == "0 2 0 -90"


@pytest.mark.parametrize(
    ("winner", "al", "bo"),
    [
        pytest.param("Bo,30", "1 1 0 -20", "1 1 0 20", id="the loser wins by 30"),
        pytest.param("void,", "1 0 0 10", "0 1 0 -10", id="a void game counts as nothing"),
        pytest.param("neither,50", "1 1 0 -40", "0 2 0 -60", id="both lose by 50"),
    ],
)
def test_a_ruling_names_its_game_by_round_and_players(cli, winner, al, bo):
    Path("r.csv").write_text(f"round,player,opponent,winner,spread\n2,Bo,Al,{winner}")
    text = sheet(
        "2,Al,4000,Bo,300",
        "1,Al,400,Bo,390",
    )
    assert standings(cli, text, "--rulings r.csv") == ({"Al": al, "Bo": bo}, [])


@pytest.mark.parametrize(
    "other_round",
    [
        pytest.param("Two", id="a round in words"),
        pytest.param("", id="no round"),
        pytest.param("3", id="the next round"),
        pytest.param("22", id="a far round"),
    ],
)
def test_a_game_typed_again_under_another_round_is_in_doubt_until_a_ruling(cli, other_round):
    text = sheet(
        "1,Al,350,Bo,360",
        "2,Al,400,Bo,300",
        f"{other_round},Bo,300,Al,400",
    )
    counted_twice = {"Al": "2 1 0 190", "Bo": "1 2 0 -190"}
    assert standings(cli, text) == (counted_twice, ["repeated_game"])
    assert "lines 3 and 4" in read_rows("d.csv")[0]["message"]
    Path("r.csv").write_text("game,opponent,winner,spread\nin.csv:4,Bo,Al,100")
    assert standings(cli, text, "--rulings r.csv") == (counted_twice, [])


def test_the_same_scores_are_no_repeat_against_another_player_or_the_other_way_round(cli):
    text = sheet(
        "1,Al,400,Bo,300",
        "1,Cy,410,Di,310",
        "2,Al,400,Cy,300",
        "2,Di,410,Bo,310",
        "3,Bo,400,Al,300",
        "3,Cy,420,Di,310",
    )
    assert standings(cli, text)[1] == []


def test_files_of_one_event(cli):
    Path("one.csv").write_text(sheet("1,Al,400,Bo,300"))
    again = sheet(
        "1,Bo,300,Al,400",
        "2,Al,350,Bo,360",
    )
    assert standings(cli, again, "one.csv")[1] == ["repeated_game"]
    joined = standings(cli, again, "one.csv --tournament Open")
    assert joined == ({"Al": "1 1 0 90", "Bo": "1 1 0 -90"}, [])


@pytest.mark.parametrize(
    ("tabs", "divisions"),
    [
        pytest.param(("Open", "Novice"), 2, id="tabs are divisions"),
        pytest.param(("Rd 1", "Rd 2"), 0, id="tabs are rounds"),
    ],
)
def test_a_tab_for_each_division_or_round(cli, tabs, divisions):
    book = openpyxl.Workbook()
    for tab, score in zip(tabs, (400, 420), strict=True):
        worksheet = book.create_sheet(tab)
        worksheet.append(["player", "player_score", "opponent", "opponent_score"])
        worksheet.append(["Al", score, "Bo", 300])
    book.save("tabs.xlsx")
    cli("results tabs.xlsx --standings s.csv")
    rows = read_rows("s.csv")
    assert len({row["division"] for row in rows if "division" in row}) == divisions
    assert sum(int(row["spread"]) for row in rows if row["player"] == "Al") == 220


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(
            lines(
                "Rd,Section,Player,Score,Opponent,Score",
                "1,A,Al,400,Bo,360",
            ),
            id="short headers",
        ),
        pytest.param(
            lines(
                "Opponent,Score,Player,Score",
                "Bo,360,Al,400",
            ),
            id="each score belongs to the name before it",
        ),
        pytest.param(
            lines(
                "game,player,score",
                "1,Bo,360",
                "1,Al,400",
            ),
            id="a row for each player",
        ),
        pytest.param(
            lines(
                "Player 1,Player 2,Winner,Winner Score,Loser Score",
                "Bo,Al,Al,400,360",
            ),
            id="the winner's score comes first",
        ),
    ],
)
def test_layouts(cli, text):
    assert standings(cli, text) == ({"Al": "1 0 0 40", "Bo": "0 1 0 -40"}, [])


def test_a_third_player_in_a_row_is_not_dropped(cli):
    text = lines(
        "player1,score1,player2,score2,player3,score3",
        "A,1,B,2,C,3",
    )
    Path("in.csv").write_text(text)
    assert "a row of their own" in cli.refusal("results in.csv")


def test_a_winner_who_is_neither_player(cli):
    text = lines(
        "player1,score1,player2,score2,winner",
        "Al,400,Bo,300,Cy",
    )
    assert standings(cli, text)[1] == ["unknown_winner"]


# A name, a rating and the opponents; then the scores.
TSH = """\
Al 1 2 2; 700 710
Bo 1 1 1; 200 210"""


def test_each_round_has_its_cap(cli):
    assert standings(cli, TSH, "--spread-cap 100,300", "a.t")[0]["Al"] == "2 0 0 400"
    Path("config.tsh").write_text("config spread_cap = [200, 450]\nconfig thai_points = 1\n")
    table, doubts = standings(cli, TSH, name="a.t")
    assert (table["Al"], doubts) == ("2 0 0 650", ["unclear_file"])


def test_an_archive_of_tsh_files(cli):
    archive = (
        f"#begin_file name=config.tsh\nconfig event_name = 'Open'\n#begin_file name=a.t\n{TSH}"
    )
    assert standings(cli, archive, name="event.tsh")[0]["Al"] == "2 0 0 1000"


@pytest.mark.parametrize(
    ("name", "text", "al"),
    [
        pytest.param(
            "a.t",
            lines(
                "Al 1 2; 400; penalty -80",
                "Bo 1 1; 350",
            ),
            "1 0 0 -30",
            id="a penalty changes the spread",
        ),
        pytest.param(
            "a.t",
            lines(
                "Al 1 2 2; 00 400",
                "Bo 1 1 1; 00 350",
            ),
            "1 0 0 50",
            id="00 is no score",
        ),
        pytest.param(
            "a.tou",
            lines(
                "*M",
                "*A",
                " QUIZZED 120",
                f"{'Al':20} 2400   2",
                f"{'Bo':20}  350   1",
            ),
            "1 0 0 50",
            id="the high word is no player",
        ),
        pytest.param(
            "a.tou",
            lines(
                "*M",
                "*A",
                "   0",
                f"{'Al':20} 2 95   2",
                f"{'Bo':20}   60   1",
            ),
            "1 0 0 35",
            id="a win with a score of two digits",
        ),
    ],
)
def test_software_files_mean_what_their_programs_mean(cli, name, text, al):
    assert standings(cli, text, name=name)[0]["Al"] == al


def test_a_name_mistyped_on_one_move_is_a_doubt(cli):
    moves = lines(
        "player,move",
        "Wren,8G CAT",
        "Otter,8G ...S",
        "wren,-Q",
        "Otter,(Q)",
    )
    assert standings(cli, moves, command="moves")[1] == ["similar_names"]
