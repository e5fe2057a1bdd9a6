"""The one place where bytes become text, for tables and game records alike."""

import codecs
import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from itertools import islice

from pipeline.errors import ScorepipeError
from pipeline.option_names import ENCODING
from pipeline.tables.reading.streams import Bytes
from pipeline.wording import clipped

WESTERN = "cp1252"
# Left to choose among all encodings, chardet misreads many short files.
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-32")
_UNMARKED_UTF16 = ("utf-16-le", "utf-16-be")
_LINES_SAMPLED = 2000
_LEAST_CHUNK = 1 << 16


def _keep_invalid(error: UnicodeError) -> tuple[str, int]:
    """Leave a byte that is no text invalid in UTF-8 too, so that its row is refused."""
    if not isinstance(error, UnicodeDecodeError):
        raise error
    # A byte that could begin a UTF-8 character might pair up with the next one.
    invalid = error.object[error.start : error.end]
    kept = (byte if 0x80 <= byte < 0xC0 else 0xFF for byte in invalid)
    return "".join(chr(0xDC00 + byte) for byte in kept), error.end


codecs.register_error("scorepipe.invalid", _keep_invalid)


def codec_named(name: str) -> str:
    """Python's own name for the encoding that --encoding gives."""
    try:
        b"".decode(name)
        "a".encode(name)
    except (LookupError, ValueError) as error:
        raise ScorepipeError(
            f'{ENCODING}: "{name}" is unknown. Try utf-8, utf-16, cp1252 or cp1256.'
        ) from error
    return codecs.lookup(name).name


def _is_ascii(content: bytes) -> bool:
    # UTF-16 spells ASCII letters with zero bytes.
    return content.isascii() and b"\0" not in content[:2]


@dataclass(frozen=True)
class Encoding:
    """What the user said of a file's encoding, and which older ones a guess may choose."""

    given: str | None = None
    latin: str = WESTERN
    other_scripts: tuple[str, ...] = ("cp1251", "cp1256", "cp932")

    def codec_for(self, content: bytes, file: str, notices: list[str]) -> str | None:
        """The codec of the file that holds these bytes, or None while they are all ASCII."""
        if self.given or _is_ascii(content):
            return self.given
        import chardet

        # Among many lines of ASCII, a few foreign words would be outvoted.
        lines = content.splitlines(keepends=True)
        foreign = islice((line for line in lines[2:] if not line.isascii()), _LINES_SAMPLED)
        sample = b"".join([*lines[:2], *foreign])
        candidates = (*_UNICODE, self.latin, *self.other_scripts)
        if b"\0" in content[:2]:
            candidates += _UNMARKED_UTF16
        guess = chardet.detect(sample, include_encodings=candidates, no_match_encoding=self.latin)
        codec = codecs.lookup(guess["encoding"] or "utf-8").name
        if codec not in _UNICODE:
            notices.append(_guess_notice(file, codec, sample.decode(codec, "replace")))
        return codec

    def decode(self, content: bytes, file: str, notices: list[str]) -> str:
        """A whole small file as text."""
        codec = self.codec_for(content, file, notices) or "ascii"
        text = content.decode(codec, "replace").removeprefix("\ufeff")
        return text.encode(errors="replace").decode()


def _guess_notice(file: str, codec: str, text: str) -> str:
    words = re.findall(r'[^\s,;|"]+', text)
    word = next((word for word in words if not word.isascii()), "".join(words[:1]))
    name = codec.replace("cp", "Windows-").replace("utf", "UTF")
    return (
        f'{file} is not UTF-8, and was read as {name}, as in "{clipped(word, 40)}". '
        f"{ENCODING} overrides that."
    )


class Text:
    """A file as UTF-8 bytes. Its encoding is settled by the first text that is not ASCII."""

    def __init__(self, content: Bytes, encoding: Encoding, notices: list[str]) -> None:
        self._content = content
        self._encoding = encoding
        self._notices = notices
        self._codec = encoding.given

    def chunks(self, size: int, *, last_time: bool = False) -> Generator[bytes, None, None]:
        """The text from its start, in pieces of about `size` bytes."""
        with self._content.opened(last_time=last_time) as stream:
            stored = iter(lambda: stream.read(max(size, _LEAST_CHUNK)), b"")
            for number, piece in enumerate(self._as_utf8(stored)):
                if number == 0:
                    piece = piece.removeprefix(codecs.BOM_UTF8)
                step = size if size < _LEAST_CHUNK else len(piece) + 1
                yield from (piece[start : start + step] for start in range(0, len(piece), step))

    def _as_utf8(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        decoder = None
        for chunk in chunks:
            if not self._codec and not _is_ascii(chunk):
                # The chunk may end in the middle of its only foreign letter.
                chunk += next(chunks, b"")
                self._codec = self._encoding.codec_for(chunk, self._content.name, self._notices)
            if self._codec is None or self._codec.startswith("utf-8"):
                yield chunk
                continue
            decoder = decoder or codecs.getincrementaldecoder(self._codec)("scorepipe.invalid")
            yield decoder.decode(chunk).encode("utf-8", "surrogateescape")
        if decoder:
            yield decoder.decode(b"", final=True).encode("utf-8", "surrogateescape")
