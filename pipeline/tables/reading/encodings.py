"""The one place where bytes become text, for tables and game records alike."""

import codecs
from collections.abc import Generator, Iterator
from dataclasses import dataclass

from pipeline.errors import ScorepipeError
from pipeline.option_names import ENCODING
from pipeline.tables.reading.streams import Bytes

_ASCII = bytes(range(1, 128))
_BYTES_OF_CONTEXT = 128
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


def _is_ascii(content: bytes) -> bool:
    # UTF-16 spells ASCII letters with zero bytes.
    return content.isascii() and b"\0" not in content[:2]


def _is_mostly_utf8(content: bytes) -> bool:
    """Whether each bad byte is outweighed by a sound line of UTF-8. chardet allows no bad byte."""
    text = content.decode(errors="replace")
    sound = sum(not line.isascii() and "\ufffd" not in line for line in text.split("\n"))
    return sound >= max(text.count("\ufffd"), 1)


@dataclass(frozen=True)
class Encoding:
    """What the user said of a file's encoding. Of a side file, they can say nothing."""

    given: str | None = None
    has_option: bool = False

    @classmethod
    def named(cls, name: str | None) -> "Encoding":
        """The encoding of a run's inputs, from --encoding."""
        if name is None:
            return cls(has_option=True)
        try:
            "a".encode(name)
        except (LookupError, ValueError) as error:
            raise ScorepipeError(
                f'{ENCODING}: "{name}" is unknown. Try utf-8, utf-16, cp1252 or cp1256.'
            ) from error
        return cls(codecs.lookup(name).name, has_option=True)

    def codec_for(self, content: bytes, file: str, notices: list[str], declared: str = "") -> str:
        """The codec of the file that holds these bytes, and that may declare one."""
        if self.given or _is_ascii(content):
            return self.given or "ascii"
        if _is_mostly_utf8(content):
            return "utf-8"
        import chardet

        # It judges only the start of what it is given, where more ASCII would tell it nothing.
        ascii_bytes = len(content) - len(content.lstrip(_ASCII))
        start = content.rfind(b"\n", 0, max(ascii_bytes - _BYTES_OF_CONTEXT, 0)) + 1
        # Among the encodings of DOS and old Macs, it misreads lists of French words.
        era = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO
        guess = chardet.detect(content[start:], encoding_era=era, prefer_superset=True)
        codec = codecs.lookup(guess["encoding"] or "utf-8").name
        # An editor that saves a file as Unicode leaves its declaration as it was.
        if codec.startswith("utf"):
            return codec
        if not declared:
            option = f", or name its encoding with {ENCODING}" if self.has_option else ""
            notices.append(
                f"{file} is not UTF-8, and was read as {guess['encoding']}. "
                f"If a letter is wrong, save it as UTF-8{option}."
            )
        return declared or codec

    def decode(self, content: bytes, file: str, notices: list[str], declared: str = "") -> str:
        """A whole small file as text, with any bad byte spelt out."""
        text = content.decode(self.codec_for(content, file, notices, declared), "backslashreplace")
        return text.removeprefix("\ufeff").encode(errors="replace").decode()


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
