"""Tables of moves, against the row-by-row board and against values worked out on paper."""

import json
import random
from contextlib import nullcontext
from pathlib import Path

import pandas as pd
import pytest

import pipeline
from tests.support.board import (
    KAGGLE,
    MACONDO,
    gcg_text,
    kaggle_rows,
    macondo_rows,
    random_events,
    random_rules,
    rules_files,
    with_totals,
)
from tests.support.commands import FUZZ, ROOT, SAMPLES, read_rows, write_csv
from tests.support.damage import damaged

PLAYERS = {"a": "Al", "b": "Bo"}
SHAPES = [
    pytest.param(KAGGLE, kaggle_rows, id="Kaggle"),
    pytest.param(MACONDO, macondo_rows, id="Macondo"),
]
SHARED = ROOT.parent / "shared"
HEADER = "game,turn,player,rack,position,move,points,total\n"
FIRST_ROW = "g,1,Al,ACEHRTZ,8G,CAT,10,10\n"
SHEET = HEADER + FIRST_ROW
# Places in a row of the Kaggle shape.
TURN, RACK, POSITION, SCORE, TOTAL = map(
    KAGGLE.index, ("turn_number", "rack", "location", "points", "score")
)


def games(count, *rules):
    return [with_totals(random_events(random.Random(seed), *rules)) for seed in range(count)]


def table_rows(played, shape):
    """The rows of all these games, in the shape of one program's export."""
    rows = []
    for number, game in enumerate(played):
        rows += shape(number, game, PLAYERS)
    return rows


def outcomes(path):
    return [(row["score"], row["total"], row["error_code"]) for row in read_rows(path)]


@pytest.mark.parametrize(("header", "shape"), SHAPES)
def test_shuffled_games_in_several_files_give_the_records_standings(cli, header, shape):
    played = games(60 * FUZZ)
    rows = table_rows(played, shape)
    random.Random(0).shuffle(rows)
    write_csv("1.csv", [header, *rows[:500]])
    write_csv("2.csv", [header, *rows[500:]])
    Path("all.gcg").write_text("".join(gcg_text(game, PLAYERS) for game in played))
    cli("moves 1.csv 2.csv -o out.parquet --standings table.csv --batch-rows 900")
    cli("gcg all.gcg --standings records.csv")
    assert outcomes("out.parquet") == [(row[-2], row[-1], None) for row in rows]
    assert read_rows("table.csv") == read_rows("records.csv")
    cli("moves out.parquet -o again.parquet --fail-on-mismatch")
    assert outcomes("again.parquet") == outcomes("out.parquet")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12 * FUZZ))
def test_random_boards_and_tile_sets(cli, seed):
    rules = random_rules(random.Random(seed))
    for name, text in zip(("board.csv", "tiles.csv"), rules_files(rules), strict=True):
        Path(name).write_text(text, encoding="utf-8")
    played = games(15, rules)
    write_csv("in.csv", [KAGGLE, *table_rows(played, kaggle_rows)])
    Path("in.gcg").write_text("".join(gcg_text(game, PLAYERS) for game in played), encoding="utf-8")
    variant = f"--board board.csv --tile-set tiles.csv --bingo-bonus {rules.bingo_bonus}"
    for command in ("moves in.csv", "gcg in.gcg"):
        cli(f"{command} {variant} -o out.parquet")
        assert outcomes("out.parquet") == [
            (score, total, None) for game in played for *_, score, total in game
        ]
        assert cli(f"explain {command} {variant} --line 3").out.count("\n") > len(rules.layout)


def test_one_changed_value_is_reported_on_its_row_alone(cli):
    rows, possible, certain = [], set(), set()
    for seed, game in enumerate(games(300 * FUZZ)):
        rng, own = random.Random(seed), kaggle_rows(seed, game, PLAYERS)
        row = rng.choice([row for row in own if row[POSITION]])
        at = row[TURN] - 1
        column, code = rng.choice([(RACK, "rack"), (SCORE, "score"), (TOTAL, "total")])
        if column == RACK:
            # The first tile of the rack is always played, but a copy of it may stand in.
            lost_tile = row[RACK][0]
            row[RACK] = "Ж" + row[RACK][1:]
            is_certain = len(row[RACK]) == 7 and lost_tile not in row[RACK]
        else:
            row[column] += rng.choice([1, 7, 100])
            is_certain = True
        error = (len(rows) + at, f"{code}_mismatch")
        possible.add(error)
        if is_certain:
            certain.add(error)
        rows += own
    write_csv("in.csv", [KAGGLE, *rows])
    found = {(n, code) for n, code in enumerate(cli("moves in.csv").column("error_code")) if code}
    assert certain <= found <= possible


