"""A run reads all the rows that it was pointed at, each once, or stops and says why."""

import gzip
import json
import random
import shlex
import shutil
import zipfile
from collections import Counter
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pipeline
from tests.support.commands import FUZZ, SAMPLES, read_rows, write_csv

HEADER = ["player", "points"]


def as_objects(rows):
    return [dict(zip(HEADER, row, strict=True)) for row in rows]


def save_book(path, hidden=(), **tabs):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    for name, rows in tabs.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
    book.save(path)


def save_parquet(path, rows):
    pq.write_table(pa.Table.from_pylist(as_objects(rows)), path)


def save_gzip(path, rows):
    lines = (",".join(map(str, row)) + "\n" for row in [HEADER, *rows])
    path.write_bytes(gzip.compress("".join(lines).encode()))


WRITERS = {
    ".csv": lambda path, rows: write_csv(path, [HEADER, *rows]),
    ".dat": lambda path, rows: write_csv(path, [["Export"], HEADER, *rows], delimiter=";"),
    ".csv.gz": save_gzip,
    ".json": lambda path, rows: path.write_text(json.dumps({"rows": as_objects(rows)}, indent=1)),
    ".jsonl": lambda path, rows: path.write_text("\n".join(map(json.dumps, as_objects(rows)))),
    ".parquet": save_parquet,
    "": save_parquet,
    ".xlsx": lambda path, rows: save_book(path, plays=[HEADER, *rows]),
}
BYSTANDERS = {
    "README.md": b"# Logs\n\n| player | points |\n| --- | --- |\n| Wren | 5 |\n",
    "notes.txt": b"Exported on Monday.\n",
    "prices.csv": b"item,price\nhint,5\n",
    "package.json": b'{\n  "name": "logs"\n}\n',
    "logo.png": b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x00\x01" + bytes(range(256)),
    "index.html": b"<html><body>player,points</body></html>",
    "run.log": b"2026-01-01 12:00:00,123 started\n",
    "tsconfig.json": b'{\n  // Strict.\n  "strict": true\n}\n',
    "_SUCCESS": b"",
    "empty.csv": b"",
}


def split_over_files(rng, rows):
    """Save the rows in parts of any format, and give each part's rows by its path."""
    cuts = sorted(rng.sample(range(4, len(rows), 4), rng.randint(1, 4)))
    parts = {}
    for number, (start, stop) in enumerate(zip([0, *cuts], [*cuts, None], strict=True)):
        ending = rng.choice(list(WRITERS))
        path = Path("logs", rng.choice(["", "2026", "2026/march"]), f"part{number}{ending}")
        path.parent.mkdir(parents=True, exist_ok=True)
        WRITERS[ending](path, rows[start:stop])
        parts[path] = rows[start:stop]
    for name in rng.sample(list(BYSTANDERS), 3):
        Path("logs", name).write_bytes(BYSTANDERS[name])
    return parts


def spoil(cli, rng, path, rows):
    """Do what would lose a part's rows or count them twice. Gives what a message must then say."""
    accident = rng.randrange(8)
    if accident == 0:
        shutil.copy(path, path.with_name(f"Copy of {path.name}"))
    elif accident == 1:
        ending = rng.choice(list(WRITERS))
        WRITERS[ending](Path(f"logs/again{ending}"), rows)
    elif accident == 2:
        WRITERS[".csv"](Path("logs/earlier.csv"), rows[:3])
    elif accident == 3:
        cli("wordz levels logs -o logs/scored.csv")
    elif accident == 4:
        path.unlink()
        save_book("logs/book.xlsx", ["old"], old=[HEADER, *rows[:2]], new=[HEADER, *rows[2:]])
    elif accident == 5:
        path.unlink()
        Path("logs/_temporary/0").mkdir(parents=True)
        save_parquet("logs/_temporary/0/part-0", rows)
    elif accident == 6:
        path.unlink()
        write_csv("logs/xab", rows)
    else:
        path.unlink()
        WRITERS[".csv"](Path("logs/edited.csv"), rows)
        WRITERS[".csv"](Path("logs/edited.csv.bak"), [["Wren", 1], *rows])
    same = "the same rows"
    return [same, same, same, "scored.csv", "is hidden", "not finished", "xab", ".bak"][accident]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(60 * FUZZ))
