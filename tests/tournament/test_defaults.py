"""Small inputs whose standings must be right, or in doubt, with no options."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

import pipeline
from tests.support.commands import read_rows
from tests.tournament.events import by_player, lines, posted, sheet

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RECORD = ("wins", "losses", "spread")
SHEET = "Round,Player,Score,Opponent,Score"
LOG = "Game,Player,Word,Letter Multipliers,Word Multiplier,Score"
ROUND_ROBIN = [
    *("1,Al,454,Bo,338", "1,Cy,402,Di,377", "2,Al,450,Cy,320"),
    *("2,Bo,365,Di,360", "3,Al,450,Di,320", "3,Bo,365,Cy,400"),
]


def outcome(cli, command, rows, *options, name="in.csv"):
    """Each player's wins, losses and spread, and the doubts' messages by their codes."""
    Path(name).write_text(lines(*rows.split(" / ")) if isinstance(rows, str) else lines(*rows))
    cli(f"{command} {name} --standings s.csv --doubts d.csv", *options)
    doubts = read_rows("d.csv")
    assert len({row["code"] for row in doubts}) == len(doubts), doubts
    return by_player("s.csv", *RECORD), {row["code"]: row["message"] for row in doubts}


def advised(message):
    return shlex.split(re.search(r"pass (--.*?)(\. |; |, or|\.$)", message)[1])


# Each has the sheet, Al's record, and the codes of its doubts.
SHEETS = {
    "a result that needs its penalty": (
        "Player,Result,Score,Opponent,Score,Time Penalty / Al,L,404,Bo,398,-10", "0 1 -4", [],
    ),
    "a result that has its penalty": (
        "Player,Result,Score,Opponent,Score,Overtime / Al,Won,404,Bo,398,10", "1 0 6", [],
    ),
    "the opponent's penalty": (
        "Player,Score,Penalty,Opponent,Score,Penalty,Winner / Al,398,,Bo,404,10,Al", "1 0 4", [],
    ),
    "a penalty that may be included": (
        "Player,Score,Opponent,Score,Penalty / Al,450,Bo,398,10", "1 0 52", ["open_penalty"],
    ),
    "a result against the scores": (
        "Player,Score,Opponent,Score,W/L / Al,338,Bo,454,W", "0 1 -116", ["winner_mismatch"],
    ),
    "a result that names the winner": (
        "Player,Score,Opponent,Score,Outcome / Al,338,Bo,454,Bo", "0 1 -116", [],
    ),
    "a result of each player's row": (
        "Game,Player,Score,Result / 1,Al,338,W / 1,Bo,454,", "0 1 -116", ["winner_mismatch"],
    ),
    "a void game, and its replay": (
        f"{SHEET},Status / 1,Al,402,Bo,377,Void / 1,Al,402,Bo,410,ok", "0 1 -8", [],
    ),
    "a void game in a past round": (
        f"{SHEET},Void? / 1,Al,402,Bo,377,x / 2,Al,400,Bo,410,no", "0 1 -10", [],
    ),
    "one void row of two": (
        "Game,Player,Score,Result / 1,Al,400,void / 1,Bo,300, / 2,Al,350,L / 2,Bo,360,W",
        "0 1 -10", [],
    ),
    "a status that is not understood": (
        f"{SHEET},Status / 1,Al,402,Bo,377,appeal", "1 0 25", ["unclear_remark"],
    ),
    "a status that goes on after its void word": (
        f"{SHEET},Status / 1,Al,402,Bo,377,Cancelled - then replayed", "1 0 25", ["unclear_remark"],
    ),
    "a note that says void": (
        f"{SHEET},Notes / 1,Al,402,Bo,377,game was void", "1 0 25", ["unread_column"],
    ),
    "a note that there was no penalty": (
        f"{SHEET},Notes / 1,Al,402,Bo,377,no penalty", "1 0 25", [],
    ),
    "a dash under Void": (f"{SHEET},Void / 1,Al,402,Bo,377,-", "1 0 25", []),
    "a question under Void": (f"{SHEET},Void / 1,Al,402,Bo,377,ask", "1 0 25", ["unclear_remark"]),
    "a status that only starts like void": (
        f"{SHEET},Status / 1,Al,402,Bo,377,Invalid word removed", "1 0 25", ["unclear_remark"],
    ),
    "a result that goes on": (
        f"{SHEET},Result / 1,Al,402,Bo,377,Won by Bo", "1 0 25", ["unclear_remark"],
    ),
    "a result with another spread": (
        f"{SHEET},Result / 1,Al,402,Bo,377,+50 / 2,Al,400,Bo,390,1½½-0", "2 0 35",
        ["unclear_remark"],
    ),
    "results with their own numbers": (
        f"{SHEET},Result / 1,Al,402,Bo,377,W +25 / 2,Al,390,Bo,400,390-400", "1 1 15", [],
    ),
    "who won": (f"{SHEET},Who won / 1,Al,402,Bo,377,Bo", "1 0 25", ["winner_mismatch"]),
    "a forfeit's column": (
        f"{SHEET},Forfeited by / 1,Al,402,Bo,377,Al", "1 0 25", ["unread_column"],
    ),
    "a game that does not count": (
        f"{SHEET},Counts? / 1,Al,402,Bo,377,no / 2,Al,400,Bo,390,yes", "2 0 35", ["unread_column"],
    ),
    "one name with two ids": (
        f"{SHEET},Player ID,Opponent ID / 1,Al,402,Bo,377,1,2 / 2,Bo,400,Al,390,2,3", "1 1 15",
        ["similar_names"],
    ),
    "a winner beside an id": (
        "Winner,Winning score,Loser,Losing score,Player ID / Al,454,Bo,338,101", "1 0 116", [],
    ),
    "a name beside an id": (
        "Player ID,Name,Score,Opponent,Score / 7,Al,454,Bo,338 / 8,Bo,400,Al,390", "1 1 106", [],
    ),
    "a name beside a player's number": (
        "Player,Name,Score,Opponent,Score / 7,Al,454,Bo,338 / 8,Bo,400,Al,390",
        "0 1 -10", ["unread_column"],
    ),
    "sides by letter": ("Player A,Player B,Score (B),Score (A) / Al,Bo,338,454", "1 0 116", []),
    "a failed lookup": (f"{SHEET} / 1,#N/A,450,Al,395", "0 0 0", ["uncounted_game"]),
    "words for a bye": (
        f"{SHEET} / 1,Al,50,Sit out,F / 2,Al,50,Bye (forfeit),F / 3,Al,50,Withdrawn,0",
        "3 0 150", [],
    ),
    "a game from both sides, with a typo": (
        "Player,Score,Opponent,Score / Al,454,Bo,338 / Bo,338,Al,445", "2 0 223", ["repeated_game"],
    ),
    "a game of the latest round is missing": (
        " / ".join([SHEET, *ROUND_ROBIN[:3]]), "2 0 246", ["missing_game"],
    ),
    "a new name for good": (
        " / ".join([SHEET, *ROUND_ROBIN]).replace("3,Al", "3,Mrs Smith"),
        "2 0 246", ["similar_names"],
    ),
    "a full stop": (
        "Player,Score,Opponent,Score / Al,454,Bo,338 / Al.,402,Di,377", "1 0 116",
        ["similar_names"],
    ),
    "clubs that meet apart": (
        f"Club,Date,{SHEET} / N,2026-01-05,1,Al,404,Bo,398 / S,2026-01-09,1,Cy,402,Al,377",
        "1 1 -19", ["unread_column"],
    ),
    "each player's own club": (
        " / ".join([f"Club,{SHEET}", *(f"{row[2]},{row}" for row in ROUND_ROBIN)]), "3 0 376", [],
    ),
}  # fmt: skip


@pytest.mark.slow
@pytest.mark.parametrize(("rows", "al", "codes"), SHEETS.values(), ids=SHEETS)
def test_a_sheet(cli, rows, al, codes):
    records, doubts = outcome(cli, "results", rows)
    assert (records["Al"], list(doubts)) == (al, codes)
    assert not {"Sit out", "Bye (forfeit)", "Withdrawn", "#N/A"} & set(records)
    for frame in (pipeline.read_results("in.csv"), pd.read_csv("in.csv", keep_default_na=False)):
        scored = pipeline.score_results(frame)
        (own,) = pipeline.standings(scored).query("player == 'Al'")[list(RECORD)].to_numpy()
        assert " ".join(map(str, own)) == al
        assert pipeline.tournament_doubts(scored)["code"].tolist() == codes


def test_two_scores_that_could_each_be_the_players_stop_the_run(cli):
    rows = lines("Email,Score,Opponent,Score,Name", "al@example.org,454,Bo,338,Al")
    assert '"Score", "Score"' in cli.on(rows, "results", code=2).err


def test_an_address_does_not_reach_the_page(cli):
    page = posted(cli, lines("username,Name,Score,Opponent,Score", "al@example.org,Al,454,Bo,338"))
    assert ("| Al |" in page, "@" in page) == (True, False)


@pytest.mark.parametrize(
    ("short", "full"), [("Matt", "Matthew"), ("Liz", "Elizabeth"), ("Mike", "Michael")]
)
def test_a_short_first_name_is_a_near_spelling(cli, short, full):
    nights = [f"2026-01-05,1,{full} Vole,454,Bo,338", f"2026-01-12,1,{short} Vole,414,Bo,358"]
    assert list(outcome(cli, "results", [f"Date,{SHEET}", *nights])[1]) == ["similar_names"]


def two_rooms(header, rounds):
    rows = (ROUND_ROBIN * 2)[: 2 * rounds]
    rows = [f"{place // 2 + 1},{row[2:-1]}{place}" for place, row in enumerate(rows)]
    others = [re.sub(r"([A-Z]\w)", r"\1\1x", row) for row in rows]
    return [
        f"{header},{SHEET}",
        *(f"Hall,{row}" for row in rows),
        *(f"Loft,{row}" for row in others),
    ]


@pytest.mark.parametrize(("header", "rounds"), [("Group", 1), ("Room", 2)])
def test_a_column_that_separates_the_players_is_the_division(cli, header, rounds):
    assert outcome(cli, "results", two_rooms(header, rounds))[1] == {}
    assert list(by_player("s.csv", "division").values()) == ["Hall"] * 4 + ["Loft"] * 4
    ranked = pipeline.standings(pipeline.score_results(pd.read_csv("in.csv")))
    assert ranked["division"].tolist() == ["Hall"] * 4 + ["Loft"] * 4
    outcome(cli, "results", two_rooms(header, rounds), "--column", "division=")
    assert "division" not in read_rows("s.csv")[0]


def test_groups_who_never_meet_are_a_doubt_without_such_a_column(cli):
    rows = [row.partition(",")[2] for row in two_rooms("Room", 4)]
    assert list(outcome(cli, "results", rows)[1]) == ["separate_groups"]


def test_a_players_own_country_is_no_division(cli):
    games = [row.split(",") for row in ROUND_ROBIN + [row.swapcase() for row in ROUND_ROBIN]]
    rows = [
        f"{game[0]},{number},{name},{score},{'UK' if side else 'US'}"
        for number, game in enumerate(games)
        for side, (name, score) in enumerate([game[1:3], game[3:]])
    ]
    records, _ = outcome(cli, "results", ["Round,Game,Player,Score,Country", *rows])
    assert (records["Al"], "division" in read_rows("s.csv")[0]) == ("3 0 376", False)


@pytest.mark.parametrize("group", ["", "A"])
def test_a_final_between_two_groups_is_a_doubt_that_its_advice_settles(cli, group):
    rows = [f"Group,{SHEET}", "A,1,Al,404,Bo,398", "B,1,Cy,402,Di,377"]
    rows.append(f"{group},Final,Al,350,Cy,400")
    (message,) = outcome(cli, "results", rows)[1].values()
    records, doubts = outcome(cli, "results", rows, *advised(message))
    assert (list(records), doubts) == (["Cy", "Al", "Bo", "Di"], {})


def test_a_column_of_a_log_may_be_its_division_too(cli):
    rows = ["Class,Round,Game,Player,Word"]
    for number, row in enumerate(two_rooms("Class", 3)[1:]):
        room, its_round, winner, _, loser, _ = row.split(",")
        rows += [f"{room},{its_round},{number},{play}" for play in (f"{winner},QI", f"{loser},AT")]
    assert outcome(cli, "scrabble", rows, "--no-rows")[1] == {}
    assert list(by_player("s.csv", "division").values()) == ["Hall"] * 4 + ["Loft"] * 4


def test_files_of_a_log_may_each_number_their_games(cli):
    Path("r2.csv").write_text(lines("Game,Player,Word", "1,Al,DOG", "1,Cy,FOX"))
    rows = "Game,Player,Word / 1,Al,QUIZ / 1,Bo,CAT"
    records, doubts = outcome(cli, "scrabble", rows, "r2.csv")
    assert (records, doubts) == ({"Al": "1 1 9", "Cy": "1 0 8", "Bo": "0 1 -17"}, {})
    Path("r2.csv").write_text(lines("Game,Player,Word", "1,Al,DOG", "1,Bo,FOX"))
    assert outcome(cli, "scrabble", rows, "r2.csv") == ({"Al": "1 0 9", "Bo": "0 1 -9"}, {})


def test_rounds_that_may_be_turns(cli):
    rows = "Game,Round,Player,Word / 1,1,Al,QUIZ / 1,1,Bo,CAT / 1,2,Al,DOG / 1,2,Bo,FOX"
    (message,) = outcome(cli, "scrabble", rows)[1].values()
    assert outcome(cli, "scrabble", rows, *advised(message))[0]["Al"] == "1 0 9"
    moves = "Game,Round,Player,Move / 1,1,Al,8G CAT / 1,1,Bo,8G ...S / 1,2,Al,(Q)"
    assert outcome(cli, "moves", moves) == ({"Al": "1 0 24", "Bo": "0 1 -24"}, {})


@pytest.mark.parametrize(
    ("rows", "code"),
    [("1,,Al,QI / 1,,Bo,AT", "uncounted_game"), ("1,1,Al,QI / 1,1,Bo,exchange", "unclear_remark")],
)
def test_a_game_of_words_in_doubt(cli, rows, code):
    assert list(outcome(cli, "scrabble", f"Round,Game,Player,Word / {rows}")[1]) == [code]


def test_a_game_that_is_pasted_twice_is_a_doubt_until_the_copy_goes(cli):
    first = ["1,Al,QUIZ", "1,Bo,HOUSE", "1,Al,AT", "1,Bo,JAM"]
    rows = ["Game,Player,Word", *first, "2,Cy,CAT", "2,Di,DOGS"]
    assert list(outcome(cli, "scrabble", [*rows, *first])[1]) == ["repeated_play"]
    records, doubts = outcome(cli, "scrabble", rows)
    assert (records["Al"], doubts) == ("1 0 4", {})


def test_a_pair_who_meet_twice_at_one_table_are_no_division(cli):
    rows = ["1,1,Al,400,Bo,350", "2,1,Cy,380,Di,300", "1,2,Al,410,Bo,420", "2,2,Cy,390,Di,310"]
    assert outcome(cli, "results", [f"Table,{SHEET}", *rows])[1] == {}
    assert "division" not in read_rows("s.csv")[0]


def test_the_loser_of_a_final_is_not_first_without_a_doubt(cli):
    rows = [SHEET, *ROUND_ROBIN, "Final,Al,399,Cy,400"]
    records, doubts = outcome(cli, "results", rows)
    assert (list(records)[:2], list(doubts)) == (["Al", "Cy"], ["knockout"])
    assert "Provisional" in posted(cli, lines(*rows))
    records, doubts = outcome(cli, "results", rows, *advised(doubts["knockout"]))
    assert (list(records), doubts) == (["Cy", "Al", "Bo", "Di"], {})


def test_a_sound_knockout_has_no_doubt(cli):
    rows = [f"1,W{n},{410 + n},L{n},300" for n in range(4)]
    rows += ["2,W0,400,W1,390", "2,W2,400,W3,391", "3,W0,420,W2,380"]
    records, doubts = outcome(cli, "results", [SHEET, *rows])
    assert (list(records)[:2], doubts) == (["W0", "W2"], {})


def test_files_whose_rounds_run_on_are_one_event(cli):
    for number in (1, 2, 3):
        Path(f"r{number}.csv").write_text(sheet(*ROUND_ROBIN[2 * number - 2 : 2 * number]))
    cli("results r1.csv r2.csv r3.csv --page p.md --fail-on-doubt")
    assert "After round 3" in Path("p.md").read_text("utf-8")
    Path("late.csv").write_text(sheet("2,Ed,400,Flo,390"))
    assert "--tournament" in cli("results r1.csv r2.csv late.csv --fail-on-doubt", code=1).err


def test_a_bye_before_a_first_game_is_a_doubt_that_a_row_settles(cli):
    rows = [SHEET, "1,Al,404,Bo,398", "2,Ivy,465,Al,360", "2,Bo,50,Bye,0"]
    records, doubts = outcome(cli, "results", rows, "--bye-spread", 50)
    assert (records["Ivy"], list(doubts)) == ("2 0 155", ["unclear_bye"])
    records, doubts = outcome(cli, "results", [*rows, "1,Ivy,0,Bye,0"], "--bye-spread", 50)
    assert (records["Ivy"], doubts) == ("1 0 105", {})


def test_accepting_a_refused_row_gives_nobody_a_bye(cli):
    rows = [SHEET, *ROUND_ROBIN, "4,Al,405,Bo,355", "4,Cy,415,Di,365"]
    rows[6] = "3,,365,Cy,400"
    before, _ = outcome(cli, "results", rows, "--bye-spread", 50)
    Path("d.csv").rename("ok.csv")
    assert outcome(cli, "results", rows, "--bye-spread", 50, "--accept", "ok.csv") == (before, {})


def test_a_bye_that_waits_on_a_doubt_is_named_in_it(cli):
    rows = " / ".join([SHEET, *ROUND_ROBIN]).replace("360", "361").replace("365,Di", "365,Eli")
    _, doubts = outcome(cli, "results", rows, "--bye-spread", 50)
    assert re.search("gives a bye to.* Di in round 2", doubts["similar_names"])


def test_a_name_that_only_the_byes_file_has_is_a_doubt(cli):
    Path("b.csv").write_text(lines("player,result,spread", "Zed,win,50"))
    assert list(outcome(cli, "results", [SHEET, *ROUND_ROBIN], "--byes", "b.csv")[1]) == [
        "unclear_bye"
    ]


def test_the_advice_on_a_forfeit_in_a_t_file_can_be_followed(cli):
    rows = ["Al 1500 2 2; 400 100", "Bo 1400 1 1; 380 0"]
    _, doubts = outcome(cli, "results", rows, name="a.t")
    assert re.findall("type F|give a ruling", doubts["unlikely_score"]) == ["give a ruling"]
    Path("r.csv").write_text(lines("round,player,winner", "2,Al,Al"))
    records = {"Al": "2 0 120", "Bo": "0 2 -120"}
    assert outcome(cli, "results", rows, "--rulings", "r.csv", name="a.t") == (records, {})


def test_two_names_that_a_tou_file_cuts_alike_stay_two(cli):
    name = "Alexandrina Woodpeck"
    rows = ["*M", "*A", f"{name} 2400   2", f"{name}  350   1", "*** END OF FILE ***"]
    records = {name: "1 0 50", f"{name} (2)": "0 1 -50"}
    assert outcome(cli, "results", rows, name="a.tou") == (records, {})
    assert list(outcome(cli, "results", rows[:-1], name="a.tou")[1]) == ["unclear_file"]


# Each has the command, the input, the setting that fits, and Al's record under it.
SETTINGS = {
    "a bingo": (
        "scrabble", f"{LOG} / 1,Al,RETAINS,,2,64 / 1,Bo,QUIZ,,2,44", "--rules tournament", "1 0 20",
    ),
    "letters from 1": (
        "scrabble", f"{LOG} / 1,Al,QUIT,1:3,,33 / 1,Bo,FAME,4:2,2,20",
        "--position-base 1", "1 0 13",
    ),
    "both": (
        "scrabble", f"{LOG} / 1,Al,QUITTER,1:3,,86 / 1,Bo,JOB,1:2,,20 / 1,Bo,FAME,1:2,2,26",
        "--position-base 1 --rules tournament", "1 0 40",
    ),
    "French tiles": (
        "scrabble", f"{LOG} / 1,Al,KIWI,,,22 / 1,Bo,TAXI,,,13 / 1,Bo,MOT,,,4",
        "--tile-set french", "1 0 5",
    ),
    "a challenge on the last line": (
        "moves", "player,move,points / Al,8G CAT,10 / Bo,8G ...S,6 / Al,(A),7",
        "--challenge-bonus 5", "1 0 11",
    ),
    "35 for seven tiles": (
        "moves", "player,move,points / Al,8H RETAINS,51 / Bo,(A),2", "--bingo-bonus 35", "1 0 49",
    ),
}  # fmt: skip


@pytest.mark.parametrize(("command", "rows", "option", "al"), SETTINGS.values(), ids=SETTINGS)
def test_the_setting_that_fits_is_named_first_and_settles_it(cli, command, rows, option, al):
    assert "other_setting" in outcome(cli, command, rows)[1]
    first_clause = cli.report(f"{command} in.csv --page p.md")["headline"].split(";")[0]
    assert first_clause.endswith(f"pass {option}")
    assert "Provisional" in Path("p.md").read_text("utf-8")
    records, doubts = outcome(cli, command, rows, *shlex.split(option))
    assert (records["Al"], doubts) == (al, {})


def test_the_api_names_the_setting_too():
    plays = pd.DataFrame({"word": ["QUIT"], "letter_multipliers": "1:3", "score": 33})
    with pytest.warns(UserWarning, match="position_base=1"):
        pipeline.score_scrabble(plays)


def test_too_many_differences_are_a_doubt_whatever_their_cause(cli):
    plays = [f"1,{'Al' if turn % 2 else 'Bo'},CAT,,,{turn + 60}" for turn in range(6)]
    assert "too many" in outcome(cli, "scrabble", [LOG, *plays])[1]["other_setting"]


def test_the_headline_says_when_nothing_was_compared(cli):
    assert "no recorded score was compared" in cli.on("word\nQI\n").err
    said = cli.on("word,score\nQI,\n", "scrabble --fail-on-mismatch", code=1).err
    assert "no recorded score was compared" in said
    assert "compared" not in cli.on("word,Score Claimed\nQI,11\n").err


@pytest.mark.parametrize(
    ("column", "ways"),
    [
        ("multiplier\nQI,3", ["letter_multipliers=HEADER", "word_multiplier=HEADER"]),
        ("DW/TW\nQI,3", ["word_multiplier=HEADER"]),
        ("bingo\nQI,yes", ["--rules tournament", "--rules plain"]),
        ("blanks\nQI,0", ["--rules tournament", "--rules plain"]),
        ("Time Penalty\nQI,-10", ["as a negative number", "--rules plain"]),
        ("Status\nQI,withdrawn", ["Delete the plays"]),
    ],
)
def test_a_column_that_would_change_the_scores_stops_the_run(cli, column, ways):
    Path("out.csv").write_text("earlier")
    said = cli.on(f"word,{column}\n", "scrabble -o out.csv", code=2).err
    assert ([way for way in ways if way in said], Path("out.csv").read_text()) == (ways, "earlier")


@pytest.mark.parametrize("batch_rows", [1, 1000])
def test_a_game_is_known_by_its_date_and_round_and_an_empty_cell_is_the_one_above(cli, batch_rows):
    rows = [
        *("Date,Round,Game,Player,Word", "2026-01-05,1,1,Al,QUIZ", ",,1,Bo,CAT"),
        *(",2,1,Al,DOG", ",,1,Bo,FOX", "2026-01-12,1,1,Al,ZOO", ",,1,Cy,CAT"),
    ]
    records, doubts = outcome(cli, "scrabble", rows, "--batch-rows", batch_rows)
    assert (records, doubts) == ({"Al": "2 1 16", "Bo": "1 1 -9", "Cy": "0 1 -7"}, {})


def test_dates_that_may_cut_a_long_game_up_are_a_doubt(cli):
    days = [
        "2026-01-05,7,Al,QUIZ",
        "2026-01-05,7,Bo,CAT",
        "2026-01-06,7,Al,DOG",
        "2026-01-06,7,Bo,FOX",
    ]
    rows = ["Date,Game,Player,Word", *days]
    (message,) = outcome(cli, "scrabble", rows)[1].values()
    assert outcome(cli, "scrabble", rows, *advised(message)) == (
        {"Al": "1 0 9", "Bo": "0 1 -9"},
        {},
    )


def test_numbers_that_start_again_by_an_unread_column_are_a_doubt(cli):
    plays = ["1,1,Al,QI", "1,1,Bo,CAT", "1,2,Cy,DOG", "1,2,Di,FOX"]
    rows = ["Leg,Game,Player,Word", *plays, "2,1,Al,ZA", "2,1,Cy,AT", "2,2,Bo,TO", "2,2,Di,OX"]
    assert "round=HEADER" in outcome(cli, "scrabble", rows)[1]["crowded_game"]
    assert outcome(cli, "scrabble", rows, "--column", "round=Leg")[1] == {}


def test_a_table_of_moves_knows_a_game_by_its_round_too(cli):
    game = ["{},1,Al,8G CAT", "{},1,{},8G ...S", "{},1,Al,(Q)"]
    moves = [row.format(*own) for own in ((1, "Bo"), (2, "Cy")) for row in game]
    records, doubts = outcome(cli, "moves", ["Round,Game,Player,Move", *moves])
    assert (records["Al"], doubts) == ("2 0 48", {})
    ranked = pipeline.standings(pipeline.score_moves(pd.read_csv("in.csv")))
    assert ranked["spread"].tolist() == [48, -24, -24]


@pytest.mark.parametrize(
    ("rows", "code"),
    [
        ("Al,8G CAT,10 / Bo,8G ...S,6", "uncounted_game"),
        ("Al,8G Quiz,20 / Bo,(V),8", "impossible_bag"),
        ("Al,8G CAT,10 / Bo,8G ...S,47 / Al,(A),2", "reversed_result"),
    ],
)
def test_a_game_of_moves_in_doubt(cli, rows, code):
    assert list(outcome(cli, "moves", f"player,move,points / {rows}")[1]) == [code]
    scored = pipeline.score_moves(pd.read_csv("in.csv"))
    assert pipeline.tournament_doubts(scored)["code"].tolist() == [code]
    Path("d.csv").rename("ok.csv")
    cli("moves in.csv --accept ok.csv --fail-on-doubt")


def test_a_note_is_read_in_a_sheet_of_any_size(cli):
    rows = [f"{number // 2},1,A{number % 2},400,B{number % 2},300," for number in range(50_002)]
    rows[7] += "Void"
    Path("in.csv").write_text(lines(f"Tournament,{SHEET},Note", *rows))
    cli("results in.csv --no-rows --doubts d.csv")
    noted = [row["line"] for row in read_rows("d.csv") if row["code"] == "unread_column"]
    assert noted == ["9"]
    doubts = pipeline.tournament_doubts(pipeline.score_results(pipeline.read_results("in.csv")))
    assert doubts.query("code == 'unread_column'")["line"].tolist() == [9]


@pytest.mark.parametrize("winner", ["Al", "void"])
def test_a_ruling_by_line_reaches_no_other_players(cli, winner):
    games = ["1,Al,338,Bo,454", "2,Al,320,Cy,450"]
    Path("in.csv").write_text(sheet(*games))
    Path("r.csv").write_text(lines("game,winner", f"in.csv:3,{winner}"))
    assert "player and opponent" in cli.refusal("results in.csv --rulings r.csv")

    Path("r.csv").write_text(lines("game,player,opponent,winner", f"in.csv:3,Al,Cy,{winner}"))
    records, _ = outcome(cli, "results", [SHEET, *games], "--rulings", "r.csv")
    assert (records["Bo"], records["Cy"][:2]) == ("1 0 116", "0 ")

    Path("in.csv").write_text(sheet("1,Cy,400,Di,390", *games))
    assert 'no game "in.csv:3" of Al and Cy' in cli.refusal("results in.csv --rulings r.csv")


def test_a_season_is_no_knockout(cli):
    games = ["1,Al,500,Bo,300", "Final,Bo,400,Al,390"]
    Path("in.csv").write_text(lines(f"Tournament,{SHEET}", f"May,{games[0]}", f"June,{games[1]}"))
    message = cli.refusal("results in.csv --rank-by knockout")
    assert "2 tournaments" in message
    cli("results in.csv --rank-by knockout --standings s.csv", *advised(message))
    assert by_player("s.csv", "rank") == {"Bo": "1", "Al": "2"}


@pytest.mark.parametrize(
    ("row", "column", "cell", "al"),
    [
        pytest.param("Al,454,Bo,338", "score1", "300", [0, 1, -38], id="another winner"),
        pytest.param("Al,454,Bo,338", "score1", "445", [1, 0, 107], id="another spread"),
        pytest.param("Al,W,Bo,F", "score1", "75", [1, 0, 75], id="a forfeit"),
        pytest.param("Al,,Bo,", ["score1", "score2"], ["400", "390"], [1, 0, 10], id="now played"),
        pytest.param("Al,454,Bo,338", ["score1", "score2"], "", [0, 0, 0], id="not yet played"),
        pytest.param("Al,454,Bo,338", "result", "loss", [1, 0, 116], id="the result"),
    ],
)
def test_an_edited_frame_must_be_scored_again(row, column, cell, al):
    games = pd.DataFrame([row.split(",")], columns=["player", "score1", "opponent", "score2"])
    scored = pipeline.score_results(games)
    scored.loc[0, column] = cell
    with pytest.raises(pipeline.ScorepipeError, match=r"Al and Bo .* score_results again"):
        pipeline.standings(scored, bye_spread=70)
    ranked = pipeline.standings(pipeline.score_results(scored)).set_index("player")
    assert ranked.loc["Al", list(RECORD)].tolist() == al


@pytest.mark.parametrize(
    ("as_scored", "score", "al"),
    [
        ("300", "4S4", [0, 0, 0]),
        ("3OO", "454", [1, 0, 116]),
        ("3OO", "4S4", [0, 0, 0]),
    ],
)
def test_a_score_that_is_edited_to_or_from_a_refused_one(as_scored, score, al):
    games = pd.DataFrame({"player": ["Al"], "score1": as_scored, "opponent": "Bo", "score2": "338"})
    scored = pipeline.score_results(games).assign(score1=score)
    ranked = pipeline.standings(scored).set_index("player")
    assert ranked.loc["Al", list(RECORD)].tolist() == al


@pytest.mark.parametrize(
    "rows",
    ["player,score1,opponent,score2 / Al,400,Bo,3OO", "game,player,score / 1,Al,400 / 1,Bo,3OO"],
)
def test_a_refused_score_counts_for_nobody_whatever_the_decimal_mark(rows):
    Path("in.csv").write_text(lines(*rows.split(" / ")))
    ranked = pipeline.standings(pipeline.score_results(pd.read_csv("in.csv"), decimal=","))
    assert ranked[["games", "complete"]].to_numpy().tolist() == [[0, False], [0, False]]


def test_moves_that_a_command_wrote_must_be_scored_for_standings(cli):
    cli.on(lines("player,move", "Al,8G CAT", "Bo,8G ...S", "Bo,(Q)"), "moves -o out.csv")
    moves = pd.read_csv("out.csv")
    with pytest.raises(pipeline.ScorepipeError, match=r'"finished".* score_moves'):
        pipeline.standings(moves)
    assert pipeline.standings(pipeline.score_moves(moves))["points"].tolist() == [6 + 2 * 10, 10]


def test_the_advice_on_numbers_under_player_finds_the_names(cli):
    rows = ["Round,Player,Name,Score,Opponent,Score", "1,1,Al,400,Bo,300", "2,2,Bo,390,Al,380"]
    cli.on(lines(*rows), "results --doubts d.csv")
    (message,) = (row["message"] for row in read_rows("d.csv") if row["code"] == "unread_column")
    records = {"Al": "1 1 90", "Bo": "1 1 -90"}
    assert outcome(cli, "results", rows, *advised(message)) == (records, {})


def test_the_advice_on_a_column_that_flags_blanks_scores_them(cli):
    Path("in.csv").write_text(lines("Word,Blank?", "QUIZ,yes"))
    message = cli.refusal("scrabble in.csv")
    header, cell = re.search(r'called "(\w+)".* such as (\S+)', message).groups()
    Path("in.csv").write_text(lines(f"Word,{header}", f"QUIZ,{cell}"))
    # Q and Z, the first and fourth letters, are blanks.
    assert cli("scrabble in.csv", *advised(message)).column("score") == ["2"]
