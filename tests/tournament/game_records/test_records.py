"""Hand-made records for each event, oddity and refusal."""

import json
from pathlib import Path

import pytest

from tests.support.commands import ROOT, read_rows

PLAYERS = "#player1 a Al Otter\n#player2 b Bo Wren\n"
# QUIZ on the centre: 22, doubled.
QUIZ = ">a: AEIQUSZ 8H QUIZ +44 44\n"
PUBLIC = ROOT.parent / "shared/games"


def audit(cli, events, options="", header=PLAYERS):
    return cli.on(header + events, f"gcg {options}", name="game.gcg")


def test_the_columns_come_in_their_documented_order(cli):
    assert audit(cli, QUIZ).out.splitlines()[0] == (
        "game,line,player,event,rack,position,word,words_formed,recorded_score,score,score_delta,"
        "recorded_total,total,turn,tiles_played,bingo,error_code,error_column,error_message"
    )


def test_every_event(cli):
    outcome = audit(
        cli,
        QUIZ
        + ">b: ABCDIST 9H IT +17 17\n"  # I9 is a double letter: IT 3, QI 11, UT 3.
        + ">b: ABCDIST -- -17 0\n"
        + ">a: AEEILST -AEE +0 44\n"
        + ">b: -4 +0 0\n"
        + ">a: - +0 44\n"
        + ">b: ?A K8 .a +10 10\n"
        + ">b: A (challenge) +5 15\n"
        + ">b: (JX) +32 47\n"
        + ">a: JX (time) +-50 -6\n",
    )
    assert [
        (row["event"], row["word"], row["words_formed"], row["score"], row["total"])
        for row in outcome.rows
    ] == [
        ("play", "QUIZ", "QUIZ", "44", "44"),
        ("play", "IT", "IT QI UT", "17", "17"),
        ("withdrawn", "", "", "-17", "0"),
        ("exchange", "AEE", "", "0", "44"),
        ("exchange", "4", "", "0", "0"),
        ("pass", "", "", "0", "44"),
        ("play", "Za", "Za", "10", "10"),
        ("challenge_bonus", "", "", "5", "15"),
        ("end_rack", "JX", "", "32", "47"),
        ("time_penalty", "", "", "-50", "-6"),
    ]
    assert set(outcome.column("error_code")) == {""}
    assert outcome.column("line") == [str(line) for line in range(3, 13)]


@pytest.mark.parametrize(
    "events",
    [
        pytest.param(QUIZ + ">b: h8 .I +11 11\n", id="lower-case position and no rack"),
        pytest.param(QUIZ + ">b: I H8 QI +11 11\n", id="letter played through is spelt out"),
        pytest.param(
            QUIZ + ">b:  I     H8  (Q)I   +11    11  QI, a remark: +3\n",
            id="wide spacing, brackets and a remark",
        ),
        pytest.param(
            QUIZ + "#note runs on\nover: two lines\n\n>b: I 9H I +11 11",
            id="note of several lines, no final newline",
        ),
        pytest.param(
            QUIZ + ">a: AEIQUSZ -- +0 0\n>b: 8G CAT +10 10\n", id="withdrawal written as +0"
        ),
        pytest.param(
            QUIZ + ">a: (JI) +9 53\n>b: JI (JI) -9 -9\n",
            id="end rack counted once on each side",
        ),
        pytest.param(
            ">a: AEINRST 8D RETAINS +66 66\n>b: S 8D .......S +8 8\n", id="bingo, then a hook"
        ),
    ],
)
def test_oddities_raise_no_alarm(cli, events):
    for text in (events, events.replace("\n", "\r\n")):
        assert set(audit(cli, text).column("error_code")) == {""}


def test_one_nickname_for_two_players(cli):
    events = """\
>x: 8H QUIZ +44 44
>x: H8 .I +11 11
>x: -- -11 0
>x: H8 .A +11 55
"""
    outcome = audit(cli, events, header="#player1 x Al\n#player2 x Bo\n")
    assert outcome.column("player") == ["Al", "Bo", "Bo", "Al"]
    assert set(outcome.column("error_code")) == {""}


@pytest.mark.parametrize("codec", ["latin-1", "utf-8", "utf-8-sig", "utf-16"])
def test_encodings(cli, codec):
    assert cli.on(f"#player1 a Zoé\n{QUIZ}".encode(codec), "gcg", name="game.gcg").column(
        "player"
    ) == ["Zoé"]


def test_polish_tiles(cli):
    events = ">a: 8H ŻAL +16 16\n"
    assert "the polish one" in audit(cli, events).err
    assert "--tile-set" in audit(cli, events, "--tile-set english").rows[0]["error_message"]
    assert audit(cli, events, "--tile-set polish").column("score") == ["16"]
    assert audit(cli, events, header="#tile-distribution Polish\n").column("score") == ["16"]