def test_the_totals_are_true_or_the_run_stops(cli, seed):
    rng = random.Random(seed)
    rows = [[rng.choice(["Wren", "Otter", "Lynx"]), rng.randrange(900)] for _ in range(40)]
    truth = Counter()
    for player, points in rows:
        truth[player] += points
    parts = split_over_files(rng, rows)

    def totals(*inputs):
        outputs = (
            "--no-rows --players logs/players.csv --report logs/report.json --report logs/r.md"
        )
        cli(f"wordz levels {outputs}", *inputs)
        return {row["player"]: int(row["total_points"]) for row in read_rows("logs/players.csv")}

    path = rng.choice(list(parts))
    assert totals("logs") == totals("logs", path, path) == totals(*parts, "logs") == truth
    Path("logs/players.csv").unlink()
    cause = spoil(cli, rng, path, parts[path])
    assert cause in cli.refusal("wordz levels logs --no-rows")


@pytest.mark.parametrize("ending", [".csv", ".xlsx", ".parquet"])
@pytest.mark.parametrize("count", [2, 100])
def test_a_sorted_copy_of_a_short_table_stops_the_run(cli, ending, count):
    rows = [[f"p{number}", number] for number in reversed(range(count))]
    WRITERS[".csv"](Path("march.csv"), rows)
    WRITERS[ending](Path(f"sorted{ending}"), sorted(rows))
    assert "the same rows" in cli.refusal(f"wordz levels march.csv sorted{ending}")


def test_session_ids_make_copies_harmless(cli):
    for name in ("a.csv", "a (1).csv"):
        Path("logs").mkdir(exist_ok=True)
        Path("logs", name).write_text("player,session_id,points\nWren,s1,250\n")
    cli("wordz levels logs --no-rows --players players.csv")
    assert read_rows("players.csv")[0]["total_points"] == "250"


def test_empty_parts_and_like_rows_in_other_partitions_are_no_copies(cli):
    for name in ("day=1/a.csv", "day=2/a.csv", "day=2/b.csv", "day=2/c.csv"):
        Path("logs", name).parent.mkdir(parents=True, exist_ok=True)
        Path("logs", name).write_text("word\n" + "qi\n" * name.endswith("a.csv"))
    assert cli("scrabble logs").column("score") == ["11", "11"]
    shutil.copy("logs/day=2/a.csv", "logs/copy.csv")
    assert "the same rows" in cli.refusal("scrabble logs")


def test_an_archive_of_tables_and_a_round_without_its_header_stop_the_run(cli):
    header = ["player", "score", "opponent", "score"]
    tabs = {f"Round {n}": [header, ["Al", 400 + n, "Bo", 300]] for n in (1, 2)}
    save_book("in.xlsx", **tabs, **{"Round 3": [["Al", 350, "Bo", 380]]})
    assert '"Round 3" lacks' in cli.refusal("results in.xlsx")

    Path("logs").mkdir()
    Path("logs/a.csv").write_text("word\nqi\n")
    for kind in ("zip", "gztar"):
        archive = Path(shutil.make_archive("more", kind, "logs"))
        assert "Unpack it" in cli.refusal(
            "scrabble", archive.rename(Path("logs", archive.name)).parent
        )
        Path("logs", archive.name).unlink()


def test_a_file_and_its_results_named_together(cli):
    cli.on("word,score\nqi,11\nza,9\n", "scrabble -o out.parquet --with-source")
    assert "the same rows" in cli.refusal("scrabble in.csv out.parquet")


@pytest.mark.parametrize(
    ("mark", "said"),
    [
        ("_delta_log/0.json", "Delta Lake"),
        ("metadata/v1.metadata.json", "Iceberg"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("_spark_metadata/0", "Spark stream"),
        ("_ledger.json", "a ledger"),
        ("_temporary/0/part-1", "not finished"),
    ],
)
def test_a_folder_that_is_more_or_less_than_its_files(cli, mark, said):
    for path in (Path("lake/table", mark), Path("lake/table/data/day=1/a.parquet")):
        path.parent.mkdir(parents=True, exist_ok=True)
        save_parquet(path, [["Wren", 300]])
    for inputs in ("lake", "lake/table", "lake/table/data", "'lake/table/*/*/*.parquet'"):
        assert said in cli.refusal(f"wordz levels {inputs}")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("b.csv", b"<html>Gateway timeout</html>"),
        ("b.csv", b"plyer,pionts\nWren,5\n"),
        ("b.csv", b"player,earned\nWren,5\n"),
        ("b.json", b'{"rows": [\n{"player": "Wren", "points": 5}\n'),
        ("b", b"PAR1\x15\x04cut short"),
        ("b", b"Obj\x01avro"),
        ("b.json", b'{"result": {"rows": [{"player": "Wren", "points": 5}]}}'),
        ("a.csv.bak", b"player,points\nWren,9\n"),
        ("c.csv", b"points,player\n250,Wren\n"),
    ],
)
def test_what_may_hold_rows_is_not_passed_over(cli, name, content):
    Path("logs").mkdir()
    Path("logs/a.csv").write_text("player,points\nWren,250\n")
    Path("logs", name).write_bytes(content)
    assert f"logs/{name}" in cli.refusal("wordz levels logs")


