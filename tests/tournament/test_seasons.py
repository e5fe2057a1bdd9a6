"""A club's season: telling its nights apart, its table, its doubts and its page."""

import random
import re
from collections import defaultdict
from fractions import Fraction
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import pipeline
from tests.support.commands import FUZZ, read_rows, write_csv
from tests.tournament.events import by_player, club_season, lines, posted

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
HEADER = "date,round,player,player_score,opponent,opponent_score"
DATE_FORMS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%a %d %b %Y", "%Y-%m-%d 19:30", "%d.%m.%Y"]
FIRST_NIGHT = ["1,Al,454,Bo,338", "1,Cy,402,Di,377", "2,Al,391,Cy,420", "2,Bo,365,Di,360"]
SECOND_NIGHT = ["1,Al,454,Bo,401", "1,Cy,350,Di,399", "2,Al,444,Di,312", "2,Bo,371,Cy,388"]


def dated(*nights):
    """A sheet of these dates, each with its rows."""
    return lines(HEADER, *(f"{date},{row}" for date, rows in nights for row in rows))


def nights_of(cli, text, options=""):
    cli.on(text, f"results --games g.csv {options}")
    return list(dict.fromkeys(row.get("night") for row in read_rows("g.csv")))


def oracle_table(games, rank_by, min_games):
    """Each player's rank, nights, games, win percentage, spread for each game, mean and high."""
    played = defaultdict(list)
    for night, _, one, score, other, others_score in games:
        played[one].append((night, score, score - others_score))
        played[other].append((night, others_score, others_score - score))
    figures, merits = {}, {}
    for name, own in played.items():
        nights, scores, spreads = zip(*own, strict=True)
        wins = sum(Fraction(1, 2) if spread == 0 else int(spread > 0) for spread in spreads)
        rates = Fraction(100 * wins, len(own)), Fraction(sum(spreads), len(own))
        figures[name] = [len(set(nights)), len(own), *rates, sum(scores) / len(own), max(scores)]
        if len(own) >= min_games:
            merits[name] = rates if rank_by == "percentage" else (wins, sum(spreads))
    ranks = {
        name: 1 + sum(other > own for other in merits.values()) for name, own in merits.items()
    }
    return {name: [ranks.get(name), *own] for name, own in figures.items()}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12 * FUZZ))
def test_a_sound_season_has_the_oracles_table_and_no_doubt(cli, seed):
    rng = random.Random(seed)
    games = club_season(rng, nights=rng.randint(3, 9), members=14, rounds=rng.randint(1, 4))
    rank_by, min_games = ("percentage", "wins")[seed % 2], rng.choice([0, 6])
    form = rng.choice(DATE_FORMS)
    typed = [[night.strftime(form), *rest] for night, *rest in games]
    if rng.random() < 0.3:
        typed.reverse()
    write_csv("in.csv", [HEADER.split(","), *typed])
    options = f"--rank-by {rank_by} --min-games {min_games} --batch-rows 20"
    assert cli.report(f"results in.csv --season s.parquet {options}")["to_check"] == 0

    now = oracle_table(games, rank_by, min_games)
    before = oracle_table([own for own in games if own[0] != games[-1][0]], rank_by, min_games)
    columns = ("events", "games", "win_percentage", "spread_per_game", "mean_score", "high_game")
    rows = read_rows("s.parquet")
    assert len(rows) == len(now)
    for row in rows:
        rank, *figures = now[row["player"]]
        earlier = before.get(row["player"], [None])[0]
        assert (row["rank"], row["move"]) == (rank, rank and earlier and earlier - rank)
        assert [row[name] for name in columns] == pytest.approx(figures, abs=0.0051)
    ranks = [row["rank"] or len(rows) for row in rows]
    assert ranks == sorted(ranks)

    for frame in (pipeline.read_results("in.csv"), pd.read_csv("in.csv")):
        scored = pipeline.score_results(frame)
        table = pipeline.season_table(scored, rank_by=rank_by, min_games=min_games)
        pd.testing.assert_frame_equal(table, pd.read_parquet("s.parquet", dtype_backend="pyarrow"))


