"""tsh's events are ranked as tsh ranks them. The expected orders are worked out from its rules."""

from pathlib import Path

import pytest

import pipeline
from tests.support.commands import read_rows
from tests.tournament.events import by_player, lines

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
# Al wins by 100 and Cy by 10, but Cy scores more.
TWO_GAMES = lines("Al 1 2; 400", "Bo 1 1; 300", "Cy 1 4; 500", "Di 1 3; 490")
THREE_BYES = lines("Al 1 2 3 0; 400 350 300", "Bo 1 1 0 3; 380 300 450", "Cy 1 0 1 2; 300 420 440")


def event(division, *settings):
    Path("event").mkdir(exist_ok=True)
    Path("event/a.t").write_text(division)
    Path("event/config.tsh").write_text(lines("division Open a.t", *settings))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("division", "setting", "expected"),
    [
        pytest.param(
            lines(
                "Al 1 2 3 4; 500 450 390",
                "Bo 1 1 4 3; 300 400 350",
                "Cy 1 0 1 2; 50 350 400",
                "Di 1 0 2 1; 0 410 400",
            ),
            "",
            {"Di": "1 2 0 0 20", "Al": "2 2 1 0 290", "Cy": "3 2 1 0 0", "Bo": "4 0 3 0 -260"},
            id="fewer losses come before spread",
        ),
        pytest.param(
            lines(
                "Al:AA000123 1 2 0; 600 -50; off -50",
                "Bo:AA000124 1 1 3; 300 400",
                "Cy 1 0 2; 50 390",
            ),
            "config realm = 'naspa'",
            {"Cy": "1 1 1 0 40", "Bo": "2 1 1 0 -290", "Al": " 1 1 0 250"},
            id="one who is off has no rank",
        ),
        pytest.param(
            lines("Al 1 2; 600; off 0", "Bo 1 1; 300"),
            "config show_inactive = 1",
            {"Al": "1 1 0 0 300", "Bo": "2 0 1 0 -300"},
            id="unless inactive players are shown",
        ),
        pytest.param(
            lines("Al 1 2; 400; initrec 2.5 5.5 -300", "Bo 1 1; 300; initrec 7 1 600"),
            "",
            {"Bo": "1 7 2 0 500", "Al": "2 3 5 1 -200"},
            id="a carried record counts",
        ),
        pytest.param(
            TWO_GAMES,
            "config sum_before_spread = 1",
            {
                "Cy": "1 1 0 0 10",
                "Al": "2 1 0 0 100",
                "Di": "3 0 1 0 -10",
                "Bo": "4 0 1 0 -100",
            },
            id="the sum of scores before spread",
        ),
        pytest.param(
            THREE_BYES,
            "config realm = 'pol'",
            {"Cy": "1 1 1 1 360", "Bo": "2 1 1 1 290", "Al": "3 1 1 1 250"},
            id="in Poland a bye is a tie",
        ),
        pytest.param(
            lines("Al 1 2; 700", "Bo 1 1; 200"),
            "config realm = 'thai'",
            {"Al": "1 1 0 0 350", "Bo": "2 0 1 0 -350"},
            id="in Thailand spread is capped",
        ),
        pytest.param(
            TWO_GAMES,
            "config sum_before_spread = 0 # we don't rank by sums",
            {
                "Al": "1 1 0 0 100",
                "Cy": "2 1 0 0 10",
                "Di": "3 0 1 0 -10",
                "Bo": "4 0 1 0 -100",
            },
            id="a comment turns nothing on",
        ),
        pytest.param(
            lines("Al 1 2; 600", "Bo 1 1; 300"),
            "CONFIG spread_cap = 100\nconfig Spread_Cap = 50",
            {"Al": "1 1 0 0 100", "Bo": "2 0 1 0 -100"},
            id="the keyword may be in any case, but not the name",
        ),
        pytest.param(
            lines("Al 1 2; 500; penalty -100; initrec 1 0 400 30", "Bo 1 1; 300; initrec 0 1 -400"),
            "config spread_cap = 150",
            {"Al": "1 2 0 0 180", "Bo": "2 0 2 0 -150"},
            id="under a cap, the fourth number is carried and no penalty counts",
        ),
        pytest.param(
            lines("Al 1 2 0 2; 400 0 390", "Bo 1 1 0 1; 300 0 380", "Cy 1 0 0 0; 1 1 1"),
            "config bye_spread = 1",
            {"Cy": "1 3 0 0 3", "Al": "2 2 0 0 110", "Bo": "3 0 2 0 -110"},
            id="stated byes and absences are believed",
        ),
    ],
)
def test_the_order_is_tshs_and_final(cli, division, setting, expected):
    event(division, setting)
    cli("results event --standings s.csv --page p.md --fail-on-doubt")
    found = by_player("s.csv", "rank", "wins", "losses", "ties", "spread")
    assert list(found.items()) == list(expected.items())
    page = Path("p.md").read_text("utf-8")
    assert sorted(expected, key=lambda name: page.index(f"[{name}]")) == list(expected)
    assert "Provisional" not in page
    ranked = pipeline.standings(pipeline.score_results(pipeline.read_results("event")))
    assert ranked[["division", "player"]].to_numpy().tolist() == [["Open", own] for own in expected]


@pytest.mark.parametrize(
    "setting",
    ["realm = 'sudoku'", "spread_bad = 1", "scores = 'WL'", "spread_cap = 9 # cap"],
)
def test_a_setting_that_is_not_followed_is_a_doubt_about_nobody(cli, setting):
    event(TWO_GAMES, f"config {setting}")
    cli("results event --doubts d.csv --page p.md")
    (doubt,) = read_rows("d.csv")
    assert setting.split()[0] in doubt["message"]
    page = Path("p.md").read_text("utf-8")
    assert ("Provisional" in page, "†" in page) == (True, False)
    cli("results event --accept d.csv --page p.md --fail-on-doubt")
    assert "Provisional" not in Path("p.md").read_text("utf-8")


@pytest.mark.parametrize("given", ["event", "event/config.tsh", "event/*"])
def test_the_config_names_the_files_and_each_player_counts_once(cli, given):
    event(TWO_GAMES)
    Path("event/A.TOU").write_text(lines("*M", "*A", "Al 2400 2", "Bo 300 1"))
    Path("event/old").mkdir()
    Path("event/old/a.t").write_text(TWO_GAMES)
    cli(f"results '{given}' --standings s.csv")
    assert by_player("s.csv", "division", "games") == dict.fromkeys(
        ["Al", "Cy", "Di", "Bo"], "Open 1"
    )


def test_a_config_whose_division_is_missing_is_refused(cli):
    Path("config.tsh").write_text("division a a.t\n")
    assert 'a division in "a.t"' in cli.refusal("results config.tsh")
    Path("config.tsh").write_text("config realm = 'nsa'\n")
    assert "names no division" in cli.refusal("results config.tsh")


@pytest.mark.parametrize(
    ("right", "wrong"),
    [pytest.param("350", "35O", id="a score"), pytest.param("Al 1 2", "Al 1 3", id="an opponent")],
)
def test_a_mistake_in_one_line_is_one_thing_to_check(cli, right, wrong):
    event(THREE_BYES.replace(right, wrong))
    report = cli.report("results event")
    assert report["refused"] > 1
    assert [doubt["line"] for doubt in report["doubts"]] == [1]
