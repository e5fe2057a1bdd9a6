"""The manual says what the product does."""

import doctest
import re
import shutil

import pytest

from tests.rebuild import console_lines, readme_commands, run_in_shell, run_readme, without_times
from tests.support.commands import ROOT, SAMPLES, write_csv
from tests.support.reference import reference_page

STALE = "stale: run python -m tests.rebuild"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_readme_commands_print_what_it_shows_and_make_the_reports(tmp_path):
    runs, files = run_readme(tmp_path)
    for (command, shown), done in zip(readme_commands(), runs, strict=True):
        assert done.returncode == (1 if " verify " in command else 0), done.stderr
        assert set(shown) <= set((done.stdout + done.stderr).splitlines()), command
    kept = {path.name: path.read_bytes() for path in (ROOT / "reports").iterdir()}
    assert without_times(files) == without_times(kept), STALE


@pytest.mark.parametrize("page", list(filter(console_lines, PAGES[1:])), ids=lambda page: page.name)
def test_a_pages_examples_print_what_it_shows(tmp_path, page):
    shutil.copytree(SAMPLES, tmp_path / "sample_data")
    for number, (command, shown) in enumerate(console_lines(page)):
        if number == 0 and command.startswith("cat "):
            # The page shows the file that its example starts from.
            (tmp_path / command.removeprefix("cat ")).write_text("\n".join(shown) + "\n")
            continue
        done = run_in_shell(command, tmp_path)
        assert done.returncode == (1 if " verify " in command else 0), done.stderr
        assert set(shown) <= set((done.stdout + done.stderr).splitlines()), command


def test_the_readmes_first_table(cli):
    rows = re.findall(
        r"(?m)^\| (\S+) \| ?(\S*) \| (\d) \| \| ?(\d*) \| ?(\w*) \|$", PAGES[0].read_text("utf-8")
    )
    write_csv(
        "in.csv", [("word", "letter_multipliers", "word_multiplier"), *(row[:3] for row in rows)]
    )
    assert (
        [(row["score"], row["error_code"]) for row in cli("scrabble in.csv").rows]
        == [row[3:] for row in rows]
        != []
    )


def test_the_reference_is_current():
    assert (ROOT / "docs/reference.md").read_text(encoding="utf-8") == reference_page(), STALE


def test_the_api_example():
    outcome = doctest.testfile(str(ROOT / "docs/api.md"), module_relative=False)
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", own).replace(" ", "-") for own in headings]


def test_every_kind_of_diagnosis_is_listed():
    from pipeline.verify.suites.board import known_faults as board
    from pipeline.verify.suites.scrabble import known_faults as scrabble
    from pipeline.verify.suites.wordz import known_faults as wordz

    mistakes = [*board.MISTAKES, *board.KIND_MISTAKES]
    mistakes += [*scrabble.MISTAKES, *scrabble.TOURNAMENT_MISTAKES]
    mistakes += [
        *wordz.WordsModel.mistakes,
        *wordz.RoundsModel.mistakes,
        *wordz.LevelsModel.mistakes,
    ]
    assert {mistake.kind for mistake in mistakes} <= set(
        re.findall(r"`(\w+)`", (ROOT / "docs/verify-reference.md").read_text(encoding="utf-8"))
    )


def test_the_architecture_names_files_that_exist():
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    names = set(re.findall(r"`([\w/]+\.py)`", page))
    assert names
    assert [
        name
        for name in names
        if not any((ROOT / "pipeline").rglob(name)) and not (ROOT / name).exists()
    ] == []


def test_the_tournament_guides_typo_is_found(cli):
    sheet = re.search(r"(?s)```csv\n(.*?)```", (ROOT / "docs/tournaments.md").read_text("utf-8"))[1]
    assert '"Ada Wern", on line 4, may be "Ada Wren"' in cli.on(sheet, "results -o out.csv").err
