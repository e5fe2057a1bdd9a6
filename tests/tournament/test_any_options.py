"""No valid mix of options ends in an internal error, on a spoilt sheet of any layout."""

import random
from pathlib import Path

import openpyxl
import pytest

import pipeline
from tests.support.commands import FUZZ, SAMPLES, read_rows, write_csv
from tests.tournament.events import ACCIDENTS, FIRST, HEADER, LAST, lines, true_event

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ODD_CELLS = ["", "W", "F", "0", "Bye", "-50", "Final", "Week 2", "3/4/26", "2026-02-30", "1e9", "?"]


def spoilt_rows(rng):
    rows = []
    for row in true_event(rng, rng.randint(3, 6), rng.randint(1, 5), "AB"):
        rows += rng.choice(list(ACCIDENTS.values()))(rng, row) if rng.random() < 0.2 else [row]
    return rows


def with_odd_cells(rng, rows):
    share = rng.choice([0, 0.03, 0.2])
    return [[rng.choice(ODD_CELLS) if rng.random() < share else own for own in row] for row in rows]


def one_row_for_each_game(rng):
    write_csv("in.csv", [HEADER, *with_odd_cells(rng, spoilt_rows(rng))])
    return "in.csv"


def winner_first(rng):
    rows = [[*row[2:], row[2], "x"] for row in spoilt_rows(rng)]
    header = ["player1", "winner_score", "player2", "loser_score", "winner", "note"]
    write_csv("in.csv", [header, *with_odd_cells(rng, rows)])
    return "in.csv"


