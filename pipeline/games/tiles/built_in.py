"""The tile sets that have a name."""

import re

from pipeline.games.tiles.tile_sets import Tile, TileSet, make_tile_set

# For each value, its tiles and how many of each the bag holds.
_BAGS = {
    "english": {
        0: "?2",
        1: "A9 E12 I9 L4 N6 O8 R6 S4 T6 U4",
        2: "D4 G3",
        3: "B2 C2 M2 P2",
        4: "F2 H2 V2 W2 Y2",
        5: "K1",
        8: "J1 X1",
        10: "Q1 Z1",
    },
    "english_super": {
        0: "?4",
        1: "A16 E24 I13 L7 N13 O15 R13 S10 T15 U7",
        2: "D8 G5",
        3: "B4 C6 M6 P4",
        4: "F4 H5 V3 W4 Y4",
        5: "K2",
        8: "J2 X2",
        10: "Q2 Z2",
    },
    "french": {
        0: "?2",
        1: "A9 E15 I8 L5 N6 O6 R6 S6 T6 U6",
        2: "D3 G2 M3",
        3: "B2 C2 P2",
        4: "F2 H2 V2",
        8: "J1 Q1",
        10: "K1 W1 X1 Y1 Z1",
    },
    "german": {
        0: "?2",
        1: "A5 D4 E15 I6 N9 R6 S7 T6 U6",
        2: "G3 H4 L3 O3",
        3: "B2 M4 W1 Z1",
        4: "C2 F2 K2 P1",
        6: "Ä1 J1 Ü1 V1",
        8: "Ö1 X1",
        10: "Q1 Y1",
    },
    "polish": {
        0: "?2",
        1: "A9 E7 I8 N5 O6 R4 S4 W4 Z5",
        2: "C3 D3 K3 L3 M3 P3 T3 Y4",
        3: "B2 G2 H2 J2 Ł2 U2",
        5: "Ą1 Ę1 F1 Ó1 Ś1 Ż1",
        6: "Ć1",
        7: "Ń1",
        9: "Ź1",
    },
    "spanish": {
        0: "?2",
        1: "A12 E12 I6 L4 N5 O9 R5 S6 T4 U5",
        2: "D5 G2",
        3: "B2 C4 M2 P2",
        4: "F1 H2 V1 Y1",
        5: "CH1 Q1",
        8: "J1 LL1 Ñ1 RR1 X1",
        10: "Z1",
    },
    "catalan": {
        0: "?2",
        1: "A12 E13 I8 L4 N6 O5 R8 S8 T5 U4",
        2: "C3 D3 M3",
        3: "B2 G2 P2",
        4: "F1 V1",
        8: "H1 J1 QU1 Z1",
        10: "Ç1 L·L1 NY1 X1",
    },
    "norwegian": {
        0: "?2",
        1: "A7 D5 E9 I5 L5 N6 R6 S6 T6",
        2: "F4 G4 K4 M3 O4",
        3: "H3",
        4: "B3 J2 P2 U3 V3 Å2",
        5: "Ø2",
        6: "Y1 Æ1",
        8: "W1",
        10: "C1",
    },
    "slovene": {
        0: "?2",
        1: "A10 E11 I9 J4 L4 N7 O8 R6 S6 T4",
        2: "D4 V4",
        3: "K3 M2 P2 U2",
        4: "B2 G2 Z2",
        5: "Č1 H1",
        6: "Š1",
        8: "C1",
        10: "F1 Ž1",
    },
    "dutch": {
        0: "?2",
        1: "A6 E18 I4 N10 O6",
        2: "D5 R5 S5 T5",
        3: "B2 G3 K3 L3 M3 P2",
        4: "F2 H2 J2 U3 V2 Z2",
        5: "C2 W2",
        8: "X1 Y1",
        10: "Q1",
    },
}


def _tile_set(name: str) -> TileSet:
    tiles = (
        Tile(name, letters, value, int(count))
        for value, listing in _BAGS[name].items()
        for letters, count in re.findall(r"([^\d ]+)(\d+)", listing)
    )
    return make_tile_set(name, tiles)


TILE_SETS = {name: _tile_set(name) for name in _BAGS}
ENGLISH, FRENCH = TILE_SETS["english"], TILE_SETS["french"]
