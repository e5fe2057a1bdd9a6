"""Result sheets, the files of tournament software, and what a director adds."""

import random
from collections import defaultdict, namedtuple
from pathlib import Path

import pandas as pd
import pytest

import pipeline
from tests.support.commands import FUZZ, SAMPLES, read_rows, write_csv
from tests.support.damage import damaged
from tests.tournament.events import lines, sheet

TABLE = """Round,Winner,Winners Score,Opponent,Opponents Score,Division
1,Ada Wren,454,Bo Otter,338,A
1,Cy Lynx,50,Bye,0,A
2,Ada Wren,402,Cy Lynx,402,A
2,Bo Otter,50,bye,,A
3,Cy Lynx,-5,Bo Otter,-20,A
1,Di Vole,300,Ed Newt,299,B
"""
TSH = """# A comment takes no number.
Ada Wren 1500 2 3 0 2; 454 402 0; p12 1 2 0
Bo Otter 1400 1 0 3 1; 338 50 -20

Cy Lynx     0 0 1 2 0; 50 402 -5;
"""
TOU = """*M01.02.2026 Made-up Open
*A
                                       0
Ada Wren 2454 +2 1402   3    0   1
Bo Otter  338  1 2050   2  -20  +3
Cy Lynx  2050  3 1402  +1 1995   2
*B
Di Vole  2300  2
Ed Newt   299 +1
*** END OF FILE ***
"""
# Worked out on paper: division, rank, player, games, wins, losses, ties, spread, points.
STANDINGS = [
    "A 1 Cy Lynx 3 2 0 1 65 397",
    "A 2 Ada Wren 2 1 0 1 116 856",
    "A 3 Bo Otter 3 1 2 0 -81 318",
    "B 1 Di Vole 1 1 0 0 1 300",
    "B 2 Ed Newt 1 0 1 0 -1 299",
]


def first_cells(path, count):
    """The first cells of each row of a table, joined by spaces."""
    return [" ".join(list(row.values())[:count]).strip() for row in read_rows(path)]


@pytest.mark.parametrize(
    "files",
    [
        pytest.param({"e.csv": TABLE}, id="table"),
        pytest.param({"e.tou": TOU}, id="tou"),
        pytest.param({"A.t": TSH, "B.t": "Di Vole 1 2; 300\r\nEd Newt 1 1; 299"}, id="tsh"),
    ],
)
def test_one_event_in_three_forms(cli, files):
    Path("event").mkdir()
    for name, text in files.items():
        Path("event", name).write_text(text)
    report = cli.report("results event --standings s.csv --stats stats.csv")
    assert (report["errors"], first_cells("s.csv", 9)) == ({}, STANDINGS)
    assert first_cells("stats.csv", 8)[0] == "A Cy Lynx 2 198.5 191 402 -5 15"
    assert [(row["points"], row["player"]) for row in report["records"]] == [
        (454, "Ada Wren"),
        (1, "Di Vole"),
        (116, "Ada Wren"),
    ]
    lynx = report["cross_table"][0]
    assert [lynx[f"round_{n}"] for n in (1, 2)] == ["W +50 Bye", "T 402\N{EN DASH}402 Ada Wren"]


@pytest.mark.parametrize(
    ("name", "text", "codes"),
    [
        pytest.param(
            "a.t",
            lines(
                "A 1 2; 400",
                "B 1 3; 300",
                "C 1 2; 200",
            ),
            ["pairing_mismatch", ""],
            id="tsh: the opponent is paired with another",
        ),
        pytest.param(
            "a.t",
            lines(
                "A 1 2; 400",
                "B 1 1;",
            ),
            ["pairing_mismatch"],
            id="tsh: the opponent has no score",
        ),
        pytest.param(
            "a.t",
            lines(
                "A 1 9; 400",
                "B 1 2; 300",
            ),
            ["pairing_mismatch", "pairing_mismatch"],
            id="tsh: the opponent is nobody, or oneself",
        ),
        pytest.param(
            "a.t",
            lines(
                "A 1 2; 400",
                "B 1 1; 3O0",
            ),
            ["malformed_row", "pairing_mismatch"],
            id="tsh: a bad line refuses the game against it",
        ),
        pytest.param(
            "a.tou",
            lines(
                "*M",
                "*A",
                "A 2400 2",
                "B 2300 1",
            ),
            ["pairing_mismatch"],
            id="tou: both are marked as winners",
        ),
        pytest.param(
            "a.tou",
            lines(
                "*M",
                "*A",
                "A 1400 2",
                "B 1300 1",
            ),
            ["pairing_mismatch"],
            id="tou: a tie with different scores",
        ),
        pytest.param(
            "a.tou",
            lines(
                "*M",
                "*A",
                "A 300 2",
                "B 2200 1",
            ),
            ["winner_mismatch"],
            id="tou: the winner has the lower score",
        ),
        pytest.param(
            "a.csv",
            sheet(
                "1,A,1,A,2",
                "1,A,,B,2",
                "1,A,x,B,2",
            ),
            ["pairing_mismatch", "missing_value", "not_a_number"],
            id="one's own opponent, no score, and a score that is no number",
        ),
        pytest.param(
            "a.csv",
            sheet(
                "1,A,1,B,2",
                "01,B ,2,A,1",
                "2,A,1,B,2",
            ),
            ["", "duplicate_game", ""],
            id="a repeat is refused only within its round",
        ),
        pytest.param(
            "a.csv",
            lines(
                "winner,score1,loser,score2",
                "A,50,Bye,0",
                "A,50,Bye,0",
            ),
            ["", ""],
            id="two byes without rounds are no repeat",
        ),
    ],
)
def test_each_fault(cli, name, text, codes):
    assert cli.on(text, "results", name=name).column("error_code") == codes


