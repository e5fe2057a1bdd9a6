"""The end of an event: its prizes, its file for ratings, and its final page."""

import random
import re
from collections import defaultdict
from pathlib import Path

import pandas as pd
import pytest

import pipeline
from tests.support.commands import FUZZ, SAMPLES, read_rows, write_csv
from tests.tournament.events import HEADER, by_player, lines, posted, sheet, true_event

GAMES = ("1,Al,454,Bo,338", "1,Cy,402,Di,377", "2,Al,450,Cy,320", "2,Bo,365,Di,360")
SUBMIT = "results in.csv --tou out.tou --title Spring --date 2026-04-11"
PLACES = ("First place", "Second place", "Third place")


def eventful(rng):
    """A sound sheet with byes, forfeits, ties, and many equal scores."""
    games = true_event(rng, rng.randint(5, 12), rng.randint(5, 8), rng.choice(["A", "AB"]))
    bye = rng.choice([50, 75, 100, 150])
    for game in games:
        if game[4] == "Bye":
            game[3] = bye
        elif rng.random() < 0.08:
            game[3], game[5] = rng.choice([(bye, "F"), ("F", bye), ("F", "F")])
        else:
            game[3], game[5] = rng.choices(range(300, 480, 20), k=2)
    write_csv("in.csv", [HEADER, *games])
    return games


def sides(games):
    """Each person's side of each game: division, name, half points, spread, score and opponent."""
    for _, division, *cells in games:
        for name, own, other, others in (cells, cells[2:] + cells[:2]):
            is_played = "F" not in (own, others) and "Bye" not in (name, other)
            if own == "F":
                spread = -50 if others == "F" else -others
            else:
                spread = own - (0 if others == "F" else others)
            if name != "Bye":
                points = 1 + (spread > 0) - (spread < 0)
                yield division, name, points, spread, own if is_played else None, other


def true_records(games):
    records = defaultdict(lambda: (0, 0))
    for division, name, points, spread, _, _ in sides(games):
        so_far = records[division, name]
        records[division, name] = so_far[0] + points, so_far[1] + spread
    return dict(records)


def true_prizes(games, ratings, classes):
    records, feats, prizes = true_records(games), defaultdict(list), []
    for (division, name), record in records.items():
        place = 1 + sum(own > record for key, own in records.items() if key[0] == division)
        if place <= 3:
            prizes.append((division, PLACES[place - 1], name, place))
        if classes[name]:
            feats[division, f"Best in class {classes[name]}"].append((-place, name))
    for division, name, points, _, score, other in sides(games):
        if score is None:
            continue
        feats[division, "High game"].append((score, name))
        if points == 0:
            feats[division, "High loss"].append((score, name))
        if points == 2 and 0 < ratings[name] < ratings[other]:
            feats[division, "Biggest upset"].append((ratings[other] - ratings[name], name))
    for key, own in feats.items():
        prizes += [(*key, name, abs(value)) for value, name in own if value == max(own)[0]]
    return sorted(prizes)


def without_doubts(cli, command):
    """Accept what chance has made look like a mistake, such as the same scores twice."""
    cli("results in.csv --doubts ok.csv")
    return cli(command, "--accept", "ok.csv")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(9 * FUZZ))
def test_the_prizes_are_those_of_a_count_row_by_row(cli, seed):
    rng = random.Random(seed)
    games = eventful(rng)
    names = [name for _, name in true_records(games)]
    ratings = {name: rng.choice([0, 900, 1000, 1100, 1200]) for name in names}
    classes = {name: rng.choice(["", "B", "C"]) for name in names}
    rows = ((name, ratings[name] or "", classes[name]) for name in names)
    write_csv("e.csv", [("Name", "Rating", "Class"), *rows])
    cli("results in.csv --entrants e.csv --prizes p.parquet")
    scored = pipeline.score_results(pd.read_csv("in.csv"))
    for table in (
        pd.read_parquet("p.parquet"),
        pipeline.tournament_prizes(scored, entrants="e.csv"),
    ):
        won = table[["division", "prize", "player", "value"]].itertuples(index=False, name=None)
        assert sorted(won) == true_prizes(games, ratings, classes)


