"""What is timed against what. In a command, {out} is the contestant's own output."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Contest:
    title: str
    # Commands that make the inputs.
    setup: list[str]
    # The first is the subject. Those named in `equal` must give the subject's results.
    contestants: dict[str, str]
    equal: tuple[str, ...] = ("Polars", "DuckDB", "plain Python")
    suffix: str = "parquet"
    # Whether the subject is also timed on one core.
    scales: bool = False
    # The command for an earlier release, where that needs other options.
    as_released: str = ""


def _make(kind: str, origin: object, path: str) -> str:
    return f"-m benchmarks.data {kind} {origin} {path}"


def _ours(arguments: str) -> str:
    return f"-m pipeline {arguments} -o {{out}} --report {{out}}.json"


def _against_peers(
    title: str,
    rows: int,
    kind: str,
    command: str,
    job: str,
    peers: str = "Polars",
    suffix: str = "parquet",
) -> Contest:
    modules = {"Polars": "with_polars", "DuckDB": "with_duckdb", "floor": "floor"}
    others = {
        name: f"-m benchmarks.peers.{modules[name]} {job} in.{suffix} {{out}}"
        for name in peers.split()
    }
    return Contest(
        title,
        [_make(kind, rows, f"in.{suffix}")],
        {"scorepipe": _ours(f"{command} in.{suffix}"), **others},
        suffix=suffix,
        scales=True,
    )


def _against_usual(
    title: str, rows: int, kind: str, usual_rows: int = 0, usual: str = "usual plays"
) -> Contest:
    setup = [_make(kind, rows, "in.parquet"), _make("plays", usual_rows or rows, "usual.parquet")]
    return Contest(
        title,
        setup,
        {"scorepipe": _ours("scrabble in.parquet"), usual: _ours("scrabble usual.parquet")},
    )


def _against_clean(title: str, rows: int, kind: str) -> Contest:
    setup = [_make("plays", rows, "clean.csv"), _make(kind, "clean.csv", "in.csv")]
    return Contest(
        title,
        setup,
        {"scorepipe": _ours("scrabble in.csv"), "clean copy": _ours("scrabble clean.csv")},
        suffix="csv",
    )


def _verifying(title: str, rows: int, kind: str, arguments: str) -> Contest:
    setup = [
        _make("plays", rows, "in.parquet"),
        "-m pipeline scrabble in.parquet -o scored.parquet",
        _make(kind, "scored.parquet", "theirs.parquet"),
    ]
    return Contest(
        title,
        setup,
        {
            "scorepipe": _ours(f"verify scrabble {arguments}"),
            "scoring": _ours("scrabble in.parquet"),
        },
    )


_ID_TITLES = {"integer": "Integer ids", "uuid": "UUIDs", "text": "Text ids"}


def _recomputing(rows: int, ids: str, suffix: str, export: str = "sessions") -> Contest:
    """From a database's export, `sessions` or `odd`, to the levels that must change."""
    title = f"{_ID_TITLES[ids]}, {rows:,} sessions in {suffix}"

    def run(name: str) -> str:
        return f"-m pipeline wordz levels {name}.{suffix} --stored users.{suffix} --changes {{out}}"

    peers = {
        name: f"-m benchmarks.peers.changes {name.lower()} {export}.{suffix} users.{suffix} {{out}}"
        for name in ("DuckDB", "Polars")
    }
    setup = f"-m benchmarks.exports {rows} {ids} {suffix}"
    contestants = {"scorepipe": run(export), **peers}
    if export == "sessions":
        as_released = f"{run(export)} --accumulate --session session_id --no-rows"
        return Contest(title, [setup], contestants, suffix="csv", as_released=as_released)
    # The queries have no rules for odd rows, so their changes are not compared.
    contestants["clean copy"] = run("sessions")
    return Contest(f"{title}, 1% odd", [f"{setup} odd"], contestants, equal=(), suffix="csv")


def _with_rows(rows: int, ids: str) -> Contest:
    contest = _recomputing(rows, ids, "csv")
    run = f"{contest.contestants['scorepipe']} -o {{out}}.parquet"
    return Contest(f"{contest.title}, with rows", contest.setup, {"scorepipe": run}, suffix="csv")