Game = namedtuple("Game", "tournament division round winner score1 loser score2 game")
SUMS = ("wins", "losses", "ties", "spread", "points")


def random_event(rng):
    """So few names and scores that every kind of clash comes up."""
    names = ["Ann", "Bob", "Cat", "Dan", "Eve", "ann", "Bye"]
    scores = [-10, 300, 301, 450]
    return [
        Game(
            tournament=rng.randint(1, 3),
            division=rng.choice("AB"),
            round=rng.randint(1, 9),
            winner=rng.choice(names),
            score1=rng.choice(scores),
            loser=rng.choice(names),
            score2=rng.choice(scores),
            game=f"g{n}",
        )
        for n in range(150)
    ]


def oracle_codes(games):
    """Each row's error code."""
    versions = defaultdict(set)
    for game in games:
        where = (game.tournament, game.division, game.round)
        sides = {game.winner: game.score1, game.loser: game.score2}
        versions[where, frozenset(sides)].add(frozenset(sides.items()))
    codes, seen, booked = [], set(), set()
    for game in games:
        where = (game.tournament, game.division, game.round)
        players = frozenset([game.winner, game.loser])
        version = frozenset([(game.winner, game.score1), (game.loser, game.score2)])
        others = versions[where, players] - {version}
        is_conflicting = any(
            {game.score1, game.score2} & set(dict(other).values()) for other in others
        )
        slots = {(where, name) for name in players - {"Bye"}}
        if game.winner == game.loser:
            codes.append("pairing_mismatch")
        elif (where, version) in seen:
            codes.append("duplicate_game")
        elif is_conflicting:
            codes.append("pairing_mismatch")
        else:
            if game.score1 < game.score2:
                codes.append("winner_mismatch")
            elif slots & booked:
                codes.append("double_booked")
            else:
                codes.append("")
            booked |= slots
        seen.add((where, version))
    return codes


def oracle_standings(games, codes, cap, ruled_margins):
    """The SUMS of each division and player. One whose games are all refused has zeroes."""
    table = {}
    for game, code in zip(games, codes, strict=True):
        margin = ruled_margins.get(game.game, game.score1 - game.score2)
        sides = ((game.winner, game.score1, margin), (game.loser, game.score2, -margin))
        for name, points, spread in sides:
            if name == "Bye":
                continue
            sums = table.setdefault((game.division, name), dict.fromkeys(SUMS, 0))
            if code in ("duplicate_game", "pairing_mismatch"):
                continue
            if spread > 0:
                sums["wins"] += 1
            elif spread < 0:
                sums["losses"] += 1
            else:
                sums["ties"] += 1
            sums["spread"] += max(-cap, min(cap, spread))
            if "Bye" not in (game.winner, game.loser):
                sums["points"] += points
    return table


