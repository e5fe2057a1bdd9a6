"""The jobs as DuckDB queries: the same checks and columns, plain spellings only, and no summary."""

import sys

import duckdb

from benchmarks.peers.rules import ENGLISH, ERRORS, FRENCH, SPEC, values


def finished(
    rows: str, inputs: str, checks: dict[str, str], results: dict[str, str], column: str = ""
) -> str:
    at_fault = {code: ERRORS[code][0] or column for code in checks}

    def by_code(outcomes: dict[str, str]) -> str:
        branches = " ".join(f"WHEN '{code}' THEN {outcome}" for code, outcome in outcomes.items())
        return f"CASE WHEN error_code IS NOT NULL THEN CASE error_code {branches} END END"

    code = " ".join(f"WHEN {failing} THEN '{name}'" for name, failing in checks.items())
    scores = [
        f"CASE WHEN error_code IS NULL THEN {sql} END AS {name}" for name, sql in results.items()
    ]
    messages = {
        code: f"""concat('{name} "', {name}, '" {ERRORS[code][1]}')"""
        for code, name in at_fault.items()
    }
    return f"""
        SELECT {inputs}, {", ".join(scores)},
            error_code, {by_code({code: f"'{name}'" for code, name in at_fault.items()})} AS error_column,
            {by_code(messages)} AS error_message
        FROM (SELECT *, CASE {code} END AS error_code FROM ({rows}))"""


def _by_code_point(table: dict[int, str]) -> list[int]:
    return [values(table).get(chr(code), 0) for code in range(1, 91)]


def letter_sum(word: str, table: dict[int, str]) -> str:
    # The fastest of five ways tried.
    return (
        f"list_sum(list_transform(string_split({word}, ''), lambda c: "
        f"{_by_code_point(table)}[ascii(c)]))::BIGINT"
    )


def scrabble(source: str) -> str:
    """Reads at most two letter multipliers, which is all that the data has."""
    tile_values = _by_code_point(ENGLISH)
    bonus = " + ".join(
        f"coalesce({tile_values}[ascii(up[p{n} + 1])] * (f{n} - 1), 0)" for n in range(2)
    )
    numbers = ", ".join(
        f"try_cast(parts[{place}] AS BIGINT) AS {name}"
        for place, name in enumerate(("p0", "f0", "p1", "f1"), 1)
    )
    rows = f"""
        SELECT *, {bonus} AS bonus, {letter_sum("up", ENGLISH)} AS base FROM (
            SELECT *, {numbers} FROM (
                SELECT *, upper(word) AS up, coalesce(word_multiplier, 1) AS factor,
                    string_split(replace(letter_multipliers, ';', ':'), ':') AS parts
                FROM '{source}'))"""
    checks = {
        "missing_word": "coalesce(word, '') = ''",
        "invalid_character": "NOT regexp_full_match(word, '[A-Za-z]+')",
        "invalid_letter_multipliers": f"NOT regexp_full_match(letter_multipliers, '{SPEC}')",
        "invalid_letter_factor": "f0 NOT BETWEEN 2 AND 3 OR f1 NOT BETWEEN 2 AND 3",
        "position_out_of_range": "least(p0, p1) < 0 OR greatest(p0, p1) >= strlen(word)",
        "duplicate_position": "p0 = p1",
        "invalid_word_multiplier": "factor NOT BETWEEN 1 AND 3",
    }
    results = {
        "normalized_word": "up",
        "base_score": "base",
        "letter_bonus": "bonus",
        "subtotal": "base + bonus",
    }
    results |= {"word_bonus": "(base + bonus) * (factor - 1)", "score": "(base + bonus) * factor"}
    return finished(rows, "id, player, word, letter_multipliers, word_multiplier", checks, results)


