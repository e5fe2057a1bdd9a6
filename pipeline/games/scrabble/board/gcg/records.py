"""One game of a GCG file: its text, and what its metadata says of the players, tiles and board."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from pipeline.games.scrabble.board.gcg.files import Stored, stored_records
from pipeline.tables.locations import Location
from pipeline.tables.reading.encodings import Encoding

MOST_LINES = 500_000
_METADATA = re.compile(
    r"\n[ \t]*#(player\d+|tile-distribution|board-layout|game-type|lexicon|id|title|description)"
    r"[ \t]+(\S[^\n]*)",
    re.I,
)
_FIRST_PLAYER = re.compile(r"\n[ \t]*#player1\s", re.I)
_EVENT = re.compile(r"\n[ \t]*>[^\s>][^\n]*")
_DECLARED_ENCODING = re.compile(
    rb"(?i)#character-encoding[ \t]+((?:cp|windows-)125\d|iso-8859-(?:[2-9]|15))\b"
)
_ROUND = re.compile(r"(?i)(?<![a-z])(?:round|rd|r)[ ._-]?(\d{1,3})(?!\d)")
_NICKNAME = re.compile(r"(?m)^[ \t]*>[ \t]*([^:\n]*[^:\s])[ \t]*:")
_LEXICONS = {
    "FRA": "french",
    "ODS": "french",
    "RD": "german",
    "OSPS": "polish",
    "DISC": "catalan",
    "NSF": "norwegian",
    "DSW": "dutch",
}
_LEXICONS |= dict.fromkeys(("CSW", "NWL", "TWL", "OWL", "SOWPODS"), "english")
# What a file without events may be instead.
_OTHER_FILES = {
    r"\s*\Z": "the file is empty",
    r"%PDF": "the file is a PDF document, not a game record",
    r"(?i)\s*<": "the file is a web page or XML, not a game record; download the GCG file itself",
    r"\s*[\[{]|PAR1|[^\n#]*[,;\t][^\n]*\n[^\n#]*[,;\t]": (
        "the file is a table, not a game record; use scorepipe moves for a row for each move, "
        "or scorepipe results for a row for each game"
    ),
    r"(?s).{0,200}[\x00-\x08]": "the file holds binary data, not a game record",
}


@dataclass
class Record:
    file: str
    # The file, and the game's number if it holds several.
    name: str
    text: str = ""
    first_line: int = 1
    # The nickname and the full name of each declared player.
    players: list[tuple[str, str]] = field(default_factory=list)
    metadata: dict[str, str] = field(default_factory=dict)
    # Why there is no game to read.
    unreadable: str = ""

    @property
    def board(self) -> str:
        """The name of the board that it declares, or nothing."""
        is_super = self.metadata.get("game-type", "").lower().endswith("_super")
        return self.metadata.get("board-layout", "super" if is_super else "")

    @property
    def round(self) -> str:
        """The round that its title, its description or its file's name gives, or nothing."""
        texts = [self.metadata.get(name, "") for name in ("title", "description")]
        found = _ROUND.search("\n".join([*texts, self.file.rpartition("/")[2]]))
        return found[1] if found else ""

    @property
    def tiles(self) -> str:
        """The name of the tile set that it or its lexicon declares, or nothing."""
        lexicon = self.metadata.get("lexicon", "").upper()
        implied = (name for prefix, name in _LEXICONS.items() if lexicon.startswith(prefix))
        return self.metadata.get("tile-distribution") or next(implied, "")


class Names:
    """Each player's first spelling, which stands for any other letter case, spacing and `_`."""

    def __init__(self) -> None:
        self._spellings: dict[str, str] = {}

    def __call__(self, name: str) -> str:
        words = unicodedata.normalize("NFC", name).replace("_", " ").split() or [name]
        return self._spellings.setdefault("".join(words).casefold(), " ".join(words))

    def extend(self, later: "Names") -> None:
        """Learn the players who are first seen in some later records."""
        self._spellings = later._spellings | self._spellings


def read_records(
    location: Location, encoding: Encoding, names: Names, notices: list[str]
) -> Iterator[Record]:
    """The games in a file or an archive. What cannot be read is a record that says why."""
    for stored in stored_records(location):
        text = _text_of(stored, encoding, notices)
        if reason := stored.unreadable or _why_no_record(text):
            yield Record(stored.name, stored.name, unreadable=reason)
            continue
        bounds, line = _game_bounds("\n" + text), 1
        for number, (start, end) in enumerate(pairwise(bounds), 1):
            own = text[start:end]
            name = stored.name if len(bounds) == 2 else f"{stored.name}#{number}"
            metadata = {key.lower(): value.strip() for key, value in _METADATA.findall("\n" + own)}
            yield Record(stored.name, name, own, line, _players(metadata, own, names), metadata)
            line += own.count("\n")


def _text_of(stored: Stored, encoding: Encoding, notices: list[str]) -> str:
    # Real files are UTF-8 even while declaring something else, so that is only a candidate.
    declared = _DECLARED_ENCODING.search(stored.content)
    latin = declared[1].decode() if declared else encoding.latin
    text = Encoding(encoding.given, latin, other_scripts=()).decode(
        stored.content, stored.name, notices
    )
    if not text.isascii():
        text = re.sub("[\xa0\u202f]", " ", unicodedata.normalize("NFC", text)).replace("\ufeff", "")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "> #player1" in text and not _FIRST_PLAYER.search("\n" + text):
        # The whole game is quoted in a reply.
        text = re.sub(r"(?m)^> ", "", text)
    return text


def _why_no_record(text: str) -> str:
    if text.count("\n") > MOST_LINES:
        return f"the file is longer than the limit of {MOST_LINES:,} lines"
    if text.startswith(("#", ">")) or re.search(r"(?m)^[ \t]*>[^:\n]*:", text):
        return ""
    return next((what for form, what in _OTHER_FILES.items() if re.match(form, text)), "")


def _game_bounds(text: str) -> list[int]:
    """A game ends with its last event before the next #player1. `text` has a newline in front."""
    starts = [found.start() for found in _FIRST_PLAYER.finditer(text)]
    bounds = [0]
    for start, following in pairwise(starts):
        if events := list(_EVENT.finditer(text, start, following)):
            bounds.append(events[-1].end())
    return [*bounds, len(text)]


def _players(metadata: dict[str, str], text: str, names: Names) -> list[tuple[str, str]]:
    players: list[tuple[str, str]] = []
    for key in sorted(key for key in metadata if key.startswith("player")):
        words = metadata[key].split(None, 1) or [""]
        nickname, name = words[0], names(words[-1])
        if any(name == other for _, other in players):
            name = f"{name} ({len(players) + 1})"
        players.append((nickname, name))
    return players or [
        (nickname, names(nickname)) for nickname in dict.fromkeys(_NICKNAME.findall(text))
    ]