@pytest.mark.parametrize("seed", range(8 * FUZZ))
def test_random_events_agree_with_the_oracle(cli, seed):
    # Eight seeds give every mix of a cap, a names file and rulings.
    cap = 100 if seed & 1 else 10**6
    names = {"ann": "Ann"} if seed & 2 else {}
    ruling_count = 4 if seed & 4 else 0

    typed = random_event(random.Random(seed))
    games = [
        game._replace(
            winner=names.get(game.winner, game.winner), loser=names.get(game.loser, game.loser)
        )
        for game in typed
    ]
    codes = oracle_codes(games)
    sound = [game for game, code in zip(typed, codes, strict=True) if not code]
    overturned = [game for game in sound if game.loser != "Bye"][:ruling_count]
    expected = oracle_standings(games, codes, cap, {game.game: -120 for game in overturned})

    write_csv("in.csv", [Game._fields, *typed])
    ruling_rows = [(game.game, game.loser, 120) for game in overturned]
    write_csv("rulings.csv", [("game", "winner", "spread"), *ruling_rows])
    write_csv("names.csv", [("name", "player"), *names.items()])
    options = f"--spread-cap {cap} --rulings rulings.csv --names names.csv --batch-rows 40"
    assert cli(f"results in.csv --standings s.parquet {options}").column("error_code") == codes
    rows = read_rows("s.parquet")
    found = {(row["division"], row["player"]): {name: row[name] for name in SUMS} for row in rows}
    assert found == expected
    merit = {
        key: (2 * sums["wins"] + sums["ties"], sums["spread"]) for key, sums in expected.items()
    }
    for row in rows:
        own = merit[row["division"], row["player"]]
        rivals = [other for (division, _), other in merit.items() if division == row["division"]]
        assert row["rank"] == 1 + sum(other > own for other in rivals)

    with pytest.warns():
        scored = pipeline.score_results(pd.read_csv("in.csv"), names="names.csv")
        rulings = pd.read_csv("rulings.csv")
        ranked = pipeline.standings(scored, spread_cap=cap, rulings=rulings, names="names.csv")
    assert ranked["spread"].tolist() == [row["spread"] for row in rows]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "text"), [pytest.param("a.t", TSH, id="tsh"), pytest.param("a.tou", TOU, id="tou")]
)
def test_damaged_files_end_in_results_or_a_message(cli, name, text):
    for seed in range(25 * FUZZ):
        content = damaged(text.encode(), random.Random(seed))
        assert cli.on(content, "results -q --report r.html", name=name, code=None).code in (0, 2)


@pytest.mark.parametrize(
    ("rulings", "cause"),
    [
        # game, winner, spread
        pytest.param(["in.csv:9,A,"], 'no game "in.csv:9"', id="no such game"),
        pytest.param(["in.csv:2,C,"], '"C" is no player', id="no such player"),
        pytest.param(["in.csv:2,tie,5"], "a tie has no spread", id="a tie with a spread"),
        pytest.param(
            [
                "in.csv:2,A,",
                "in.csv:2,B,",
            ],
            "already has a ruling",
            id="two rulings on one game",
        ),
    ],
)
def test_a_ruling_that_fits_nothing_stops_the_run(cli, rulings, cause):
    Path("in.csv").write_text(sheet("1,A,400,B,300"))
    Path("r.csv").write_text(
        lines("player,opponent,game,winner,spread", *(f"A,B,{own}" for own in rulings))
    )
    assert cause in cli.refusal("results in.csv -o out.csv --rulings r.csv")
    assert not Path("out.csv").exists()


def test_rulings_and_names_on_game_records(cli):
    Path("a.gcg").write_text(">Ada_Wren: 8G CAT +10 10\n>bo: 8G ...S +6 6\n")
    Path("r.csv").write_text("game,winner,spread\na,Bo Otter,30")
    names = lines(
        "name,player",
        "BO,Bo Otter",
        "ada_wren,Ada",
    )
    Path("n.csv").write_text(names)
    report = cli.report("gcg a.gcg --rulings r.csv --names n.csv --standings s.csv")
    assert first_cells("s.csv", 7) == ["1 Bo Otter 1 1 0 0 30", "2 Ada 1 0 1 0 -30"]
    assert report["rulings"][0]["winner"] == "Bo Otter"


def test_names_that_may_be_one_person_are_told_once(cli):
    text = lines(
        "player,score1,opponent,score2",
        "Ada Wren,400,Bo,300",
        "ada_wren.,410,Bo Otter,310",
        "Cy,420,Cy Lynx,320",
    )
    cli.on(text, "results --doubts d.csv")
    assert [row["player"] for row in read_rows("d.csv")] == ["Ada Wren", "Bo"]
    Path("n.csv").write_text(lines("name,player", "Bo,Bo", "Bo Otter,Bo Otter"))
    cli.on(text, "results --doubts d.csv --names n.csv")
    assert [row["player"] for row in read_rows("d.csv")] == ["Ada Wren"]


def test_moves_give_the_same_standings_everywhere(cli):
    report = cli.report("gcg --standings s.parquet --stats stats.parquet", SAMPLES / "tournament")
    scored = pipeline.score_moves(pipeline.read_gcg(SAMPLES / "tournament"))
    assert pipeline.standings(scored).to_dict("records") == read_rows("s.parquet")
    assert sum(row["bingos"] for row in read_rows("stats.parquet")) == scored["bingo"].sum()
    (chart,) = report["changed_game_totals"]
    assert [(side["recorded"][-1], side["recomputed"][-1]) for side in chart["players"]] == [
        (row["recorded_total"], row["total"]) for row in report["changed_results"]
    ]
    for play in report["best"]:
        word = (
            sum(tile["value"] * tile["multiplier"] for tile in play["tiles"]) * play["word_factor"]
        )
        assert word + sum(extra["points"] for extra in play["extras"]) == play["score"]
