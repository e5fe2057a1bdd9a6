"""One GCG file: its text, and what its metadata says of the players, the tiles and the board."""

import re
import unicodedata
from dataclasses import dataclass, field

from pipeline.errors import ScorepipeError
from pipeline.games.tile_sets import ENGLISH, TILE_SETS, TileSet
from pipeline.tables.locations import Location, failures
from pipeline.tables.reading.encodings import Encoding
from pipeline.wording import clipped

LARGEST_FILE = 16 << 20
_METADATA = re.compile(r"\n[ \t]*#(player\d+|tile-distribution|board-layout|game-type)[ \t]+(\S[^\n]*)", re.I)
_USUAL = {"board-layout": ("standard15", "crosswordgame", "standard"), "game-type": ("classic",)}


@dataclass
class Record:
    name: str
    text: str = ""
    # The nickname and the full name of each declared player.
    players: list[tuple[str, str]] = field(default_factory=list)
    tile_set: TileSet = ENGLISH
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


def read_record(location: Location, tile_set: TileSet | None, names: Names) -> Record:
    try:
        with failures("read", "the file"), location.open() as file:
            # A read of the full limit would cost more than a whole game does.
            content = file.read(1 << 16)
            content += file.read(LARGEST_FILE) if len(content) == 1 << 16 else b""
    except ScorepipeError as error:
        return Record(location.name, unreadable=str(error).rstrip("."))
    if len(content) > LARGEST_FILE:
        return Record(location.name, unreadable=f"the file is larger than the limit of {LARGEST_FILE >> 20} MiB")
    text = unicodedata.normalize("NFC", Encoding().decode(content, location.name, [])).replace("\r\n", "\n").replace("\r", "\n")
    record = Record(location.name, text, tile_set=tile_set or ENGLISH)
    seats = {}
    for key, value in _METADATA.findall("\n" + text):
        key, value = key.lower(), value.strip()
        if key.startswith("player"):
            nickname, *full_name = value.split(None, 1) or [""]
            seats[key] = (nickname, names(full_name[0] if full_name else nickname))
        elif key in _USUAL and value.lower() not in _USUAL[key]:
            record.unsupported = (
                f'#{key} is "{clipped(value, 40)}"; only the classic game on the standard board can be scored'
            )
        elif key == "tile-distribution" and not tile_set:
            record.tile_set = TILE_SETS.get(value.lower(), ENGLISH)
            if value.lower() not in TILE_SETS:
                record.unsupported = f'#{key} "{clipped(value, 40)}" is unknown; give its values with --tile-set FILE'
    for _, (nickname, name) in sorted(seats.items()):
        taken = any(name == other for _, other in record.players)
        record.players.append((nickname, f"{name} ({len(record.players) + 1})" if taken else name))
    if not seats:
        record.players = [
            (nick, names(nick)) for nick in dict.fromkeys(re.findall(r"(?m)^[ \t]*>[ \t]*([^:\n]*[^:\s])[ \t]*:", text))
        ]
    return record