def test_a_prize_is_marked_only_where_a_doubt_could_change_it(cli):
    games = ["1,A,Al,810,Bo,338", "1,B,Cy,402,Di,377", "2,B,Cy,400,Ed,380", "3,B,Di,390,Ed,385"]
    write_csv("in.csv", [HEADER, *(row.split(",") for row in [*games, "1,C,Flo,400,Gus,390"])])
    cli("results in.csv --prizes p.csv --page p.md")
    marked = defaultdict(set)
    for row in read_rows("p.csv"):
        marked[row["division"], row["prize"].startswith("High")].add(row["provisional"])
    # A score is in doubt in A, and only the byes in B.
    assert {key for key, own in marked.items() if own == {"true"}} == {
        *(("A", False), ("A", True), ("B", False))
    }
    assert "810 against Bo (provisional)" in Path("p.md").read_text("utf-8")


def test_the_high_play_comes_from_the_records(cli):
    Path("m.csv").write_text(lines("player,move", "Al,8G CAT", "Bo,8G ...S", "Bo,(Q)"))
    cli.on(sheet("1,Al,10,Bo,26"), "results --records m.csv --prizes p.csv")
    prize = read_rows("p.csv")[-1]
    assert (prize["prize"], prize["player"], prize["value"]) == ("High play", "Al", "10")


def as_an_importer_reads(text):
    """Each player's half points and spread, by the public description: no bye has a spread."""
    heading, *divisions, end = text.split("\r\n*")
    assert (heading, end) == ("*M11.04.2026 Spring", "** END OF FILE ***\r\n")
    records = {}
    for division, high_word, *rows in (own.split("\r\n") for own in divisions):
        cells = [list(map(int, row[20:].split())) for row in rows]
        assert (high_word.strip(), len({len(own) for own in cells})) == ("0", 1)
        for number, own in enumerate(cells, 1):
            points = spread = 0
            for place in range(0, len(own), 2):
                score, opponent = own[place : place + 2]
                others, back = cells[opponent - 1][place : place + 2]
                assert back == number
                points += score // 1000 * (score > 0)
                spread += score % 1000 - others % 1000
            records[division, rows[number - 1][:20].strip()] = points, spread
    return records


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(9 * FUZZ))
def test_the_tou_file_reads_back_as_the_sheet(cli, seed):
    games = eventful(random.Random(seed))
    without_doubts(cli, SUBMIT)
    cli("results out.tou --standings s.parquet")
    records = true_records(games)
    assert records == {
        (row["division"], row["player"]): (2 * row["wins"] + row["ties"], row["spread"])
        for row in read_rows("s.parquet")
    }
    played = dict.fromkeys(records, 0)
    for division, name, _, spread, score, _ in sides(games):
        played[division, name] += 0 if score is None else spread
    text = Path("out.tou").read_bytes().decode("ascii")
    assert as_an_importer_reads(text) == {key: (records[key][0], played[key]) for key in records}


def test_the_layout_with_a_late_entrant_a_final_of_two_games_and_a_ruling(cli):
    games = ['1,"Wren, Ada",95,Bo,-10', "2,Cy,400,Bo,400", '2,"Wren, Ada",F,Bye,50']
    games += ['Final,Cy,420,"Wren, Ada",410', 'Final,Cy,300,"Wren, Ada",310']
    Path("in.csv").write_text(sheet(*games))
    Path("r.csv").write_text(lines("game,player,winner,spread", 'in.csv:5,Cy,"Wren, Ada",30'))
    without_doubts(cli, f"{SUBMIT} --rulings r.csv")
    assert Path("out.tou").read_text().splitlines()[1:] == [
        "*A",
        "                                      0",
        "Ada Wren             2095   3  -50   1 2440   2 2310   2",
        "Cy                      0   2 1400   3  410   1  300   1",
        "Bo                    -10   1 1400   2    0   3    0   3",
        "*** END OF FILE ***",
    ]