@pytest.mark.parametrize(
    ("line", "code", "later"),
    [
        pytest.param(
            ">b: 8N CAT +5 5", "illegal_placement", "board_unknown", id="off the right edge"
        ),
        pytest.param(
            ">b: 16A CAT +5 5", "illegal_placement", "board_unknown", id="below the last row"
        ),
        pytest.param(
            ">b: H8 CAT +5 5", "illegal_placement", "board_unknown", id="over another letter"
        ),
        pytest.param(
            ">b: H8 ..T +5 5", "illegal_placement", "board_unknown", id="through an empty square"
        ),
        pytest.param(">b: 1A CAT +15 15", "illegal_placement", "board_unknown", id="not joined"),
        pytest.param(">b: 8H QUIZ +22 22", "illegal_placement", "board_unknown", id="lays no tile"),
        pytest.param(">b: H8 .Ж +5 5", "unknown_tile", "board_unknown", id="letter of another set"),
        pytest.param(
            ">b: H8 .I eleven", "malformed_event", "board_unknown", id="score is no number"
        ),
        pytest.param("b: H8 .I +11 11", "malformed_event", "board_unknown", id="lost its > mark"),
        pytest.param(">b: -- -11 0", "malformed_event", "", id="withdraws the opponent's play"),
        pytest.param(">c: H8 .I +11 11", "unknown_player", "", id="unknown nickname"),
        pytest.param(">b: ABCDEFG H8 .I +11 11", "rack_mismatch", "", id="tile not on the rack"),
        pytest.param(">b: ABCDEFI H8 .i +10 10", "rack_mismatch", "", id="blank not on the rack"),
        pytest.param(">b: H8 .I +11 12", "total_mismatch", "", id="wrong total"),
    ],
)
def test_faults(cli, line, code, later):
    assert audit(cli, f"{QUIZ}{line}\n>a: K8 .A +11 55\n").column("error_code") == ["", code, later]


def test_a_mistake_shows_its_working_and_board(cli):
    outcome = audit(cli, QUIZ + ">b: 9H IT +15 15\n", "--mismatches mistakes.csv")
    assert outcome.rows[1]["error_message"] == "IT 3 + QI 11 + UT 3 = 17, recorded 15"
    assert [row["line"] for row in read_rows("mistakes.csv")] == ["4"]
    cli("gcg game.gcg --fail-on-mismatch", code=1)
    drawn = cli("explain gcg game.gcg --line 4").out
    assert " Q  U  I  Z " in drawn
    assert "[I][T]" in drawn
    assert "UT: U1 + T1x2 = 3" in drawn
    assert json.loads(cli("explain gcg game.gcg --json").out)["board"]["new"] == [[8, 7], [8, 8]]
    assert "nearest is line 3" in cli.refusal("explain gcg game.gcg --line 1")


def test_one_bad_file_does_not_stop_the_others(cli):
    Path("games").mkdir()
    files = {
        "1": "\0\1 no game",
        "2": "#board-layout super21\n" + QUIZ,
        "3": PLAYERS + QUIZ + ">a: (A) +2 46\n>b: - +0 0\n",
        "4": "#player1 a AL  OTTER\n#player2 c Cy\n" + QUIZ,
    }
    for name, text in files.items():
        Path(f"games/{name}.gcg").write_text(text)
    Path("byes.csv").write_text("player,result,spread\nbo wren,win,50\n")
    outcome = cli("gcg games --standings s.csv --byes byes.csv")
    assert outcome.column("error_code") == ["malformed_event", "unsupported_game", "", "", "", ""]
    assert [
        (row["player"], row["wins"], row["spread"], row["complete"]) for row in read_rows("s.csv")
    ] == [
        ("Al Otter", "1", "46", "false"),
        ("Bo Wren", "1", "4", "true"),
        ("Cy", "0", "0", "false"),
        ("a", "0", "0", "false"),
    ]


def test_three_players(cli):
    events = """\
>b: H8 .I +11 11
>c: K8 .A +11 11
>c: (AB) +4 15
>a: A (A) -1 43
>b: B (B) -3 8
"""
    audit(cli, QUIZ + events, "--standings s.csv", PLAYERS + "#player3 c Cy\n")
    assert [(row["wins"], row["spread"]) for row in read_rows("s.csv")] == [
        ("1", "28"),
        ("0", "-28"),
        ("0", "-35"),
    ]


@pytest.mark.skipif(
    not PUBLIC.is_dir(), reason="the public game records are not beside the project"
)
def test_public_games_raise_no_alarm(cli):
    (polish,) = PUBLIC.rglob("polish*.gcg")
    others = sorted(set(PUBLIC.rglob("*.gcg")) - {polish})
    reports = [cli.report("gcg", *others), cli.report("gcg --tile-set polish", polish)]
    assert [report["errors"] for report in reports] == [{}, {}]
    assert (len(others), sum(report["plays"] for report in reports)) == (31, 664)
    assert set(cli.report("gcg --tile-set english", polish)["errors"]) == {
        "unknown_tile",
        "board_unknown",
    }
