"""Decodes GCG files, splits them into games, and reads each game's metadata.

A record is one game: its text, and what its `#` lines say of the players, tiles and board. The
event lines are left as text, for `events.py` to parse many games at once.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import pairwise

from pipeline.tables.locations import Location
from pipeline.tables.reading.encodings import Encoding
from pipeline.tournament.game_records.gcg.files import Stored, stored_records

MOST_LINES = 500_000
# A pattern that starts with a newline is searched in the text with one put in front.
_METADATA = re.compile(
    r"\n[ \t]*#(player\d+|tile-distribution|board-layout|game-type|lexicon|id|title|description)"
    r"[ \t]+(\S[^\n]*)",
    re.I,
)
_FIRST_PLAYER = re.compile(r"\n[ \t]*#player1\s", re.I)
_EVENT = re.compile(r"\n[ \t]*>[^\s>][^\n]*")
_DECLARED_ENCODING = re.compile(
    rb"(?i)#character-encoding[ \t]+((?:cp|windows-)125[0-8]|iso-8859-(?:[1-9]|15))\b"
)
_MOST_NOTICES = 10
_MORE_COPIES = "Further copies of records count once too."
_ROUND = re.compile(r"(?i)(?<![a-z])(?:round|rd|r)[ ._-]?(\d{1,3})(?!\d)")
_NICKNAME = re.compile(r"(?m)^[ \t]*>[ \t]*([^:\n]*[^:\s])[ \t]*:")
# The tile set that a `#lexicon` implies, by the start of its name.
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
# What a file without events may be instead. The first pattern that matches its start decides.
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
    """One game of a GCG file, or a whole file that holds no readable game."""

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
    """Gives each player's name in the first spelling seen, whatever its case, spacing and `_`.

    It remembers every name that it is called with.
    """

    def __init__(self) -> None:
        self._spellings: dict[str, str] = {}

    def __call__(self, name: str) -> str:
        words = unicodedata.normalize("NFC", name).replace("_", " ").split() or [name]
        return self._spellings.setdefault("".join(words).casefold(), " ".join(words))

    def extend(self, later: "Names") -> None:
        """Learn the players who are first seen in some later records."""
        self._spellings = later._spellings | self._spellings


@dataclass
class RecordReader:
    """Reads files into records, and keeps what it learns from one file to the next."""

    encoding: Encoding
    # Each player's first spelling.
    names: Names = field(default_factory=Names)
    # Of guesses at an encoding, and of copies.
    notices: list[str] = field(default_factory=list)
    # The first file that had each content, by its digest.
    originals: dict[bytes, str] = field(default_factory=dict)

    def records(self, locations: Iterable[Location]) -> Iterator[Record]:
        """Yield the games in these files and archives, reading one file at a time."""
        for location in locations:
            for stored in stored_records(location):
                yield from self._games_in(stored)

    def _games_in(self, stored: Stored) -> Iterator[Record]:
        """Yield one file's games. A file that cannot be read is one record that says why."""
        text = _text_of(stored, self.encoding, self.notices)
        reason = stored.unreadable or _why_no_record(text)
        if reason:
            yield Record(file=stored.name, name=stored.name, unreadable=reason)
            return
        original = self.originals.setdefault(blake2b(stored.content).digest(), stored.name)
        if original != stored.name:
            notice = f'The same game counts once: "{stored.name}" repeats "{original}".'
            self.notices.append(notice if len(self.notices) < _MOST_NOTICES else _MORE_COPIES)
            return
        bounds = _game_bounds("\n" + text)
        is_one_game = len(bounds) == 2
        line = 1
        for number, (start, end) in enumerate(pairwise(bounds), 1):
            game = text[start:end]
            metadata = {key.lower(): value.strip() for key, value in _METADATA.findall("\n" + game)}
            yield Record(
                file=stored.name,
                name=stored.name if is_one_game else f"{stored.name}#{number}",
                text=game,
                first_line=line,
                players=_players(metadata, game, self.names),
                metadata=metadata,
            )
            line += game.count("\n")


def _text_of(stored: Stored, encoding: Encoding, notices: list[str]) -> str:
    """Decode a file, and normalize its spaces and line ends."""
    found = _DECLARED_ENCODING.search(stored.content)
    # Programs that declare ISO-8859-1 write its Windows superset.
    declared = re.sub(r"(?i)iso-8859-1$", "cp1252", found[1].decode()) if found else ""
    text = encoding.decode(stored.content, stored.name, notices, declared)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
        # No-break spaces, and byte order marks.
        text = re.sub("[\xa0\u202f]", " ", text).replace("\ufeff", "")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "> #player1" in text and not _FIRST_PLAYER.search("\n" + text):
        # The whole game is quoted in a reply.
        text = re.sub(r"(?m)^> ", "", text)
    return text


def _why_no_record(text: str) -> str:
    """Say why this text cannot be a game record, or give nothing if it may be one."""
    if text.count("\n") > MOST_LINES:
        return f"the file is longer than the limit of {MOST_LINES:,} lines"
    if text.startswith(("#", ">")) or re.search(r"(?m)^[ \t]*>[^:\n]*:", text):
        return ""
    for pattern, reason in _OTHER_FILES.items():
        if re.match(pattern, text):
            return reason
    return ""


def _game_bounds(text: str) -> list[int]:
    """Find the offsets at which a file's games start, and lastly the end of the text.

    A game ends with its last event before the next `#player1`. `text` has a newline in front.
    """
    starts = [found.start() for found in _FIRST_PLAYER.finditer(text)]
    bounds = [0]
    for start, following in pairwise(starts):
        if events := list(_EVENT.finditer(text, start, following)):
            bounds.append(events[-1].end())
    return [*bounds, len(text)]


def _players(metadata: dict[str, str], text: str, names: Names) -> list[tuple[str, str]]:
    """List each player's nickname and full name, from the `#player` lines or else the events."""
    players: list[tuple[str, str]] = []
    for key in sorted(key for key in metadata if key.startswith("player")):
        words = metadata[key].split(None, 1) or [""]
        nickname, name = words[0], names(words[-1])
        if any(name == other for _, other in players):
            name = f"{name} ({len(players) + 1})"
        players.append((nickname, name))
    if players:
        return players
    nicknames = dict.fromkeys(_NICKNAME.findall(text))
    return [(nickname, names(nickname)) for nickname in nicknames]
