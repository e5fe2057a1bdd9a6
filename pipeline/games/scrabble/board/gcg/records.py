"""One GCG file: its text, and what its metadata says of the players, the tiles and the board."""

import re
import unicodedata
from dataclasses import dataclass, field

from pipeline.errors import ScorepipeError
from pipeline.games.scrabble.board.settings import AuditOptions
from pipeline.games.scrabble.variant import Variant
from pipeline.games.tiles.built_in import ENGLISH, TILE_SETS
from pipeline.tables.locations import Location, failures
from pipeline.tables.reading.encodings import Encoding
from pipeline.wording import clipped

LARGEST_FILE = 16 << 20
MOST_LINES = 500_000
_USUAL_SIZE = 1 << 16
_METADATA = re.compile(
    r"\n[ \t]*#(player\d+|tile-distribution|board-layout|game-type)[ \t]+(\S[^\n]*)", re.I
)
_DECLARED_ENCODING = re.compile(
    rb"(?i)#character-encoding[ \t]+((?:cp|windows-)125\d|iso-8859-(?:[2-9]|15))\b"
)
_NICKNAME = re.compile(r"(?m)^[ \t]*>[ \t]*([^:\n]*[^:\s])[ \t]*:")
_USUAL = {"board-layout": ("standard15", "crosswordgame", "standard"), "game-type": ("classic",)}


@dataclass
class Record:
    name: str
    text: str = ""
    # The nickname and the full name of each declared player.
    players: list[tuple[str, str]] = field(default_factory=list)
    variant: Variant = field(default_factory=Variant)
    # Why the file has no text, and why its game cannot be scored.
    unreadable: str = ""
    unsupported: str = ""


class Names:
    """One spelling for each player, whatever the letter case and spacing: the first one seen."""

    def __init__(self) -> None:
        self._spellings: dict[str, str] = {}

    def __call__(self, name: str) -> str:
        words = unicodedata.normalize("NFC", name).split()
        return self._spellings.setdefault("".join(words).casefold(), " ".join(words))


def read_record(
    location: Location, options: AuditOptions, names: Names, notices: list[str]
) -> Record:
    """The game in a file. A file that cannot be read is a record that says why."""
    try:
        with failures("read", "the file"), location.open() as file:
            # A read of the full limit would cost more than a whole game does.
            content = file.read(_USUAL_SIZE)
            if len(content) == _USUAL_SIZE:
                content += file.read(LARGEST_FILE)
    except ScorepipeError as error:
        return Record(location.name, unreadable=str(error).rstrip("."))
    if len(content) > LARGEST_FILE:
        return Record(
            location.name,
            unreadable=f"the file is larger than the limit of {LARGEST_FILE >> 20} MiB",
        )
    text = _encoding(content, options).decode(content, location.name, notices)
    text = unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MOST_LINES:
        return Record(
            location.name, unreadable=f"the file is longer than the limit of {MOST_LINES:,} lines"
        )
    metadata = {key.lower(): value.strip() for key, value in _METADATA.findall("\n" + text)}
    record = Record(location.name, text, _players(metadata, text, names))
    _choose_variant(record, metadata, options)
    return record


def _encoding(content: bytes, options: AuditOptions) -> Encoding:
    """Real files are UTF-8 even while declaring something else, so that is only a candidate."""
    declared = _DECLARED_ENCODING.search(content)
    latin = declared[1].decode() if declared else options.latin_encoding()
    return Encoding(latin=latin, other_scripts=())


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


def _choose_variant(record: Record, metadata: dict[str, str], options: AuditOptions) -> None:
    for key, usual in _USUAL.items():
        if metadata.get(key, usual[0]).lower() not in usual:
            record.unsupported = (
                f'#{key} is "{clipped(metadata[key], 40)}"; '
                "only the classic game on the standard board can be scored"
            )
    declared = metadata.get("tile-distribution", ENGLISH.name)
    tile_set = options.tile_set or TILE_SETS.get(declared.lower())
    if tile_set is None:
        record.unsupported = (
            f'#tile-distribution "{clipped(declared, 40)}" is unknown; '
            "give its values with --tile-set FILE"
        )
    record.variant = Variant(tile_set=tile_set or ENGLISH)
