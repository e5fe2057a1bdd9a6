"""The working for one value, as data. The jobs themselves do the scoring."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from pipeline.batch import Scored
from pipeline.columns.arrays import frame_of
from pipeline.games.catalog import job_named
from pipeline.games.catan import CATAN_TOKENS, token_table
from pipeline.games.job import Job, Options
from pipeline.games.level_formula import POINTS_AT_LEVEL_ONE
from pipeline.games.scrabble import tiles
from pipeline.games.wordz_levels import LEVELS
from pipeline.games.wordz_words import WORDS, tile_choices


def _one_row(job: Job, values: Mapping[str, str], options: Options) -> tuple[Scored, dict[str, Any]]:
    # An argument's bad bytes arrive as lone surrogates, which Arrow cannot hold.
    columns = {name: pa.array([value.encode(errors="replace").decode()]) for name, value in values.items()}
    scored = job.run_columns(columns, options)
    return scored, {**scored.table().to_pylist()[0], "refused": not scored.good[0]}


def explain_play(values: Mapping[str, str], rules: str, options: Options) -> dict[str, Any]:
    scored, working = _one_row(job_named("scrabble", rules), values, options)
    if scored.good[0]:
        working["word_multiplier"] = int(scored.values("word_factor")[0])
    return {**working, "tiles": tiles(scored, options).drop_columns("row").to_pylist()}


def explain_word(word: str, options: Options) -> dict[str, Any]:
    scored, working = _one_row(WORDS, {"word": word}, options)
    tile_sets, (choice,) = tile_choices(frame_of(scored.batch.columns), options)
    values = dict(tile_sets[choice].tiles)
    letters = [{"letter": letter, "value": values[letter]} for letter in working["normalized_word"] or ""]
    return {**working, "language": options.language, "tile_set": tile_sets[choice].name, "letters": letters}


def explain_level(total: str) -> dict[str, Any]:
    scored, working = _one_row(LEVELS, {"total_points": total}, Options())
    if scored.good[0]:
        working |= {
            "total_points": int(scored.values("total_points")[0]),
            "level_from": POINTS_AT_LEVEL_ONE * working["level"] ** 2,
        }
    return working


def explain_token(number: str) -> dict[str, Any]:
    scored, working = _one_row(CATAN_TOKENS, {"number": number}, Options())
    if scored.good[0]:
        working["number"] = int(scored.values("number")[0])
    return {**working, "table": token_table()}