def contests(rows: int) -> dict[str, Contest]:
    """`rows` is ten million at full size, and every other size is in proportion."""
    replay = "wordz replay --rounds {out}.rounds.parquet --players {out}.players.parquet"
    games = max(rows // 1000, 2)
    accumulate = "wordz levels --accumulate --players {out}.players.parquet"
    levels = "wordz levels --players {out}.players.parquet"
    export = "wordz levels in.parquet --session id --max-down 100% --changes {out}.players.parquet"
    files = max(rows * 3 // 10_000, 2)
    club_games = max(rows * 12 // 10_000, 200)
    moves = "moves in.csv --standings {out}.standings.csv"
    return {
        "parquet": _against_peers(
            "`scrabble`, Parquet", rows, "plays", "scrabble", "scrabble", "Polars DuckDB floor"
        ),
        "csv": _against_peers(
            "`scrabble`, CSV", rows, "plays", "scrabble", "scrabble", "Polars DuckDB floor", "csv"
        ),
        "words": _against_peers("`wordz words`, French", rows, "words", "wordz words", "words"),
        "rounds": _against_peers("`wordz rounds`", rows, "rounds", "wordz rounds", "rounds"),
        "levels": _against_peers(
            "`wordz levels --players`", rows, "totals", levels, "levels_and_players"
        ),
        "bare": _against_peers(
            "`wordz levels`, no player column", rows, "bare_totals", "wordz levels", "levels"
        ),
        "accumulate": _against_peers(
            "Running totals, 100,000 players", rows, "sessions", accumulate, "accumulate"
        ),
        "crowded": _against_peers(
            "Running totals, 3,000,000 players", rows, "crowded_sessions", accumulate, "accumulate"
        ),
        "export": Contest(
            "Running totals in time order, with changes, 3,000,000 players",
            [_make("export", rows, "in.parquet")],
            {
                "scorepipe": _ours(export),
                "Polars": "-m benchmarks.peers.polars_export in.parquet {out}",
            },
            scales=True,
        ),
        **{
            f"{name}_{ids}_{suffix}": _recomputing(rows, ids, suffix, export)
            for name, export in (("changes", "sessions"), ("odd", "odd"))
            for ids in _ID_TITLES
            for suffix in ("parquet", "csv")
        },
        "many_changes": _recomputing(5 * rows, "uuid", "csv"),
        "rows_integer": _with_rows(rows, "integer"),
        "rows_uuid": _with_rows(rows, "uuid"),
        "replay": _against_peers("`wordz replay`", rows, "log", replay, "replay", "Polars DuckDB"),
        "tokens": _against_peers("`catan tokens`", rows, "tokens", "catan tokens", "tokens"),
        "corners": _against_peers("`catan corners`", rows, "corners", "catan corners", "corners"),
        "refused": _against_usual("Every play refused", rows, "refused"),
        "distinct": _against_usual("Every word, player and spec distinct", rows, "distinct"),
        "scaling": _against_usual(
            f"{5 * rows:,} plays", 5 * rows, "plays", rows // 2, "a tenth of them"
        ),
        "western": _against_clean(
            f"{rows // 10:,} plays: semicolons, Windows-1252, CRLF", rows // 10, "western"
        ),
        "ragged": _against_clean(f"{rows // 10:,} plays, one row ragged", rows // 10, "ragged"),
        "long": _against_clean(
            f"{rows // 10:,} plays, one of 100,000 letters", rows // 10, "long_word"
        ),
        "actual": _verifying(
            "`verify --actual`", rows, "answered", "theirs.parquet --actual score=theirs"
        ),
        "results": _verifying(
            f"`verify --results`, {rows // 2:,} shuffled",
            rows // 2,
            "shuffled",
            "in.parquet --results theirs.parquet --key id",
        ),
        "gcg": Contest(
            f"`gcg`, {games:,} games",
            [_make("games", games, "games"), _make("games", games // 2, "half")],
            {
                "scorepipe": _ours("gcg games"),
                "plain Python": "-m benchmarks.peers.plain_replay gcg games {out}",
                "half the games": _ours("gcg half"),
            },
            scales=True,
            suffix="csv",
        ),
        "moves": Contest(
            f"`moves`, {rows // 5:,} from CSV",
            [_make("moves", rows // 5, "in.csv")],
            {
                "scorepipe": _ours(moves),
                "plain Python": "-m benchmarks.peers.plain_replay moves in.csv {out}",
                "with a word list": _ours(f"{moves} --word-list words.txt"),
            },
            scales=True,
            suffix="csv",
        ),
        "many_moves": Contest(
            f"`moves`, {2 * rows:,} from CSV",
            [_make("moves", 2 * rows, "in.csv"), _make("moves", rows // 5, "tenth.csv")],
            {
                "scorepipe": _ours(moves),
                "a tenth of them": _ours(moves.replace("in.csv", "tenth.csv")),
            },
            suffix="csv",
        ),
        "sheet": Contest(
            f"`results`, {rows // 10:,} from CSV",
            [_make("sheet", rows // 10, "in.csv")],
            {
                "scorepipe": "-m pipeline results in.csv -o {out}.games.parquet --standings {out}",
                "Polars": "-m benchmarks.peers.polars_standings in.csv {out}",
            },
            scales=True,
            suffix="csv",
        ),
        "wide": Contest(
            f"`results`, one game with {rows // 625:,} columns",
            [
                _make("wide_sheet", rows // 625, "in.csv"),
                _make("wide_sheet", rows // 2500, "quarter.csv"),
            ],
            {
                "scorepipe": "-m pipeline results in.csv -o {out}",
                "a quarter of them": "-m pipeline results quarter.csv -o {out}",
            },
            suffix="csv",
        ),
        "season": Contest(
            f"`results`, a season of {club_games:,} games",
            [_make("season", club_games, "in.csv")],
            {
                "scorepipe": "-m pipeline results in.csv -o {out}",
                "with --page": "-m pipeline results in.csv -o {out} --page {out}.html",
            },
            suffix="csv",
        ),
        "files": Contest(
            f"{files:,} CSV files of one play",
            [_make("plays", files, "all.csv"), _make("scattered", "all.csv", "plays")],
            {"scorepipe": _ours("scrabble plays"), "one file": _ours("scrabble all.csv")},
            suffix="csv",
        ),
        "small": Contest(
            "100 plays",
            [_make("plays", 100, "in.csv")],
            {
                "scorepipe": _ours("scrabble in.csv"),
                "importing pandas": "-c 'import pandas, pyarrow.parquet'",
            },
            suffix="csv",
        ),
    }