def one_row_for_each_player(rng):
    games = enumerate(spoilt_rows(rng))
    # Without one whole game, the sheet would be refused as lacking its opponents.
    whole = [[1, "A", "g", "Al", 400], [1, "A", "g", "Bo", 300]]
    rows = [[*row[:2], game // 3 * 2, *side] for game, row in games for side in (row[2:4], row[4:])]
    write_csv(
        "in.csv",
        [["round", "division", "game", "player", "score"], *whole, *with_odd_cells(rng, rows)],
    )
    return "in.csv"


def club_nights(rng):
    rows = [[f"2026-01-0{day}", *row] for day in (1, 2, 9) for row in spoilt_rows(rng)]
    write_csv("in.csv", [["date", *HEADER], *with_odd_cells(rng, rows)])
    return "in.csv"


def workbook(rng):
    book = openpyxl.Workbook()
    for tab in rng.sample(["Week 1", "Week 2", "Open", "Rd 2", "5 Jan"], 2):
        worksheet, first = book.create_sheet(tab), rng.randint(0, 2)
        for row in (HEADER, *with_odd_cells(rng, spoilt_rows(rng))):
            worksheet.append(row[first:])
    book.save("in.xlsx")
    return "in.xlsx"


def _lines_of_players(rng, write_line):
    """Four players who mostly meet as their lines say."""
    opponents = [[2, 3, 0], [1, 4, 0], [4, 1, 4], [3, 2, 3]]
    scores = ["400", "350", "2450", "0", "50", "-50", "00", "1400", "x"]
    return [
        write_line(name, own, rng.choices(scores, [9, 9, 4, 1, 1, 1, 1, 1, 1], k=3))
        for name, own in zip(("Ada Wren", "Bo", "Cy", "Ada Wern"), opponents, strict=True)
    ]


def tsh(rng):
    def write_line(name, opponents, scores):
        field = rng.choice(["", "off 0", "initrec 1.5 0.5 20", "penalty -20", "initrec x"])
        return f"{name} 1500 {' '.join(map(str, opponents))}; {' '.join(scores)}; {field}"

    setting = rng.choice(["realm = 'pol'", "realm = 'thai'", "spread_bad = 1", "zero_byes_tie = 1"])
    Path("a.t").write_text(lines(*_lines_of_players(rng, write_line)))
    Path("config.tsh").write_text(lines("division a a.t", f"config {setting}"))
    return "config.tsh"


def tou(rng):
    def write_line(name, opponents, scores):
        return " ".join([name, *(f"{a} {b}" for a, b in zip(scores, opponents, strict=True))])

    Path("in.tou").write_text(lines("*M", "*A", *_lines_of_players(rng, write_line)))
    return "in.tou"


LAYOUTS = [
    one_row_for_each_game,
    winner_first,
    one_row_for_each_player,
    club_nights,
    workbook,
    tsh,
    tou,
]
OUTPUTS = [
    *("--page p.html", "--season season.csv", "--stats stats.csv", "--prizes prizes.csv"),
    *("--report r.html", "--report r.md", "--report r.xml", "--errors e.csv", "--verbose"),
    *("--mismatches m.csv", "--batch-rows 7", "--by result --totals t.csv", "--with-source"),
]


def directors_choices(rng):
    """Arguments of the API, which are also the command's options."""
    Path("byes.csv").write_text(lines("player,result,spread,round", "Bo,win,50,", "Zed,loss,9,2"))
    Path("names.csv").write_text(lines("name,player", "Sparky,Ada Wren", "Ada Wern,Ada Wren"))
    entrants = [
        (name, *(rng.choice(own) for own in (["", 900, 1500], ["", "A", "B"], "  C", ["", "", 2])))
        for name in ("Bo", *(f"{first} {last}" for first in FIRST for last in LAST[:9]))
    ]
    write_csv("entrants.csv", [("name", "rating", "division", "class", "first_round"), *entrants])
    choices = {
        "entrants": "entrants.csv",
        "bye_spread": rng.choice([0, 50]),
        "spread_cap": 100,
        "byes": "byes.csv",
        "names": "names.csv",
        "rank_by": "percentage",
        "min_games": rng.choice([2, 99]),
    }
    if rng.random() < 0.3:
        choices["records"] = str(SAMPLES / "tournament/round1_table1.gcg")
    return {name: value for name, value in choices.items() if rng.random() < 0.5}


@pytest.mark.slow
@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: layout.__name__)
@pytest.mark.parametrize("seed", range(4 * FUZZ))
def test_any_options_on_any_spoilt_sheet(cli, layout, seed):
    rng = random.Random(f"{layout.__name__} {seed}")
    path, choices = layout(rng), directors_choices(rng)
    options = [f"--{name.replace('_', '-')} {value}" for name, value in choices.items()]
    event = rng.choice([None, None, "Open"])
    options += [f"--tournament {event}"] if event else []
    command = f"results {path} {rng.choice(['-o out.parquet', '--no-rows'])} {' '.join(options)}"
    outputs = " ".join(own for own in OUTPUTS if rng.random() < 0.4)
    cli(f"{command} {outputs} --doubts d.parquet --games all.csv --standings s.parquet")

    spellings = {name: choices.get(name) for name in ("names", "entrants")}
    scored = pipeline.score_results(pipeline.read_results(path, tournament=event), **spellings)
    assert pipeline.standings(scored, **choices).to_dict("records") == read_rows("s.parquet")

    # Whatever is in doubt can be accepted, and any game can be ruled on.
    # Once a name is accepted as another person's, their absences may be in doubt.
    cli(f"{command} --accept d.parquet --doubts more.parquet")
    cli(f"{command} --accept d.parquet --accept more.parquet --fail-on-doubt --page p.md")
    assert "Provisional" not in Path("p.md").read_text("utf-8")
    if games := read_rows("all.csv"):
        game = rng.choice(games)
        winner = rng.choice([game["player"], "tie", "void", "neither"])
        players = [own["player"] for own in games if own["game"] == game["game"]]
        ruling = [game["game"], players[0], players[-1], winner]
        write_csv("rulings.csv", [["game", "player", "opponent", "winner"], ruling])
        ending = "--accept d.parquet --accept more.parquet --tou a.tou --title A --date 2026-04-11"
        outcome = cli(f"{command} --rulings rulings.csv --page p.html {ending}", code=None)
        reasons = ("rulings.csv, line 2", "the .tou file was not written")
        assert outcome.code == 0 or any(own in outcome.err for own in reasons), outcome.err
