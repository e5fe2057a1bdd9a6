"""The command and the API take one path, and each decision is made in one place."""

import ast
import inspect
import re
import zlib
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest
import typer

import pipeline
from pipeline.cli.main import _app
from pipeline.option_names import Option
from pipeline.tables import sources
from pipeline.testing import assert_scorer
from pipeline.tournament.event import Event
from tests.support.commands import ROOT, SAMPLES, read_rows

ROW = pd.DataFrame(
    [{"player": "Wren", "move": "8G CAT", "word": "cat", "total_points": 5, "points": 5, "id": 1}]
)
OPTIONS = {
    name: option
    for file in (ROOT / "pipeline").rglob("option_names.py")
    for name, option in vars(
        import_module(".".join(file.relative_to(ROOT).with_suffix("").parts))
    ).items()
    if isinstance(option, Option)
}


@pytest.mark.parametrize(
    ("command", "function", "arguments", "named"),
    [
        pytest.param(
            "moves --challenge-bonus -5",
            "score_moves",
            {"challenge_bonus": -5},
            ("--challenge-bonus must be", "`challenge_bonus` must be"),
            id="a negative challenge bonus",
        ),
        pytest.param(
            "scrabble --bingo-bonus -1",
            "score_scrabble",
            {"bingo_bonus": -1},
            ("--bingo-bonus must be", "`bingo_bonus` must be"),
            id="a negative bingo bonus",
        ),
        pytest.param(
            "scrabble --position-base 2",
            "score_scrabble",
            {"position_base": 2},
            ("--position-base must be", "`position_base` must be"),
            id="a third position base",
        ),
        pytest.param(
            "wordz levels --decimal x",
            "score_wordz_levels",
            {"decimal": "x"},
            ("--decimal must be", "`decimal` must be"),
            id="no decimal mark",
        ),
        pytest.param(
            "wordz words",
            "score_wordz_words",
            {},
            ("pass --language fr or --language en", 'pass language="fr" or language="en"'),
            id="no language",
        ),
        pytest.param(
            "wordz levels --session other",
            "score_wordz_levels",
            {"session": "other"},
            ("--session must name a column", "`session` must name a column"),
            id="a column that is missing",
        ),
    ],
)
def test_both_refuse_alike_and_in_their_own_words(cli, command, function, arguments, named):
    ROW.drop(columns="points").to_csv("in.csv", index=False)
    assert named[0] in cli.refusal(command, "in.csv")
    with pytest.raises(pipeline.ScorepipeError, match=re.escape(named[1])):
        getattr(pipeline, function)(ROW.drop(columns="points"), **arguments)


def test_a_rows_message_names_the_argument_and_leaves_the_users_text(cli):
    totals = pd.DataFrame({"total_points": ["2.500", "a --decimal b"]})
    ambiguous, quoted = pipeline.score_wordz_levels(totals)["error_message"]
    assert "(`decimal` names which)" in ambiguous
    assert '"a --decimal b"' in quoted
    outcome = cli.on("total_points\n2.500\n", "wordz levels")
    assert "(--decimal names which)" in outcome.column("error_message")[0]


def declared_options(command=None, words=()):
    """Every command and option that the parser knows, and whether the help leaves it out."""
    command = command or typer.main.get_command(_app())
    found = {
        " ".join([*words, flag]): option.hidden
        for option in command.params
        for flag in (*option.opts, *option.secondary_opts)
        if flag.startswith("-")
    }
    for name, inner in getattr(command, "commands", {}).items():
        found |= {" ".join([*words, name]): inner.hidden, **declared_options(inner, (*words, name))}
    return found


@pytest.mark.parametrize("name", OPTIONS)
def test_a_named_option_is_a_flag_and_an_argument(name):
    option = OPTIONS[name]
    functions = [getattr(pipeline, public) for public in pipeline.__all__] + [assert_scorer]
    arguments = {
        argument
        for function in filter(inspect.isfunction, functions)
        for argument in inspect.signature(function).parameters
    }
    assert option.flag in {words.split()[-1] for words in declared_options()}
    results = {f"`{name}`" for name in pipeline.WordzHistory.__annotations__}
    assert option.argument in arguments or option.in_api.split()[-1] in {
        *pipeline.__all__,
        *results,
    }


def _outside_functions(node):
    if not isinstance(node, ast.FunctionDef | ast.Lambda):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from _outside_functions(child)


