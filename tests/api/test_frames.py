import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import pipeline
from tests.support.commands import SAMPLES, unavailable


@pytest.mark.parametrize(
    "text",
    [
        object,
        "str",
        "string",
        "category",
        pd.ArrowDtype(pa.string()),
        pd.ArrowDtype(pa.large_string()),
    ],
    ids=str,
)
@pytest.mark.parametrize(
    "number", [object, "float64", "Int8", "Float64", "category", "int64[pyarrow]"]
)
def test_usual_dtypes(text, number):
    frame = pd.DataFrame(
        {
            "word": pd.Series(["QUIZ", None, "NA"], dtype=text),
            "letter_multipliers": pd.Series(["0:2", None, None], dtype=text),
            "word_multiplier": pd.Series([2, 1, None], dtype=number),
        }
    ).set_axis(["x", "x", "y"])
    before = frame.copy(deep=True)
    scored = pipeline.score_scrabble(frame)
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(scored[list(frame)], before)
    assert scored.score.fillna(-1).tolist() == [64, -1, 2]
    assert scored.error_code.fillna("").tolist() == ["", "missing_word", ""]


def test_mixed_objects_are_not_coerced():
    values = [
        True,
        None,
        6.5,
        7,
        13,
        "6",
        6.0,
        np.int8(8),
        np.True_,
        float("nan"),
        pd.NA,
        [6],
        10**30,
        6.125,
    ]
    codes = pipeline.score_catan_tokens(
        pd.DataFrame({"number": pd.Series(values, dtype=object)})
    ).error_code.fillna("")
    assert codes.tolist() == [
        *(
            "boolean_value",
            "missing_value",
            "not_an_integer",
            "robber",
            "illegal_token",
            "",
            "",
            "",
        ),
        *(
            "boolean_value",
            "missing_value",
            "missing_value",
            "not_a_number",
            "illegal_token",
            "not_an_integer",
        ),
    ]
    totals = pd.DataFrame({"total_points": pd.Series([10**18 - 1, 0.0, 1e17], dtype=object)})
    assert pipeline.score_wordz_levels(totals).points_to_next.fillna(-1).tolist() == [1, 100, -1]


def test_no_column_is_overwritten_and_any_index_is_kept():
    index = pd.MultiIndex.from_tuples([(1, "a")], names=["n", "k"])
    scored = pipeline.score_scrabble(
        pd.DataFrame({"Mot": ["qi"], "score": [1], 7: [0]}, index), columns={"word": "Mot"}
    )
    assert scored.index.equals(index)
    assert scored[["score_input", 7, "score"]].iloc[0].tolist() == [1, 0, 11]


def test_many_batches_and_none():
    assert (
        pipeline.score_scrabble(pd.DataFrame({"word": ["a", "zz"] * 150_000})).score.tolist()
        == [1, 20] * 150_000
    )
    assert pipeline.score_scrabble(pd.DataFrame({"word": []})).score.dtype == "int64[pyarrow]"


def test_replay_matches_the_command(cli):
    words, rounds, players = pipeline.score_wordz_replay(
        pd.read_csv(SAMPLES / "wordz_log.csv", dtype=str)
    )
    cli("wordz replay --players p.parquet --rounds r.parquet", SAMPLES / "wordz_log.csv")
    pd.testing.assert_frame_equal(players, pd.read_parquet("p.parquet", dtype_backend="pyarrow"))
    pd.testing.assert_frame_equal(rounds, pd.read_parquet("r.parquet", dtype_backend="pyarrow"))
    sessions = pd.DataFrame({"player": [players.player[0]], "points": [8]})
    later = pipeline.score_wordz_levels(sessions, accumulate=True, opening=players)
    assert later.total_points[0] == players.total_points[0] + 8
    assert words.error_code.count() == 2


def test_faults_in_the_call_name_their_cause():
    with pytest.raises(pipeline.ScorepipeError, match='no column "word"'):
        pipeline.score_scrabble(pd.DataFrame({"wrod": ["a"]}))
    with pytest.raises(pipeline.ScorepipeError, match="fr or en"):
        pipeline.score_wordz_words(pd.DataFrame({"word": ["a"]}), language="de")
    with pytest.raises(TypeError, match="DataFrame"):
        pipeline.score_scrabble(["a"])


@pytest.fixture
def polars():
    try:
        import polars
    except ImportError:
        unavailable("needs the dependency group 'bench'")
    return polars


@pytest.mark.slow
def test_polars_categories_are_text(polars):
    frame = polars.DataFrame({"word": ["qi"], "player": ["Wren"]})
    frame = frame.cast({"word": polars.Categorical, "player": polars.Enum(["Otter", "Wren"])})
    assert pipeline.score_scrabble(frame)["score"].tolist() == [11]


@pytest.mark.parametrize("kind", ["Int128", "Object"])
@pytest.mark.slow
def test_a_polars_column_that_arrow_cannot_take_is_named(polars, kind):
    serials = polars.Series([7], dtype=getattr(polars, kind))
    frame = polars.DataFrame({"word": ["qi"], "serial": serials})
    with pytest.raises(pipeline.ScorepipeError, match=f'"serial" has the type {kind}'):
        pipeline.score_scrabble(frame)
    converted = frame.with_columns(serial=polars.Series(serials.to_list(), dtype=polars.Int64))
    scored = pipeline.score_scrabble(converted)
    assert (scored["score"].tolist(), scored["serial"].tolist()) == ([11], [7])
