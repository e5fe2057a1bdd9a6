"""Text in any encoding as UTF-8 bytes. A byte that is no text stays invalid, so that its row is refused."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

from pipeline.errors import ScorepipeError
from pipeline.tables.reading.streams import Bytes

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_NON_ASCII = re.compile(rb"[\x80-\xff]+")
_ENOUGH_EVIDENCE = 20_000
_LEAST_CHUNK = 1 << 16


def _keep_invalid(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    # A byte that could begin a UTF-8 character might pair up with the next one.
    kept = (byte if 0x80 <= byte < 0xC0 else 0xFF for byte in error.object[error.start : error.end])
    return "".join(chr(0xDC00 + byte) for byte in kept), error.end


codecs.register_error("scorepipe.invalid", _keep_invalid)


def codec_named(name: str) -> str:
    try:
        b"".decode(name)
        "a".encode(name)
    except (LookupError, ValueError) as error:
        raise ScorepipeError(f'--encoding: "{name}" is unknown. Try utf-8, utf-16, cp1252 or cp1256.') from error
    return codecs.lookup(name).name.removesuffix("-sig")


def _declared(head: bytes) -> str | None:
    """The encoding that a byte-order mark, or the zero bytes of UTF-16, make plain."""
    if marked := next((codec for mark, codec in _MARKS.items() if head.startswith(mark)), None):
        return marked
    even, odd = head[0:200:2].count(0), head[1:200:2].count(0)
    if max(even, odd) > len(head[:200]) // 4 and min(even, odd) < 3:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _evidence(chunks: Iterator[bytes]) -> list[bytes]:
    """The first runs of bytes outside ASCII."""
    runs: list[bytes] = []
    for chunk in chunks:
        for run in () if chunk.isascii() else _NON_ASCII.finditer(chunk):
            runs.append(run.group())
            if len(runs) == _ENOUGH_EVIDENCE:
                return runs
    return runs


def _is_mostly_utf8(runs: list[bytes]) -> bool:
    text = b" ".join(runs).decode("utf-8", "surrogateescape")
    invalid = len(re.findall("[\udc80-\udcff]", text))
    return 2 * invalid <= len(text) - (len(runs) - 1)


def _legacy(runs: list[bytes], chunk: bytes) -> str:
    # Western accents stand alone among ASCII letters; Arabic and Cyrillic fill whole words.
    if 2 * sum(len(run) for run in runs if len(run) < 3) >= sum(map(len, runs)):
        return "cp1252"
    import chardet

    sample = b" ".join(runs)[:_LEAST_CHUNK] or chunk
    found = chardet.detect(sample, include_encodings=["cp1256", "cp1251"], no_match_encoding="cp1256")["encoding"]
    return codecs.lookup(found or "cp1256").name


def _is_utf8(chunk: bytes) -> bool:
    try:
        codecs.utf_8_decode(chunk, "strict", False)
    except UnicodeDecodeError:
        return False
    return True


class Text:
    """The encoding is guessed at the first byte outside ASCII, however late it comes."""

    def __init__(self, content: Bytes, encoding: str | None, notices: list[str]) -> None:
        self._content, self._notices = content, notices
        self._codec = codec_named(encoding) if encoding else None

    def chunks(self, size: int, *, last_time: bool = False) -> Iterator[bytes]:
        with self._content.opened(last_time=last_time) as stream:
            first = stream.read(max(size, _LEAST_CHUNK))
            if not self._codec and (codec := _declared(first)):
                self._settle(codec, guessed=codec.endswith("e"))
            pieces = self._as_utf8(chain([first], iter(lambda: stream.read(max(size, _LEAST_CHUNK)), b"")))
            for number, piece in enumerate(pieces):
                piece = piece.removeprefix(codecs.BOM_UTF8) if number == 0 else piece
                step = size if size < _LEAST_CHUNK else len(piece) + 1
                yield from (piece[start : start + step] for start in range(0, len(piece), step))

    def _as_utf8(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        decoder = None
        for chunk in chunks:
            if not self._codec and not chunk.isascii():
                self._guess(chunk)
            if self._codec in (None, "utf-8"):
                yield chunk
                continue
            decoder = decoder or codecs.getincrementaldecoder(self._codec or "")("scorepipe.invalid")
            yield decoder.decode(chunk).encode("utf-8", "surrogateescape")
        if decoder:
            yield decoder.decode(b"", final=True).encode("utf-8", "surrogateescape")

    def _guess(self, chunk: bytes) -> None:
        if _is_utf8(chunk) and not chunk[:-3].isascii():
            self._codec = "utf-8"
            return
        if self._content.is_pipe:
            runs = _evidence(iter([chunk]))
        else:
            with self._content.opened() as stream:
                runs = _evidence(iter(lambda: stream.read(1 << 22), b""))
        codec = "utf-8" if _is_mostly_utf8(runs) else _legacy(runs, chunk)
        self._settle(codec, guessed=codec != "utf-8")

    def _settle(self, codec: str, *, guessed: bool) -> None:
        self._codec = codec
        if guessed:
            name = codec.replace("cp", "Windows-").replace("utf", "UTF")
            self._notices.append(
                f"{self._content.name} is not UTF-8, and was read as {name}. --encoding overrides that."
            )