def test_no_option_is_worded_before_its_reader_is_known():
    early = [
        f"{file.name}:{node.lineno}"
        for file in (ROOT / "pipeline").rglob("*.py")
        for node in _outside_functions(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(node, ast.FormattedValue)
        and set(re.findall(r"\w+", ast.unparse(node.value))) & {*OPTIONS, "column_from"}
    ]
    assert early == []


def path_options(command=None, words=()):
    """Every option that takes a path, after its command."""
    command = command or typer.main.get_command(_app())
    for option in command.params:
        if option.opts[0].startswith("-") and re.search("PATH|FILE|FOLDER", option.metavar or ""):
            arguments = ["x" for own in command.params if own.required and own is not option]
            yield [*words, *arguments, option.opts[0]]
    for name, inner in getattr(command, "commands", {}).items():
        yield from path_options(inner, (*words, name))


def test_an_empty_path_is_an_error(cli):
    commands = list(path_options())
    assert ["wordz", "levels", "x", "--stored"] in commands
    for words in commands:
        assert f"{words[-1]} needs a path" in cli.refusal("", *words, "")
    for command in ("scrabble", "sample", "wordz ledger -o out/", "explain gcg"):
        assert "needs a path" in cli.refusal(command, "")
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("function", "argument"),
    [
        *(("score_wordz_history", name) for name in ("stored", "opening", "curve")),
        *(("score_moves", name) for name in ("board", "tile_set", "word_list")),
        ("score_results", "names"),
    ],
)
def test_an_empty_path_is_an_error_in_the_api(function, argument):
    more = {"accumulate": True, "session": "id"} if "wordz" in function else {}
    with pytest.raises(pipeline.ScorepipeError, match=f"`{argument}` needs a path"):
        getattr(pipeline, function)(ROW, **{argument: ""}, **more)


def test_a_format_that_is_read_is_not_thereby_written(cli, monkeypatch):
    monkeypatch.setitem(sources.READ_FORMATS, ".feather", "feather")
    assert "names no format" in cli.refusal("scrabble -o x.feather", SAMPLES / "scrabble_plays.csv")


def test_a_new_tie_break_reaches_the_standings_and_the_page(cli, monkeypatch):
    rank = Event._rank

    def last_name_first(event, *arguments):
        ranked = rank(event, *arguments).sort_values("player", ascending=False, ignore_index=True)
        return ranked.assign(rank=ranked.index + 1)

    monkeypatch.setattr(Event, "_rank", last_name_first)
    sheet = (
        "round,player,player_score,opponent,opponent_score\n1,Ada,400,Bo,300\n2,Ada,410,Bo,310\n"
    )
    cli.on(sheet, "results --standings s.csv --page page.md")
    assert [row["player"] for row in read_rows("s.csv")] == ["Bo", "Ada"]
    page = Path("page.md").read_text(encoding="utf-8")
    assert page.index("Bo") < page.index("Ada")
    # Bo led after the first round too, so nobody has moved.
    assert not re.search("[▲▼]", page)


def test_a_failing_assert_scorer_ends_at_the_users_line_and_names_no_flag():
    with pytest.raises(AssertionError) as failure:
        assert_scorer("scrabble", lambda word: zlib.crc32(word.encode()) % 10, rows=200)
    shown = failure.traceback.filter(failure)
    assert [Path(entry.path).name for entry in shown] == [Path(__file__).name]
    assert "A test to paste" in str(failure.value)
    assert not re.search(r"--[a-z]", str(failure.value))


@pytest.mark.parametrize(
    ("argument", "value"),
    [("baseline", ""), ("against", ""), ("cases", ""), ("rows", -1), ("seed", -1)],
)
def test_assert_scorer_names_a_bad_argument(argument, value):
    with pytest.raises(pipeline.ScorepipeError, match=f"`{argument}`"):
        assert_scorer("scrabble", len, **{argument: value})


def test_an_order_is_one_column():
    with pytest.raises(pipeline.ScorepipeError, match=r"`order_by`.*the name of a column"):
        pipeline.score_wordz_history(ROW, accumulate=True, order_by=["id"])


def test_the_advice_for_another_position_base_works(cli):
    Path("ours.py").write_text(
        "import pandas, pipeline\n"
        "def score(word, letter_multipliers, word_multiplier):\n"
        "    play = pandas.DataFrame([locals()])\n"
        "    return pipeline.score_scrabble(play, position_base=1)['score'][0]\n"
    )
    verify = "verify scrabble --call ours.py:score --position-base 1"
    assert "scorepipe cases scrabble --position-base 1" in cli.refusal(verify)
    cli("cases scrabble --position-base 1 --rows 40 --valid-only -o cases.csv")
    cli(verify, "cases.csv")


def test_advice_names_another_job_by_its_function():
    with pytest.raises(pipeline.ScorepipeError, match=r"use score_moves\."):
        pipeline.score_scrabble(pd.DataFrame({"position": ["8G"], "tiles": ["CAT"]}))


def test_false_still_means_the_usual_board_and_tiles():
    moves = ROW[["player", "move"]]
    assert pipeline.score_moves(moves, board=False, tile_set=False)["score"].tolist() == [10]


def test_an_empty_encoding_is_named(cli):
    assert '--encoding: "" is unknown' in cli.refusal(
        "scrabble --encoding ''", SAMPLES / "scrabble_plays.csv"
    )
