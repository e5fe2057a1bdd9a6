"""Letter values."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from pipeline.errors import ScorepipeError
from pipeline.wording import clipped

HIGHEST_VALUE = 1000


@dataclass(frozen=True)
class TileSet:
    name: str
    # Upper-case letters and their values.
    tiles: tuple[tuple[str, int], ...]

    @property
    def letters(self) -> str:
        return "".join(sorted(letter for letter, _ in self.tiles))

    @property
    def alphabet(self) -> str:
        """The letters as a message names them."""
        return self.letters.replace("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "A-Z")


def _built_in(name: str, letters_by_value: dict[int, str]) -> TileSet:
    return TileSet(name, tuple((letter, value) for value, letters in letters_by_value.items() for letter in letters))


ENGLISH = _built_in("english", {1: "AEILNORSTU", 2: "DG", 3: "BCMP", 4: "FHVWY", 5: "K", 8: "JX", 10: "QZ"})
FRENCH = _built_in("french", {1: "AEILNORSTU", 2: "DGM", 3: "BCP", 4: "FHV", 8: "JQ", 10: "KWXYZ"})
GERMAN = _built_in("german", {1: "ADEINRSTU", 2: "GHLO", 3: "BMWZ", 4: "CFKP", 6: "ÄJÜV", 8: "ÖX", 10: "QY"})
POLISH = _built_in("polish", {1: "AEINORSWZ", 2: "CDKLMPTY", 3: "BGHJŁU", 5: "ĄĘFÓŚŻ", 6: "Ć", 7: "Ń", 9: "Ź"})
TILE_SETS = {tile_set.name: tile_set for tile_set in (ENGLISH, FRENCH, GERMAN, POLISH)}


def custom_tile_set(name: str, rows: Iterable[tuple[str, str, int]]) -> TileSet:
    """A user's own tiles, from the place, letter and value of each."""
    values: dict[str, int] = {}
    for place, written, value in rows:
        letter = unicodedata.normalize("NFC", written.strip())
        if letter == "?" and value == 0:
            continue
        if len(letter) != 1 or not letter.isalpha():
            raise ScorepipeError(f'{place}: "{clipped(written, 40)}" is not one letter; each tile must be.')
        # ß and ı have no capital that leads back to them.
        letter = letter.upper() if letter.upper().lower() == letter else letter
        if letter in values:
            raise ScorepipeError(f'{place}: the letter "{letter}" is listed twice.')
        if isinstance(value, bool) or not isinstance(value, int) or not 0 <= value <= HIGHEST_VALUE:
            raise ScorepipeError(
                f'{place}: the value of "{letter}" must be a whole number from 0 to {HIGHEST_VALUE:,}.'
            )
        values[letter] = value
    if not values:
        raise ScorepipeError(f"{name} lists no letters.")
    return TileSet(name, tuple(values.items()))
