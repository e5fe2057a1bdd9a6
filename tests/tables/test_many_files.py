"""Many small files, which share batches."""

from pathlib import Path

from tests.support.commands import read_rows


def test_each_row_keeps_its_own_file_line_and_dialect(cli):
    texts = {number: f"player,points\np,{number}\n" for number in range(40)}
    texts[7] = "player,points\n\np,1,surplus\np,7\n"
    texts[20] = "points;player\n2.500;p\n"
    texts[30] = "player,points\n"
    texts[35] = "player,points\np,1\np,2\np,3\np,6\n"
    for number, text in texts.items():
        Path(f"{number}.csv").write_text(text)
    report = cli.report("wordz levels *.csv --accumulate -o out.parquet --errors errors.parquet")
    total = sum(range(40)) - 20 - 30 - 35 + 2500 + 12
    assert (report["rows"], read_rows("out.parquet")[-1]["total_points"]) == (43, total)
    assert [(row["file"], row["line"]) for row in read_rows("errors.parquet")] == [("7.csv", 3)]
    report = cli.report("wordz levels *.csv --column total_points=points")
    assert any(notice.startswith("35.csv, line 5: the last row") for notice in report["notices"])


def test_cases_that_are_left_out_do_not_shift_the_others_files(cli):
    for number in range(40):
        word = "c4t" if number < 5 else "cat"
        Path(f"{number}.csv").write_text(f"word,theirs,id\n{word},{5 + (number == 30)},{number}\n")
    report = cli.report("verify scrabble *.csv --actual theirs --valid-only -o out.parquet", code=1)
    assert [(row["file"], row["line"]) for row in report["difference_examples"]] == [("30.csv", 2)]