def test_a_score_that_the_format_cannot_hold_can_be_sent_as_a_game(cli):
    cli.on(sheet("1,Al,1004,Bo,338"), "results --doubts d.csv")
    assert "pass --games PATH" in cli(f"{SUBMIT} --accept d.csv", code=1).err
    cli("results in.csv --accept d.csv --games g.csv")
    assert [row["total"] for row in read_rows("g.csv")] == ["1004", "338"]


def test_a_game_that_a_ruling_reverses_needs_a_spread_to_be_rated(cli):
    Path("in.csv").write_text(sheet("1,Al,454,Bo,338"))
    Path("r.csv").write_text(lines("player,opponent,winner", "Al,Bo,Bo"))
    assert "Give the ruling a spread" in cli(f"{SUBMIT} --rulings r.csv", code=1).err
    assert not Path("out.tou").exists()
    Path("r.csv").write_text(lines("player,opponent,winner,spread", "Al,Bo,Bo,1"))
    cli(f"{SUBMIT} --rulings r.csv")
    assert as_an_importer_reads(Path("out.tou").read_bytes().decode()) == {
        ("A", "Bo"): (2, 1),
        ("A", "Al"): (0, -1),
    }


@pytest.mark.parametrize(
    ("games", "options", "said"),
    [
        ([*GAMES, "3,Al,810,Di,300", "3,Bo,400,Cy,390"], "", "1 doubt is open"),
        ([*GAMES, "3,Al,,Di,", "3,Bo,400,Cy,390"], "", "1 game is still to be played"),
        (GAMES, "--rounds 3", "round 3 has no results"),
        ([*GAMES[:2], "3,Al,450,Cy,320", "3,Bo,365,Di,360"], "", "round 2 has no results"),
        (["1,Зоя,400,Bo,390"], "", 'cannot spell "Зоя"'),
        (["1,Player 1,400,Bo,390"], "", 'cannot spell "Player 1"'),
        (["1,Alexandrina Woodpecker,400,Alexandrina Woodpeckham,390"], "", "would have one name"),
    ],
)
def test_a_submission_that_is_refused_leaves_the_earlier_one(cli, games, options, said):
    Path("in.csv").write_text(sheet(*games), "utf-8")
    Path("out.tou").write_text("earlier")
    message = cli(f"{SUBMIT} --page p.md {options}", code=1).err
    assert (said in message, "out.tou" in message, Path("p.md").exists()) == (True, False, True)
    assert Path("out.tou").read_text() == "earlier"
    if "--names" in message:
        name = games[0].split(",")[1]
        Path("n.csv").write_text(lines("name,player", f"{name},Zoe"), "utf-8")
        cli(f"{SUBMIT} --names n.csv")
        assert "\nZoe " in Path("out.tou").read_text()


@pytest.mark.parametrize(
    ("entrants", "said"),
    [
        ("Name,Division / Al,A / Bo,A / Cy,B / Di,B", "division B of the entrants has no results"),
        ("Name,Last round / Al,2 / Bo,2", "round 2 has no results"),
    ],
)
def test_the_list_may_show_that_the_event_is_not_over(cli, entrants, said):
    Path("e.csv").write_text(lines(*entrants.split(" / ")))
    Path("in.csv").write_text(sheet(GAMES[0]))
    assert said in cli(f"{SUBMIT} --entrants e.csv --prizes p.csv", code=1).err
    assert {row["provisional"] for row in read_rows("p.csv")} == {"true"}


def test_without_round_numbers_each_player_needs_all_their_games(cli):
    games = ["Player,Score,Opponent,Score", *(game[2:] for game in GAMES)]
    pages = [posted(cli, lines(*own), "--rounds 2") for own in (games[:-1], games)]
    assert ["Final" in page for page in pages] == [False, True]


def test_changed_names_are_listed_and_a_playoff_keeps_its_players(cli):
    long = "Alexandrina Woodpecker"
    games = [f"1,Open,Søren Muñoz,400,{long},390", f"Final,Cup,Søren Muñoz,380,{long},410"]
    games.insert(1, f"2,Open,Søren Muñoz,350,{long},350")
    write_csv("in.csv", [HEADER, *(game.split(",") for game in games)])
    assert '"Soren Munoz"' in cli(SUBMIT).err
    cli("results out.tou --season s.csv")
    assert by_player("s.csv", "spread") == {long[:20]: "20", "Soren Munoz": "-20"}


