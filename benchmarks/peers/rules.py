"""The tables and wording that the peers share."""

ENGLISH = {1: "AEILNORSTU", 2: "DG", 3: "BCMP", 4: "FHVWY", 5: "K", 8: "JX", 10: "QZ"}
FRENCH = {1: "AEILNORSTU", 2: "DGM", 3: "BCP", 4: "FHV", 8: "JQ", 10: "KWXYZ"}
PLAIN = {
    "É": "E",
    "È": "E",
    "Ê": "E",
    "Ë": "E",
    "À": "A",
    "Â": "A",
    "Ç": "C",
    "Î": "I",
    "Ï": "I",
    "Ô": "O",
    "Û": "U",
    "Ù": "U",
    "Ü": "U",
    "Œ": "OE",
    "Æ": "AE",
}
SPEC = "(-?[0-9]+:[0-9]+(;-?[0-9]+:[0-9]+)?)?"
PIPS = {number: 6 - abs(7 - number) for number in range(2, 13) if number != 7}

# For each code: its column, and what a message says after quoting the value.
ERRORS = {
    "conflicting_session": ("session", "the session was seen with other points"),
    "duplicate_session": ("session", "the session was already seen"),
    "missing_word": ("word", "is empty; it must be one or more of the letters A-Z"),
    "invalid_character": ("word", "holds something else; it may hold only the letters A-Z"),
    "invalid_letter_multipliers": (
        "letter_multipliers",
        "cannot be read; write position:factor pairs, as in 0:2;3:3",
    ),
    "invalid_letter_factor": (
        "letter_multipliers",
        "has a factor that no square gives; it must be 2 or 3",
    ),
    "position_out_of_range": (
        "letter_multipliers",
        "has a position outside the word; its letters are numbered from 0",
    ),
    "duplicate_position": (
        "letter_multipliers",
        "gives a position twice; a square has one premium",
    ),
    "invalid_word_multiplier": (
        "word_multiplier",
        "is not allowed; it must be 1, 2 or 3, or empty for 1",
    ),
    "unknown_language": ("language", "is unknown; it must be fr or en"),
    "unknown_mode": ("mode", "is unknown; it must be circle, grid or other"),
    "unknown_kind": ("kind", "is unknown; it must be required or extra"),
    "inconsistent_counts": ("required_found", "does not fit required_total"),
    "duplicate_word": ("word", "was already found in this round; a word counts once"),
    "inconsistent_round": ("required_total", "does not fit the other rows of this round"),
    "missing_value": (None, "is empty; it must be a whole number"),
    "out_of_range": (None, "is out of range; it must be a whole number from 0 to 10^18"),
    "robber": (
        None,
        "moves the robber, who has no token; a token is one of 2, 3, 4, 5, 6, 8, 9, 10, 11, 12",
    ),
    "illegal_token": (None, "is on no token; it must be one of 2, 3, 4, 5, 6, 8, 9, 10, 11, 12"),
    "too_many_tokens": (None, "lists too many tokens; a corner touches 1 to 3"),
}


def values(table: dict[int, str]) -> dict[str, int]:
    return {letter: value for value, letters in table.items() for letter in letters}