@pytest.mark.parametrize("seed", range(12 * FUZZ))
def test_a_name_or_a_date_that_is_mistyped_is_one_doubt_whose_advice_fixes_it(cli, seed):
    rng = random.Random(seed)
    games = club_season(rng, nights=8, members=12, rounds=3)
    typed = [[str(cell) for cell in game] for game in games]
    night = [row for row in typed if row[0] == typed[len(typed) // 2][0]]
    if seed % 2:
        row = rng.choice([night[0], rng.choice(night), night[-1]])
        row[0] = row[0].replace("2026", rng.choice(["2025", "2027"]))
    else:
        name = night[0][2]
        for row in night:
            row[:] = [name[:-1] if cell == name else cell for cell in row]
    write_csv("in.csv", [HEADER.split(","), *typed])
    report = cli.report("results in.csv")
    assert report["to_check"] == 1, report["doubts"]
    (doubt,) = report["doubts"]
    pattern = r"date (\S+) on .* probably (\S+)," if seed % 2 else r'"(.+?)", on .* may be "(.+?)"'
    wrong, right = re.search(pattern, doubt["message"]).groups()
    fixed = [[right if cell == wrong else cell for cell in row] for row in typed]
    assert fixed == [[str(cell) for cell in game] for game in games]


@pytest.mark.parametrize(
    ("text", "nights"),
    [
        pytest.param(
            dated(("2026-01-05", FIRST_NIGHT), ("2026-01-06", SECOND_NIGHT)),
            ["2026-01-05", "2026-01-06"],
            id="rounds start again",
        ),
        pytest.param(
            dated(("5 Jan", FIRST_NIGHT[:1]), ("", FIRST_NIGHT[1:]), ("12 Jan", SECOND_NIGHT)),
            ["5 Jan", "12 Jan"],
            id="an empty date is that of the row above",
        ),
        pytest.param(
            dated(
                ("2026-01-03", FIRST_NIGHT[:3]),
                ("2026-01-04", [FIRST_NIGHT[3], "3,Al,400,Di,390"]),
            ),
            [None],
            id="a weekend whose rounds run on",
        ),
        pytest.param(
            dated(("2026-01-03", FIRST_NIGHT), ("2026-01-04", ["2,Bo,356,Di,360"])),
            [None],
            id="a correction on the next day",
        ),
        pytest.param(
            dated(
                ("2026-01-03", FIRST_NIGHT),
                (
                    "2026-01-04",
                    [
                        "1,Al,400,Di,390",
                        "3,Bo,344,Cy,455",
                        "4,Al,370,Bo,380",
                        "4,Cy,333,Di,444",
                    ],
                ),
            ),
            [None],
            id="a mistyped round on the second day",
        ),
        pytest.param(
            dated(
                ("2026-01-03", [",Al,400,Bo,300"]),
                ("2026-01-04", [",Al,410,Bo,300"]),
                ("2026-01-11", [",Al,400,Bo,300"]),
            ),
            ["2026-01-03", "2026-01-11"],
            id="without rounds, days in a row are one event",
        ),
        pytest.param(
            dated(
                ("2026-01-05", FIRST_NIGHT),
                ("2026-01-12", ["1,Al,420,Bo,370"]),
                ("2026-01-19", ["1,Cy,430,Di,380", "2,Cy,440,Di,390"]),
            ),
            ["2026-01-05", "2026-01-12", "2026-01-19"],
            id="a night of one game, and then other players",
        ),
        pytest.param(
            dated(
                ("2026-01-03", FIRST_NIGHT),
                ("2026-01-04", ["3,Al,400,Di,390", "1,Ed,430,Flo,380", "2,Ed,440,Flo,390"]),
            ),
            [None],
            id="other players start on the second day",
        ),
        pytest.param(
            dated(
                ("12-Jan-26", FIRST_NIGHT[:1]),
                ("〃", FIRST_NIGHT[1:]),
                ("05-Jan-26", SECOND_NIGHT),
            ),
            ["12-Jan-26", "05-Jan-26"],
            id="ditto marks, and the newest first",
        ),
        pytest.param(
            dated(("2026-01-05 19:30", FIRST_NIGHT), ("2026-01-12 19:41", SECOND_NIGHT)).replace(
                "date", "Timestamp"
            ),
            ["2026-01-05", "2026-01-12"],
            id="the timestamp of a form",
        ),
    ],
)
def test_dates_tell_nights_apart(cli, text, nights):
    assert nights_of(cli, text) == nights
    assert nights_of(cli, text, "--tournament Open") == [None]


@pytest.mark.parametrize(
    ("dates", "latest_first", "is_told"),
    [
        pytest.param(["5/1/26", "2/2/26"], ["2/2/26", "5/1/26"], False, id="forwards"),
        pytest.param(["2/2/26", "5/1/26"], ["2/2/26", "5/1/26"], True, id="either way round"),
        pytest.param(["5 Jan", "29 Dec"], ["5 Jan", "29 Dec"], False, id="without a year"),
        pytest.param(["5/1/26", "12/1/26"], ["12/1/26", "5/1/26"], False, id="the same order"),
        pytest.param(["2/2/26", "19/1/26"], ["2/2/26", "19/1/26"], False, id="no 19th month"),
        pytest.param(["12-Jan-26", "5-Jan-26"], ["12-Jan-26", "5-Jan-26"], False, id="Excel's"),
    ],
)
def test_day_and_month_are_doubted_only_where_they_change_the_order(
    cli, dates, latest_first, is_told
):
    text = dated(*zip(dates, (FIRST_NIGHT, SECOND_NIGHT), strict=True))
    assert re.findall(r"(?m)^- (.*)", posted(cli, text)) == latest_first
    assert ("with the day first" in cli("results in.csv").err) == is_told


@pytest.mark.parametrize("tabs", [("Week 10", "Week 9"), ("12 Jan 2026", "5 Jan 2026")])
def test_a_tab_named_by_a_week_or_a_date_is_a_night(cli, tabs):
    book = openpyxl.Workbook()
    for tab, rows in zip(tabs, (SECOND_NIGHT, FIRST_NIGHT), strict=True):
        worksheet = book.create_sheet(tab)
        for row in (HEADER.removeprefix("date,"), *rows):
            worksheet.append(row.split(","))
    book.save("club.xlsx")
    report = cli.report("results club.xlsx --season s.csv")
    assert (report["to_check"], "division" in report["standings"][0]) == (0, False)
    assert f"2 club nights, from {tabs[1]} to {tabs[0]}" in str(report["notices"])
    moves = {"Al": "1", "Cy": "-1", "Di": "1", "Bo": "-1"}
    assert by_player("s.csv", "move") == moves
    table = pipeline.season_table(pipeline.score_results(pipeline.read_results("club.xlsx")))
    assert dict(zip(table["player"], table["move"].astype(str), strict=True)) == moves


def test_a_tab_with_other_words_beside_a_month_is_a_division(cli):
    book = openpyxl.Workbook()
    for tab, row in (("Open May 2026", "Al,400,Bo,300"), ("Novice May 2026", "Cy,410,Di,310")):
        worksheet = book.create_sheet(tab)
        worksheet.append(["player", "score1", "opponent", "score2"])
        worksheet.append(row.split(","))
    book.save("open.xlsx")
    assert len({row["division"] for row in cli.report("results open.xlsx")["standings"]}) == 2


def test_files_that_are_named_by_dates_are_in_order_of_time_and_a_ruling_can_name_one(cli):
    Path("club").mkdir()
    header = HEADER.removeprefix("date,")
    Path("club/29-12-2025.csv").write_text(lines(header, *FIRST_NIGHT))
    Path("club/05-01-2026.csv").write_text(lines(header, *SECOND_NIGHT))
    Path("r.csv").write_text(lines("date,round,player,opponent,winner", "2026-01-05,1,Al,Bo,void"))
    cli("results club --page p.md --rulings r.csv --season s.csv")
    assert re.findall(r"(?m)^- \[(.*)\]", Path("p.md").read_text()) == ["05-01-2026", "29-12-2025"]
    assert by_player("s.csv", "games", "spread")["Al"] == "3 219"


def test_a_night_under_the_date_before_is_one_doubt(cli):
    other = [row.replace("454", "455") for row in SECOND_NIGHT]
    Path("in.csv").write_text(dated(("2026-01-05", [*FIRST_NIGHT, *other])))
    (doubt,) = cli.report("results in.csv")["doubts"]
    assert (doubt["code"], doubt["line"]) == ("wrong_date", 6)


def test_a_nights_first_row_under_the_date_before_is_told_as_that(cli):
    other = [row.replace("454", "455") for row in SECOND_NIGHT]
    text = dated(("2026-01-05", [*FIRST_NIGHT, other[0]]), ("2026-01-12", other[1:]))
    Path("in.csv").write_text(text)
    (doubt,) = cli.report("results in.csv")["doubts"]
    assert "2026-01-05 on line 6 is probably 2026-01-12" in doubt["message"]


def test_a_night_of_one_game_is_in_no_doubt_where_its_date_is_in_order(cli):
    one_game = ("2026-01-12", ["1,Al,420,Bo,370"])
    text = dated(
        ("2026-01-05", FIRST_NIGHT),
        one_game,
        ("2026-01-19", [row.replace("45", "46") for row in SECOND_NIGHT]),
    )
    cli.on(text, "results --fail-on-doubt")


def test_a_frame_keeps_its_nights_when_it_is_sorted(cli):
    first, second = ("2026-01-05", FIRST_NIGHT[:1]), ("2026-01-12", SECOND_NIGHT[:1])
    Path("in.csv").write_text(dated(first, ("", FIRST_NIGHT[1:]), second, ("", SECOND_NIGHT[1:])))
    scored = pipeline.score_results(pd.read_csv("in.csv")).sort_values("player")
    assert pipeline.tournament_doubts(scored).empty
    assert pipeline.season_table(scored)["events"].tolist() == [2, 2, 2, 2]


def test_a_percentage_ranks_the_standings_of_one_event_too(cli):
    text = lines(
        "player,score1,opponent,score2",
        *(f"Al,{400 + game},Bo,300" for game in range(2)),
        *(f"Al,300,Bo,{310 + game}" for game in range(3)),
        "Cy,400,Di,300",
    )
    assert "| 1 | Cy | 1-0 | 100.0 | +100 |" in posted(cli, text, "--rank-by percentage")
    cli("results in.csv --rank-by percentage --min-games 2 --standings s.csv")
    ranked = list(by_player("s.csv", "rank", "win_percentage").items())
    assert ranked == [("Bo", "1 60"), ("Al", "2 40"), ("Cy", " 100"), ("Di", " 0")]
    assert "wins, percentage or" in cli.refusal("results in.csv --rank-by points")


def test_relatives_who_have_played_at_one_event_are_two_people(cli):
    apart = [
        ("2026-01-05", ["1,Dan Reed,400,Al,300"]),
        ("2026-01-12", ["1,Jan Reed,410,Al,300"]),
    ]
    page = posted(cli, dated(*apart), "--doubts d.csv")
    assert [row["code"] for row in read_rows("d.csv")] == ["similar_names"]
    # Each night's own standings are right either way.
    assert re.findall(r"(\w+) Reed †", page) == ["Jan", "Dan"]
    together = ("2026-01-19", ["1,Dan Reed,420,Al,300", "1,Jan Reed,430,Bo,300"])
    assert "†" not in posted(cli, dated(*apart, together), "--fail-on-doubt")


def test_a_doubt_stays_in_its_own_night(cli):
    odd = [SECOND_NIGHT[0].replace("454", "4540"), *SECOND_NIGHT[1:]]
    text = dated(("2026-01-05", FIRST_NIGHT), ("2026-01-12", odd))
    table, latest, first = re.split(r"(?m)^## 2026.*", posted(cli, text, "--doubts d.csv"))
    marks = [set(re.findall(r"\| (\w+) †", part)) for part in (table, latest, first)]
    assert (marks, "Provisional" in first) == ([{"Al", "Bo"}, {"Al", "Bo"}, set()], False)
    assert read_rows("d.csv")[0]["night"] == "2026-01-12"


def test_coming_late_is_a_doubt_only_at_a_club_where_nobody_has_done_so_before(cli):
    latest = ("2026-01-12", [*SECOND_NIGHT, "2,Ed,400,Flo,390"])
    cli.on(dated(("2026-01-05", FIRST_NIGHT), latest), "results --fail-on-doubt", code=1)
    cli.on(dated(("2026-01-05", FIRST_NIGHT[:3]), latest), "results --fail-on-doubt")


def test_accepting_an_absence_on_one_night_leaves_the_same_on_another(cli):
    gap = [*FIRST_NIGHT[:2], "2,Al,391,Bo,420", "3,Al,400,Cy,333", "3,Bo,365,Di,360"]
    cli.on(dated(("2026-01-05", gap)), "results --doubts d.csv")
    again = [row.replace(",3", ",2") for row in gap]
    Path("in.csv").write_text(dated(("2026-01-05", gap), ("2026-01-12", again)))
    Path("byes.csv").write_text(lines("player,result,spread,round", "Cy,win,50,2", "Di,win,50,2"))
    assert cli.report("results in.csv --byes byes.csv")["doubt_count"] == 1
    report = cli.report("results in.csv --accept d.csv")
    assert [(row["code"], row["night"]) for row in report["doubts"]] == [
        ("missing_game", "2026-01-12")
    ]


def test_accepting_a_refused_row_on_one_night_leaves_the_same_on_another(cli):
    bad = ["1,Al,4o0,Bo,338", *FIRST_NIGHT[1:]]
    cli.on(dated(("2026-01-05", bad)), "results --doubts d.csv")
    text = dated(("2026-01-05", bad), ("2026-01-12", [bad[0], *SECOND_NIGHT[1:]]))
    assert (
        "1 doubt was accepted" in cli.on(text, "results --accept d.csv --fail-on-doubt", code=1).err
    )


def test_an_initial_may_be_a_members_name(cli):
    text = dated(("2026-01-05", ["1,Ben Otter,400,Al,300"]), ("2026-01-12", ["1,Ben O,410,Al,300"]))
    assert '"Ben O"' in cli.on(text, "results --fail-on-doubt", code=1).err


def test_a_pairing_that_a_past_night_left_without_scores_is_a_doubt(cli):
    text = dated(("2026-01-05", [*FIRST_NIGHT[:3], "2,Bo,,Di,"]), ("2026-01-12", SECOND_NIGHT))
    cli.on(text, "results --doubts d.csv --fail-on-doubt", code=1)
    assert "to play" not in posted(cli, text, "--accept d.csv --fail-on-doubt")


def test_a_ruling_names_its_night(cli):
    Path("in.csv").write_text(dated(("2026-01-05", FIRST_NIGHT), ("2026-01-12", SECOND_NIGHT)))
    Path("r.csv").write_text(lines("round,player,opponent,winner", "1,Al,Bo,void"))
    assert "a column called date" in cli.refusal("results in.csv --rulings r.csv")
    Path("r.csv").write_text(lines("date,round,player,opponent,winner", "2026-01-12,1,Al,Bo,void"))
    cli("results in.csv --rulings r.csv --season s.csv")
    assert by_player("s.csv", "games", "spread")["Al"] == "3 219"


def test_a_seasons_page_worked_out_on_paper(cli):
    page = posted(cli, dated(("2026-01-05", FIRST_NIGHT), ("2026-01-12", SECOND_NIGHT)))
    headings = ["Records", "Nights", "2026-01-12", "2026-01-05", "Players"]
    assert re.findall(r"(?m)^## (.*)", page) == headings
    assert "| 1 | Al | 2 | 4 | 3-1 | 75.0 | +272 | +68.0 | 436 | 454 | ▲1 |" in page
    als_season = page.split("### 1. Al")[1].split("###")[0]
    assert re.findall(r"(?m)^\| (?!Night|Opp|-)(.*) \|", als_season) == [
        "2026-01-12 | 1 | 2-0 | +185",
        "2026-01-05 | 2 | 1-1 | +87",
        "Bo | 2-0 | +169",
        "Cy | 0-1 | -29",
        "Di | 1-0 | +132",
    ]


def test_a_player_who_changed_division_has_one_row(cli):
    games = lines(
        "tournament,division,player,score1,opponent,score2",
        "May,B,Al,400,Bo,300",
        "June,A,Al,400,Cy,390",
    )
    cli.on(games, "results --season s.csv")
    assert list(by_player("s.csv", "spread").items()) == [
        ("Al", "110"),
        ("Cy", "-10"),
        ("Bo", "-100"),
    ]