def test_a_file_for_each_division(cli):
    Path("A.csv").write_text(sheet(*GAMES))
    Path("B.csv").write_text(
        sheet(*GAMES)
        .replace("Al", "Ed")
        .replace("Bo", "Flo")
        .replace("Cy", "Gus")
        .replace("Di", "Hal")
    )
    cli("results A.csv B.csv --tournament Spring --prizes p.csv")
    firsts = [row for row in read_rows("p.csv") if row["prize"] == PLACES[0]]
    assert [(row["division"], row["player"]) for row in firsts] == [("A", "Al"), ("B", "Ed")]


def test_the_events_name_and_date_are_taken_from_the_input_or_asked_for(cli):
    said = cli.on(sheet(*GAMES), "results --tou out.tou", name="results.csv", code=2).err
    assert re.findall(r"--title|--date", said) == ["--title", "--date"]
    assert "one day" in cli.refusal("results results.csv --tou out.tou --date 11/4/2026")
    days = [f"{game},{13 + int(game[0])}/4/2026" for game in GAMES]
    dated = lines("Round,Player,Score,Opponent,Score,Date", *days)
    cli.on(dated, "results --tou out.tou", name="spring_open.csv")
    assert Path("out.tou").read_text().startswith("*M15.04.2026 Spring Open\n")


def test_a_running_event_has_its_latest_round_first_and_a_finished_one_says_final(cli):
    def outline(games, options):
        page = posted(cli, sheet(*games), options)
        return re.findall(r"(?m)^(?:#+ )?(Final|After round \d|Round \d|Prizes.*)$", page)

    running = ["After round 2", "Round 2", "Round 1", "Prizes so far"]
    assert outline(GAMES, "") == outline(GAMES, "--rounds 3") == running
    assert outline([*GAMES[:3], "2,Bo,865,Di,360"], "--rounds 2") == running
    advice = re.search(r"pass (--rounds \d)", cli.on(sheet(*GAMES), "results --page p.md").err)[1]
    final = ["Final", "Prizes", "Round 1", "Round 2"]
    assert outline(GAMES, advice) == outline(GAMES, SUBMIT.removeprefix("results in.csv")) == final


def test_a_config_gives_the_options_and_the_command_line_wins(cli):
    Path("event").mkdir()
    Path("event/e.csv").write_text(lines("Name,Rating", "Al,1500", "Bo,", "Cy,", "Di,"))
    Path("event/in.csv").write_text(sheet(*GAMES).replace("round", "leg"))
    settings = (
        *('entrants = "e.csv"', 'standings = "s.csv"', "spread_cap = [20, 100]", 'tou = "a.tou"'),
        *("fail-on-doubt = true", 'title = "Spring"', "date = 2026-04-11", 'tile-set = "french"'),
        'column = { round = "leg" }',
    )
    Path("event/spring.toml").write_text(lines(*settings), "utf-8-sig")
    for options, al in (("", "120 1500"), ("--spread-cap 10", "20 1500")):
        cli(f"results event --config event/spring.toml {options}")
        assert by_player("event/s.csv", "spread", "rating")["Al"] == al
    assert Path("event/a.tou").read_text().startswith("*M11.04.2026 Spring")


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ("bye-sprad = 50", '"bye-sprad" is no option'),
        ("[results]\nbye-spread = 50", '"results" is no option'),
        ('bye-spread = "fifty"', "--bye-spread"),
        ('quiet = "no"', "true or false"),
        ('page = ["a.md", "b.md"]', "text or a number"),
        ("title = Spring", "line 1"),
    ],
)
def test_a_wrong_config_stops_the_run(cli, setting, said):
    Path("c.toml").write_text(setting)
    assert said in cli.refusal(f"gcg {SAMPLES}/tournament --config c.toml")