def has_one_end_line(game):
    before_last, last = (text for _, text, _, _ in game[-2:])
    return last.startswith("(") and not before_last.startswith("(")


def without_end_line(game, includes_bonus):
    """The game up to its last play, whose total may include the points of the end line."""
    *earlier, (nickname, text, score, total), (*_, final_total) = game
    return [*earlier, [nickname, text, score, final_total if includes_bonus else total]]


def test_a_log_without_end_lines_is_finished_from_the_tiles(cli):
    played = [game for game in games(40) if has_one_end_line(game)]
    write_csv("whole.csv", [MACONDO, *table_rows(played, macondo_rows)])
    cli("moves whole.csv --games whole_games.csv")
    for includes_bonus in (False, True):
        cut = [without_end_line(game, includes_bonus) for game in played]
        write_csv("in.csv", [MACONDO, *table_rows(cut, macondo_rows)])
        assert "worked out" in cli("moves in.csv --games games.csv --fail-on-mismatch -q").err
        assert read_rows("games.csv") == read_rows("whole_games.csv")


def test_a_sheet_typed_by_hand(cli):
    text = """\
Player,Square,Direction,Word,Blanks
Al,g8,across,cat,
Bo,8I,down,ton,1
Al,,,pass,
Bo,,,exchange,
"""
    outcome = cli.on(text, "moves")
    assert [(row["event"], row["word"], row["score"]) for row in outcome.rows] == [
        ("play", "CAT", "10"),
        ("play", "ToN", "2"),
        ("pass", "", "0"),
        ("exchange", "", "0"),
    ]
    assert "lower case was not taken for blanks" in outcome.err
    assert json.loads(cli("explain moves in.csv --line 3 --json").out)["board"]["new"] == [
        [8, 8],
        [9, 8],
    ]


@pytest.mark.parametrize(
    ("row", "event", "code", "counts"),
    [
        # Each row has the columns of HEADER, and follows FIRST_ROW.
        pytest.param("g,1,Al,ACEHRTZ,8G,CAT,10,10", "", "duplicate_move", True, id="repeated row"),
        pytest.param("g,2,Bo,,,--,0,0", "pass", "", True, id="dashes after the opponent's play"),
        pytest.param("g,2,Al,,,--,0,10", "pass", "", True, id="dashes that keep the total"),
        pytest.param(
            "g,2,Bo,DEGINOS,,(exch QX),0,0",
            "exchange",
            "rack_mismatch",
            True,
            id="exchange of tiles not held",
        ),
        pytest.param(
            "g,2,Bo,DEGINZZ,,pass,0,0", "pass", "bag_mismatch", True, id="two Zs on a rack"
        ),
        pytest.param(
            "g,2,Bo,,,TON,4,4", "", "malformed_event", False, id="word without a position"
        ),
        pytest.param(
            "g,2,Bo,,,(challenge),,", "", "missing_value", False, id="bonus without a score"
        ),
        pytest.param("g,2,,,I8,.ON,4,4", "", "missing_value", False, id="no player"),
        pytest.param("g,x,Bo,,I8,.ON,4,4", "", "not_a_number", False, id="turn is no number"),
        pytest.param(
            "g,2,Bo,,A1,ON,4,4", "", "illegal_placement", False, id="play that is not joined"
        ),
    ],
)
def test_odd_rows_and_a_bad_game_beside_a_good_one(cli, row, event, code, counts):
    ending = """\
g,3,Bo,,,pass,,
g,4,Al,,,(E),,
"""
    good = (FIRST_ROW + ending).replace("g,", "h,").replace("Bo", "Cy")
    outcome = cli.on(f"{SHEET}{row}\n{ending}{good}", "moves --games g.csv")
    assert (outcome.rows[1]["event"], outcome.rows[1]["error_code"]) == (event, code)
    complete = {row["game"]: row["complete"] == "true" for row in read_rows("g.csv")}
    assert complete == {"g": counts, "h": True}


