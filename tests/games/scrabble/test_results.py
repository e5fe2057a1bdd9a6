"""Result sheets, the files of tournament software, and what a director adds."""

import random
from collections import defaultdict
from pathlib import Path

import pandas as pd
import pytest

import pipeline
from tests.support.commands import SAMPLES, read_rows, repeats, write_csv
from tests.support.damage import damaged

HEADER = "round,player,player_score,opponent,opponent_score\n"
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


def lines(path, count):
    return [" ".join(list(row.values())[:count]).strip() for row in read_rows(path)]


@pytest.mark.parametrize(
    "files",
    [
        {"e.csv": TABLE},
        {"e.tou": TOU},
        {"A.t": TSH, "B.t": "Di Vole 1 2; 300\r\nEd Newt 1 1; 299"},
    ],
    ids=["table", "tou", "tsh"],
)
def test_one_event_in_three_forms(cli, files):
    Path("event").mkdir()
    for name, text in files.items():
        Path("event", name).write_text(text)
    report = cli.report("results event --standings s.csv --stats stats.csv")
    assert (report["errors"], lines("s.csv", 9)) == ({}, STANDINGS)
    assert lines("stats.csv", 8)[0] == "A Cy Lynx 2 198.5 191 402 -5 15"
    assert [(row["points"], row["player"]) for row in report["records"]] == [
        (454, "Ada Wren"),
        (1, "Di Vole"),
        (116, "Ada Wren"),
    ]
    lynx = report["cross_table"][0]
    assert [lynx[f"round_{n}"] for n in (1, 2)] in (["W +50 Bye", "T 402\N{EN DASH}402 Ada Wren"],)


@pytest.mark.parametrize(
    ("name", "text", "codes"),
    [
        ("a.t", "A 1 2; 400\nB 1 3; 300\nC 1 2; 200", ["pairing_mismatch", ""]),
        ("a.t", "A 1 2; 400\nB 1 1;", ["pairing_mismatch"]),
        ("a.t", "A 1 9; 400\nB 1 2; 300", ["pairing_mismatch"] * 2),
        ("a.t", "A 1 2; 400\nB 1 1; 3O0", ["malformed_row", "pairing_mismatch"]),
        ("a.tou", "*M\n*A\nA 2400 2\nB 2300 1", ["pairing_mismatch"]),
        ("a.tou", "*M\n*A\nA 1400 2\nB 1300 1", ["pairing_mismatch"]),
        ("a.tou", "*M\n*A\nA 300 2\nB 2200 1", ["winner_mismatch"]),
        (
            "a.csv",
            HEADER + "1,A,1,A,2\n1,A,,B,2\n1,A,x,B,2",
            ["pairing_mismatch", "missing_value", "not_a_number"],
        ),
        ("a.csv", HEADER + "1,A,1,B,2\n01,B ,2,A,1\n2,A,1,B,2", ["", "duplicate_game", ""]),
        ("a.csv", "winner,score1,loser,score2\nA,50,Bye,0\nA,50,Bye,0", ["", ""]),
    ],
)
def test_each_fault(cli, name, text, codes):
    assert cli.on(text, "results", name=name).column("error_code") == codes


def random_event(rng):
    names = ["Ann", "Bob", "Cat", "Dan", "Eve", "ann", "Bye"]
    scores = [-10, 300, 301, 450]
    return [
        (
            rng.randint(1, 3),
            rng.choice("AB"),
            rng.randint(1, 9),
            rng.choice(names),
            rng.choice(scores),
            rng.choice(names),
            rng.choice(scores),
            f"g{n}",
        )
        for n in range(150)
    ]


def oracle(games, cap, rulings, names):
    """Each row's code, and each division's and player's wins, losses, ties, spread and points."""
    codes, seen, booked, table = [], set(), set(), defaultdict(lambda: [0] * 5)
    versions = defaultdict(set)
    for *event_key, one, score, other, other_score, _ in games:
        sides = {names.get(one, one): score, names.get(other, other): other_score}
        versions[*event_key, frozenset(sides)].add(frozenset(sides.items()))
    for *event_key, one, score, other, other_score, game in games:
        one, other, where = names.get(one, one), names.get(other, other), tuple(event_key)
        same = (where, frozenset([(one, score), (other, other_score)]))
        slots = {(where, name) for name in (one, other)} - {(where, "Bye")}
        others = versions[*event_key, frozenset([one, other])] - {same[1]}
        is_twin = any({score, other_score} & set(dict(sides).values()) for sides in others)
        if one == other or same in seen or is_twin:
            codes.append("duplicate_game" if same in seen and one != other else "pairing_mismatch")
            seen.add(same)
            for _, name in slots:
                table[event_key[1], name]
            continue
        codes.append(
            "winner_mismatch" if score < other_score else "double_booked" if slots & booked else ""
        )
        seen.add(same)
        booked |= slots
        margin = rulings.get(game, score - other_score)
        for name, points, spread in ((one, score, margin), (other, other_score, -margin)):
            if name != "Bye":
                row = table[event_key[1], name]
                row[0 if spread > 0 else 1 if spread < 0 else 2] += 1
                row[3] += max(-cap, min(cap, spread))
                row[4] += points * ("Bye" not in (one, other))
    return codes, dict(table)


