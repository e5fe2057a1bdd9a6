"""The HTML report in a real browser."""

import importlib.util
import random
import shutil
from pathlib import Path

import pytest

from tests.support.commands import ROOT, unavailable, write_csv
from tests.tournament.events import HEADER, club_season, true_event

pytestmark = pytest.mark.slow

PAGES = sorted((ROOT / "reports").glob("*.html"))


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program or not importlib.util.find_spec("axe_playwright_python"):
        unavailable("needs Chromium on PATH, and the dependency group 'browser'")
    from playwright.sync_api import sync_playwright

    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def visit(browser):
    """Opens a page at a phone's width, and fails on any console message, dialog or request."""
    trouble, pages = [], []

    def open_page(path, **settings):
        page, address = (
            browser.new_page(viewport={"width": 375, "height": 700}, **settings),
            Path(path).resolve().as_uri(),
        )
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda seen: trouble.append(seen))
        page.on("request", lambda request: request.url == address or trouble.append(request.url))
        page.goto(address)
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert trouble == []


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.stem)
def test_fits_a_phone_and_is_accessible(visit, path, scheme):
    page = visit(path, color_scheme=scheme)
    from axe_playwright_python.sync_playwright import Axe

    assert not scrolls_sideways(page)
    violations = Axe().run(page).response["violations"]
    assert [
        (found["id"], found["nodes"][0]["html"])
        for found in violations
        if found["impact"] in ("serious", "critical")
    ] == []


def test_sorting_filtering_and_odd_names(cli, odd_names, visit):
    cli("scrabble in.csv --report r.html")
    page = visit("r.html")
    section = page.locator("section:has(#groups)")
    names = section.locator("tbody tr:visible td:first-child")
    assert names.all_inner_texts() == odd_names[::-1]
    section.get_by_role("button", name="Total").click()
    assert names.all_inner_texts() == odd_names
    section.get_by_role("searchbox").fill("A|")
    assert names.all_inner_texts() == ["a|b"]
    assert not scrolls_sideways(page)


def test_without_scripts_and_in_print(visit):
    page = visit(ROOT / "reports/tournament.html", java_script_enabled=False)
    page.emulate_media(media="print")
    assert page.locator("section:has(#standings) tbody tr:visible").count() == 4
    assert page.locator(".board:visible").count() == 3
    assert page.locator(".totals svg:visible").count() == 2


def test_a_large_cross_table_on_a_phone_and_on_paper(cli, visit):
    games = [
        (
            turn + 1,
            f"Player Number{seat}",
            300 + seat,
            f"Player Number{50 + (seat + turn) % 50}",
            330,
        )
        for turn in range(31)
        for seat in range(50)
    ]
    write_csv("in.csv", [("round", "player", "score1", "opponent", "score2"), *games])
    cli("results in.csv -o out.csv --report r.html")
    page = visit("r.html")
    first = page.locator(".cross tbody tr").first.locator("td")
    assert (page.locator(".cross tbody tr").count(), first.count()) == (100, 32)
    first.last.scroll_into_view_if_needed()
    name, last = first.first.bounding_box(), first.last.bounding_box()
    assert 0 <= name["x"] < name["x"] + name["width"] <= last["x"] < 375
    assert not scrolls_sideways(page)

    page.set_viewport_size({"width": 720, "height": 1000})
    page.emulate_media(media="print")
    assert not scrolls_sideways(page)


@pytest.mark.parametrize("players", [4, 24, 200])
def test_the_players_page_hides_nothing_at_any_width(cli, visit, players):
    write_csv("in.csv", [HEADER, *true_event(random.Random(0), players, 16, "A", False)])
    cli("results in.csv -o out.csv --page p.html")
    page = visit("p.html")
    hidden = """[...document.querySelectorAll('main, main :is(div, section, table, article)')]
        .filter(box => box.scrollWidth > box.clientWidth + 1
            || box.scrollHeight > box.clientHeight + 1).length"""
    for width, media in ((375, "screen"), (720, "print"), (1280, "screen")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media=media)
        assert (scrolls_sideways(page), page.evaluate(hidden)) == (False, 0)
    cells = page.locator(".grid tr").nth(1).locator("td").all()
    assert (len(cells), len({cell.bounding_box()["y"] for cell in cells})) == (16, 1)
    last = page.locator(".standings a").last
    last.click()
    assert page.locator(":target h3").inner_text().endswith(last.inner_text())


@pytest.mark.parametrize("nights", [4, 100])
def test_a_seasons_page_hides_nothing_and_links_each_name_and_night(cli, odd_names, visit, nights):
    games = club_season(random.Random(0), nights, members=12, rounds=3)
    games += [
        [games[-1][0], 1, name, 400, f"P{place}", 300] for place, name in enumerate(odd_names)
    ]
    write_csv("in.csv", [("date", "round", "player", "score1", "opponent", "score2"), *games])
    cli("results in.csv -o out.csv --page p.html")
    page = visit("p.html")
    for width, media in ((720, "print"), (1280, "screen"), (375, "screen")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media=media)
        assert not scrolls_sideways(page)
    assert set(odd_names) <= set(page.locator(".season a").all_inner_texts())
    assert page.evaluate("document.documentElement.scrollHeight") < 9000 + 40 * nights
    shown = page.locator(".night:visible")
    assert shown.count() == 1
    # A name opens its player's season, and a night in that opens the night.
    for link in (page.locator(".season a").first, page.locator(":target [href^='#e']").last):
        name = link.inner_text()
        link.click()
        assert page.locator(":target summary bdi").inner_text() == name
        assert page.locator(":target table").first.is_visible()
    page.locator(".event:not(:target) summary").first.click()
    assert shown.count() == 3
    page.emulate_media(media="print")
    assert shown.count() == nights
    assert page.locator("table:visible").count() == page.locator("table").count()


def test_odd_names_stay_text_on_the_players_page(cli, odd_names, visit):
    games = [(1, name, 400 + place, f"P{place}", 300) for place, name in enumerate(odd_names)]
    write_csv("in.csv", [("round", "player", "score1", "opponent", "score2"), *games])
    cli("results in.csv -o out.csv --page p.html --title", "</title><script>alert(1)</script>")
    page = visit("p.html")
    assert page.locator(".standings a").all_inner_texts()[: len(odd_names)] == odd_names[::-1]
    assert page.locator("h1").inner_text() == page.title() == "</title><script>alert(1)</script>"
    assert not scrolls_sideways(page)
