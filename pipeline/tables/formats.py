"""What a file's name says about its format."""

from pathlib import PurePath

from pipeline.errors import ScorepipeError

COMPRESSIONS = {".gz": "gzip", ".bz2": "bzip2", ".xz": "xz", ".zst": "zstd", ".zstd": "zstd"}
TEXT_FORMATS = {
    ".csv": "csv",
    ".txt": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
}
FORMATS = {**TEXT_FORMATS, ".parquet": "parquet", ".pq": "parquet", ".xlsx": "xlsx"}
# A folder's files are read if they are of the first kinds. Reports and old workbooks often lie
# beside them, so the second kinds count only where there is nothing else.
FOLDER_KINDS = (tuple(suffix for suffix in FORMATS if suffix != ".json"), (".json", ".xls", ".ods"))


def suffixes(name: str) -> tuple[str, str | None]:
    """The extension that names the format, and the compression around it."""
    path = PurePath(name.lower())
    compression = COMPRESSIONS.get(path.suffix)
    return PurePath(path.stem).suffix if compression else path.suffix, compression


def output_format(name: str, *, is_stream: bool) -> tuple[str, str | None]:
    """The format and the compression that an output's name asks for."""
    suffix, compression = suffixes(name)
    if suffix in (TEXT_FORMATS if compression else FORMATS):
        return FORMATS[suffix], compression
    if is_stream:
        return "csv", compression
    raise ScorepipeError(
        f"{name}: the extension names no format. Use .csv, .tsv, .json, .jsonl, .parquet or .xlsx; "
        "the first four may end in .gz, .bz2, .xz or .zst."
    )