def replay(source: str, output: str) -> str:
    plain = (
        "upper(strip_accents(replace(replace(replace(replace(word, 'œ', 'oe'), 'Œ', 'OE'), "
        "'æ', 'ae'), 'Æ', 'AE')))"
    )
    duckdb.execute(f"""
        CREATE TABLE spellings AS
        SELECT *, regexp_full_match(up, '[A-Z]+') AS spelt, strlen(up) AS size,
            CASE language WHEN 'fr' THEN {letter_sum("up", FRENCH)}
                WHEN 'en' THEN {letter_sum("up", ENGLISH)} END AS total
        FROM (SELECT *, {plain} AS up FROM (SELECT DISTINCT word, language FROM '{source}'));

        CREATE VIEW log AS
        SELECT *, coalesce(spelt AND total IS NOT NULL AND mode IN ('circle', 'grid', 'other')
            AND kind IN ('required', 'extra') AND required_total >= 0, false) AS valid
        FROM read_parquet('{source}', file_row_number = true) LEFT JOIN spellings USING (word, language);

        CREATE TABLE repeats AS
        SELECT player, round, up, min(file_row_number) AS first FROM log WHERE valid GROUP BY ALL HAVING count(*) > 1;

        CREATE VIEW counted AS
        SELECT *, valid AND coalesce(first = file_row_number, true) AS counts
        FROM log LEFT JOIN repeats USING (player, round, up);

        CREATE TABLE rounds AS
        SELECT *, disagrees OR required_found > required_total OR (required_total = 0 AND mode <> 'other') AS split,
            CASE WHEN mode <> 'other' AND required_found = required_total
                THEN 500 * required_total // (required_total + extra_found) ELSE 0 END AS mastery_bonus,
            word_points + mastery_bonus AS round_points, whole AND NOT split AS complete
        FROM (
            SELECT player, round, min(mode) FILTER (valid) AS mode,
                min(required_total) FILTER (valid) AS required_total,
                count(*) FILTER (counts AND kind = 'required') AS required_found,
                count(*) FILTER (counts AND kind = 'extra') AS extra_found,
                (sum(total * size) FILTER (counts))::BIGINT AS word_points, bool_and(counts) AS whole,
                min(mode) FILTER (valid) <> max(mode) FILTER (valid)
                    OR min(required_total) FILTER (valid) <> max(required_total) FILTER (valid) AS disagrees
            FROM counted GROUP BY player, round);

        COPY (SELECT * EXCLUDE (whole, disagrees, split) FROM rounds) TO '{output}.rounds.parquet';
        COPY (
            SELECT player, total_points, guess - (100 * guess * guess > total_points)::INT AS level,
                100 * (level + 1) * (level + 1) AS next_level_at,
                next_level_at - total_points AS points_to_next, complete
            FROM (
                SELECT player, (sum(round_points) FILTER (NOT split))::BIGINT AS total_points,
                    floor(sqrt(total_points // 100))::BIGINT AS guess, bool_and(complete) AS complete
                FROM rounds GROUP BY player)
        ) TO '{output}.players.parquet';
    """)
    checks = {
        "missing_word": "coalesce(word, '') = ''",
        "invalid_character": "NOT spelt",
        "unknown_language": "total IS NULL",
        "unknown_mode": "mode NOT IN ('circle', 'grid', 'other')",
        "unknown_kind": "kind NOT IN ('required', 'extra')",
        "out_of_range": "NOT valid",
        "duplicate_word": "NOT counts",
        "inconsistent_round": "split",
    }
    rows = (
        "SELECT * FROM counted LEFT JOIN (SELECT player, round, "
        "split FROM rounds WHERE split) USING (player, round)"
    )
    results = {
        "normalized_word": "up",
        "letter_sum": "total",
        "length": "size",
        "points": "total * size",
    }
    inputs = "player, round, mode, word, kind, required_total, language"
    return finished(rows, inputs, checks, results, "required_total") + " ORDER BY file_row_number"


if __name__ == "__main__":
    job, source, output = sys.argv[1:]
    duckdb.execute("SET enable_progress_bar = false")
    duckdb.execute(
        f"COPY ({replay(source, output) if job == 'replay' else scrabble(source)}) TO '{output}'"
    )