def test_records_in_a_folder_are_each_read_once(cli):
    expected = cli.report("gcg --no-rows", SAMPLES / "tournament")
    first, second, third, *_ = sorted(
        shutil.copytree(SAMPLES / "tournament", Path("games")).iterdir()
    )
    with zipfile.ZipFile("games/more.zip", "w") as archive:
        for path in (first, second):
            archive.write(path, path.name)
    first.unlink()
    third.rename("games/third.txt")
    Path("games/notes.txt").write_text("> Wren: it was close.\n")
    report = cli.report("gcg games --no-rows")
    assert (report["rows"], report["standings"]) == (expected["rows"], expected["standings"])
    assert any("notes.txt" in notice for notice in report["notices"])


def with_a_hidden_row(text):
    book = openpyxl.Workbook()
    for line in text.split("/"):
        book.active.append(line.split(","))
    book.active.row_dimensions[3].hidden = True
    book.save("in.xlsx")


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("results", "round,player,score,opponent,score/1,Al,400,Bo,300/2,Al,350,Bo,380"),
        ("scrabble", "game,player,word/1,Al,qi/1,Bo,za"),
        ("moves", "game,player,move/1,Al,8G CAT/1,Bo,8G ...S/1,Bo,(Q)"),
        ("moves", "player,move/Al,8G CAT/Bo,8G ...S/Bo,(Q)"),
        ("wordz levels", "player,points/Al,100/Al,300"),
        ("wordz levels", "player,total_points/Al,100/Al,400"),
        (
            "wordz replay --language en",
            "player,round,mode,word,kind,required_total/Al,1,other,qi,extra,0/Al,1,other,za,extra,0",
        ),
    ],
)
def test_a_hidden_row_is_one_doubt(cli, command, text):
    with_a_hidden_row(text)
    cli(f"{command} in.xlsx --doubts doubts.csv")
    assert [row["code"] for row in read_rows("doubts.csv")] == ["hidden_row"]


def test_a_hidden_row_holds_back_only_what_rests_on_it(cli):
    with_a_hidden_row("player,points,level/Al,100,0/Al,300,0/Bo,100,0")
    Path("more.csv").write_text("player,points,level\nCy,400,0\n")
    cli("wordz levels in.xlsx more.csv --changes changes.csv")
    assert [row["player"] for row in read_rows("changes.csv")] == ["Bo", "Cy"]


def test_the_api_doubts_a_hidden_game_too(cli):
    with_a_hidden_row("round,player,score,opponent,score/1,Al,400,Bo,300/2,Al,350,Bo,380")
    with pytest.warns(UserWarning, match="hidden rows"):
        games = pipeline.score_results(pipeline.read_results("in.xlsx"))
    assert pipeline.tournament_doubts(games)["code"].tolist() == ["hidden_row"]


def test_advice_on_objects_can_be_followed_for_a_side_file(cli):
    sessions = [{"user_id": {"$oid": "a1"}, "points": 2500}]
    users = [{"_id": {"$oid": "a1"}, "name": "Wren", "level": 1}]
    for name, rows in {"in.json": sessions, "users.json": users}.items():
        Path(name).write_text("\n".join(map(json.dumps, rows)))
    command = "wordz levels in.json --stored users.json --changes changes.csv"
    advice = [line.partition("pass ")[2] for line in cli(command).err.splitlines()]
    cli(command, *shlex.split(" ".join(line.rstrip(".") for line in advice)))
    assert [list(row.values())[:3] for row in read_rows("changes.csv")] == [["a1", "1", "5"]]


def test_advice_on_a_side_file_names_no_option_that_is_for_the_input(cli):
    users = [["player", "level"], ["Zoé", 1]]
    save_book("users.xlsx", ["old"], old=users, new=users)
    Path("users.csv").write_text("player,level\nZoé Noël,1\n", "cp1252")
    Path("in.csv").write_text("player,points\nAl,5\n")
    assert "--sheet" not in cli.refusal("wordz levels in.csv --stored users.xlsx")
    said = cli("wordz levels in.csv --stored users.csv").err
    assert "not UTF-8" in said and "--encoding" not in said


def test_only_the_marks_of_programs_are_skipped_by_their_names(cli):
    Path("in").mkdir()
    for name, row in (
        ("a.csv", "al,50"),
        ("_late.csv", "al,60"),
        ("_SUCCESS", ""),
        (".a.csv", "al,9"),
    ):
        Path("in", name).write_text(f"player,points\n{row}\n")
    cli("wordz levels in --players p.csv")
    assert read_rows("p.csv")[0]["total_points"] == "110"
