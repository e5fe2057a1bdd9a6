"""The floor: reads the plays and writes result columns of the right size and kind, without
scoring anything.
"""

import sys
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

NUMBERS = {"base_score": 40, "letter_bonus": 20, "subtotal": 60, "word_bonus": 100, "score": 160}
BATCH = 125_000


@cache
def _stand_ins() -> dict[str, pa.Array]:
    rng, size = np.random.default_rng(0), 4 * BATCH
    refused = rng.random(size) < 0.01
    columns = {
        name: pa.array(rng.integers(most, size=size), mask=refused)
        for name, most in NUMBERS.items()
    }
    firsts = pa.array(np.zeros(size, np.int32), mask=~refused)
    columns |= {
        name: pa.DictionaryArray.from_arrays(firsts, ["invalid_character"])
        for name in ("error_code", "error_column")
    }
    return columns | {"error_message": pa.array(["x" * 80]).take(firsts)}


def widened(batch: pa.RecordBatch) -> pa.RecordBatch:
    batch = batch.append_column("normalized_word", batch["word"])
    for name, column in _stand_ins().items():
        batch = batch.append_column(name, column[: len(batch)])
    return batch


def parquet(source: str, output: str) -> None:
    file, writer = (
        pq.ParquetFile(source, read_dictionary=["player", "letter_multipliers"], pre_buffer=False),
        None,
    )
    repeating = ["player", "letter_multipliers", "error_code", "error_column"]
    pending: deque[Future[None]] = deque()
    with ThreadPoolExecutor(1) as thread:
        for batch in map(widened, file.iter_batches(BATCH, use_threads=False)):
            writer = writer or pq.ParquetWriter(
                output,
                batch.schema,
                use_dictionary=repeating,
                column_encoding=dict.fromkeys(
                    ["id", "word_multiplier", *NUMBERS], "DELTA_BINARY_PACKED"
                ),
                write_statistics=False,
                write_batch_size=BATCH,
                max_rows_per_page=BATCH,
            )
            pending.append(thread.submit(writer.write_batch, batch))
            if len(pending) > 2:
                pending.popleft().result()
    if writer:
        writer.close()


def _formatted(batch: pa.RecordBatch) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    pyarrow.csv.write_csv(
        widened(batch),
        sink,
        pyarrow.csv.WriteOptions(include_header=False, quoting_style="none", batch_size=8192),
    )
    return sink.getvalue()


def csv(source: str, output: str) -> None:
    as_text = pyarrow.csv.ConvertOptions(default_column_type=pa.string(), check_utf8=False)
    pending: deque[Future[pa.Buffer]] = deque()
    with ThreadPoolExecutor(2) as workers, open(output, "wb") as file:
        for batch in pyarrow.csv.open_csv(
            source, pyarrow.csv.ReadOptions(block_size=2 << 20), convert_options=as_text
        ):
            pending.append(workers.submit(_formatted, batch))
            if len(pending) > 3:
                file.write(pending.popleft().result())
        file.writelines(future.result() for future in pending)


if __name__ == "__main__":
    _, source, output = sys.argv[1:]
    (csv if source.endswith(".csv") else parquet)(source, output)