@pytest.mark.parametrize("seed", range(repeats(8)))
def test_random_events_agree_with_the_oracle(cli, seed):
    games = random_event(random.Random(seed))
    header = ["tournament", "division", "round", "winner", "score1", "loser", "score2", "game"]
    write_csv("in.csv", [header, *games])
    cap, names = 100 if seed & 1 else 10**6, {"ann": "Ann"} if seed & 2 else {}
    codes = oracle(games, cap, {}, names)[0]
    ruled = [
        game for game, code in zip(games, codes, strict=True) if not code and game[5] != "Bye"
    ][: seed & 4]
    write_csv("rulings.csv", [("game", "winner", "spread"), *((g[7], g[5], 120) for g in ruled)])
    write_csv("names.csv", [("name", "player"), *names.items()])
    codes, expected = oracle(games, cap, {game[7]: -120 for game in ruled}, names)

    options = f"--spread-cap {cap} --rulings rulings.csv --names names.csv --batch-rows 40"
    assert cli(f"results in.csv --standings s.parquet {options}").column("error_code") == codes
    rows, sums = read_rows("s.parquet"), ("wins", "losses", "ties", "spread", "points")
    assert {
        (row["division"], row["player"]): [row[name] for name in sums] for row in rows
    } == expected
    merit = {key: (2 * row[0] + row[2], row[3]) for key, row in expected.items()}
    for row in rows:
        own = merit[row["division"], row["player"]]
        assert row["rank"] == 1 + sum(
            key[0] == row["division"] and other > own for key, other in merit.items()
        )

    with pytest.warns():
        scored = pipeline.score_results(pd.read_csv("in.csv"), names="names.csv")
        rulings = pd.read_csv("rulings.csv")
        ranked = pipeline.standings(scored, spread_cap=cap, rulings=rulings, names="names.csv")
    assert ranked["spread"].tolist() == [row["spread"] for row in rows]


@pytest.mark.parametrize(("name", "text"), [("a.t", TSH), ("a.tou", TOU)])
def test_damaged_files_end_in_results_or_a_message(cli, name, text):
    for seed in range(repeats(25)):
        content = damaged(text.encode(), random.Random(seed))
        assert cli.on(content, "results -q --report r.html", name=name, code=None).code in (0, 2)


@pytest.mark.parametrize(
    ("ruling", "cause"),
    [
        ("in.csv:9,A,", 'no game "in.csv:9"'),
        ("in.csv:2,C,", '"C" is no player'),
        ("in.csv:2,tie,5", "a tie has no spread"),
        ("in.csv:2,A,\nin.csv:2,B,", "already has a ruling"),
    ],
)
def test_a_ruling_that_fits_nothing_stops_the_run(cli, ruling, cause):
    Path("in.csv").write_text(HEADER + "1,A,400,B,300")
    Path("r.csv").write_text(f"game,winner,spread\n{ruling}")
    assert cause in cli.refusal("results in.csv -o out.csv --rulings r.csv")
    assert not Path("out.csv").exists()


def test_rulings_and_names_on_game_records(cli):
    Path("a.gcg").write_text(">Ada_Wren: 8G CAT +10 10\n>bo: 8G ...S +6 6\n")
    Path("r.csv").write_text("game,winner,spread\na,Bo Otter,30")
    Path("n.csv").write_text("name,player\nBO,Bo Otter\nada_wren,Ada")
    report = cli.report("gcg a.gcg --rulings r.csv --names n.csv --standings s.csv")
    assert lines("s.csv", 7) == ["1 Bo Otter 1 1 0 0 30", "2 Ada 1 0 1 0 -30"]
    assert report["rulings"][0]["winner"] == "Bo Otter"


def test_names_that_may_be_one_person(cli):
    said = cli.on(
        HEADER + "1,Ada Wren,1,Bo,2\n2,ada_wren.,1,Bo Otter,2\n3,Cy,1,Cy Lynx,2", "results"
    ).err
    assert '"Ada Wren" and "ada_wren."; "Bo" and "Bo Otter". --names' in said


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