@pytest.mark.slow
def test_damaged_and_empty_tables(cli):
    rows = table_rows(games(3), kaggle_rows)
    write_csv("whole.csv", [KAGGLE, *rows])
    for seed in range(25 * FUZZ):
        content = damaged(Path("whole.csv").read_bytes(), random.Random(seed))
        assert cli.on(content, "moves --words w.csv --report r.html", code=None).code in (0, 2)
    assert cli.on("player,move\n", "moves --standings s.csv --words w.csv").rows == []


def test_phonies(cli):
    Path("words.txt").write_text("cat\nTON a weight\n")
    Path("in.csv").write_text("""\
game,turn,player,rack,position,move,points,total
g,1,Al,ACEHRTZ,8G,CAT,10,10
g,2,Bo,,9G,ZA,,
g,3,Bo,,,--,,
g,4,Al,,I8,.ON,,
g,5,Bo,,8G,...Z,,
""")
    report = cli.report("moves in.csv --word-list words.txt -o out.csv")
    assert [row["phonies"] for row in read_rows("out.csv")] == ["", "ZA CZ AA", "", "", "CATZ"]
    assert (report["phonies_stayed"], report["phonies_challenged_off"]) == (1, 1)


def test_scrabble_points_to_moves(cli):
    assert "scorepipe moves" in cli.on("position,word\n8G,CAT\n", code=2).err
    assert "scorepipe moves" in cli.on("word\n.ON\n", "scrabble -q").err
    assert "scorepipe moves" in cli.on(SHEET, code=2).err


def test_the_sample_is_the_same_as_a_table_and_through_the_api(cli):
    cli("gcg -o events.parquet --standings records.csv", SAMPLES / "tournament")
    cli("moves -o moves.parquet --standings table.csv", SAMPLES / "tournament_moves.csv")
    assert read_rows("records.csv") == read_rows("table.csv")
    assert outcomes("moves.parquet") == outcomes("events.parquet")
    scored = pipeline.score_moves(pipeline.read_gcg(SAMPLES / "tournament")[::-1])
    assert (
        scored.sort_index()["score"].tolist() == pd.read_parquet("events.parquet")["score"].tolist()
    )


@pytest.mark.skipif(
    not SHARED.is_dir(), reason="the public game records are not beside the project"
)
@pytest.mark.parametrize(
    "folder",
    [
        pytest.param("games", id="people's games"),
        pytest.param("engine-games/[cdfgs]*/*.gcg", id="engine games in other languages"),
        pytest.param("engine-games/english_super", id="super board"),
        pytest.param("engine-games/english_a*", id="asymmetric board"),
    ],
)
def test_public_games_in_every_shape(cli, folder):
    board = []
    if folder == "engine-games/english_a*":
        board = ["--board", SHARED / "engine-games/asymmetric15-board.csv"]
    report = cli.report("gcg -o events.parquet --standings records.csv", SHARED / folder, *board)
    assert report["errors"] == {}
    with pytest.warns() if folder == "games" else nullcontext():
        frame = (
            pipeline.read_gcg(SHARED / folder).drop(columns="line").sample(frac=1, random_state=0)
        )
    kaggle = {
        "game": "game_id",
        "turn": "turn_number",
        "player": "nickname",
        "position": "location",
        "recorded_score": "points",
        "recorded_total": "score",
    }
    macondo = frame.assign(move=frame["position"].fillna("") + " " + frame["move"]).drop(
        columns="position"
    )
    macondo = macondo.rename(
        columns={"move": "play", "recorded_score": "score", "recorded_total": "totalscore"}
    )
    events = outcomes("events.parquet")
    for table in (frame.rename(columns=kaggle), macondo):
        table.to_csv("in.csv", index=False)
        cli("moves in.csv -o out.parquet --standings table.csv", *board)
        assert outcomes("out.parquet") == [events[row] for row in frame.index]
        assert [row for row in read_rows("table.csv") if row["games"] != "0"] == [
            row for row in read_rows("records.csv") if row["games"] != "0"
        ]
