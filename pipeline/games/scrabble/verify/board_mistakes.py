"""The known ways in which a board scorer goes wrong. `board_faults.py` scores cases under them."""

from pipeline.verify.fault_model import Mistake, mistakes_of

# Each kind of square, and its letter and word factors.
SQUARES = {
    "plain": (1, 1),
    "DL": (2, 1),
    "TL": (3, 1),
    "QL": (4, 1),
    "DW": (1, 2),
    "TW": (1, 3),
    "QW": (1, 4),
}
_PREMIUMS = {"both": "premiums", "letter": "letter premiums", "word": "word premiums"}

_REUSES = {way: f"counts {what} under old tiles again" for way, what in _PREMIUMS.items()} | {
    "main": "counts premiums under the main word's old tiles again",
    "cross": "counts premiums under the old tiles of cross-words again",
}
# Some programs double the first play by a rule of its own, and have no premium on its square.
BUT_START = ", but not at the start"
# A single tile may form two words. A program that is not told which is the main one often takes
# the one that runs across.
ACROSS_FIRST = ", across first"

_LETTER_KINDS, _WORD_KINDS = ("DL", "TL", "QL"), ("DW", "TW", "QW")
_AS_LETTER, _AS_WORD = (
    dict(zip(*kinds, strict=True))
    for kinds in ((_WORD_KINDS, _LETTER_KINDS), (_LETTER_KINDS, _WORD_KINDS))
)
# What a program may make of whole kinds of square.
CHANGED_KINDS = {
    "treats every word premium as a letter premium": _AS_LETTER,
    "treats every letter premium as a word premium": _AS_WORD,
    "exchanges letter premiums and word premiums": _AS_LETTER | _AS_WORD,
    "ignores word premiums": dict.fromkeys(_WORD_KINDS, "plain"),
    "exchanges double and triple letter squares": {"DL": "TL", "TL": "DL"},
    "exchanges double and triple word squares": {"DW": "TW", "TW": "DW"},
}
_KINDS_OF_CHANGE = (
    *["premiums_exchanged"] * 3,
    "word_premium_ignored",
    "letter_premium_swapped",
    "word_premium_swapped",
)


def _either_main_word(ways: dict[str, str]) -> dict[str, str]:
    return ways | {way + ACROSS_FIRST: what for way, what in ways.items()}


MISTAKES = (
    *(
        Mistake("kinds", what, kind, f"Your program {what}")
        for what, kind in zip(CHANGED_KINDS, _KINDS_OF_CHANGE, strict=True)
    ),
    *mistakes_of(
        "letter",
        "premium_on_every_copy",
        {"copies": "gives a letter premium to every copy of that letter in the word"},
    ),
    *mistakes_of("letter", "letter_premium_ignored", {"ignored": "ignores letter premiums"}),
    *mistakes_of(
        "cross",
        "cross_words_ignored",
        # The second also counts a main word of one letter.
        _either_main_word(
            dict.fromkeys(("ignored", "main"), "scores only the main word, and no cross-words")
        ),
    ),
    *mistakes_of(
        "cross",
        "cross_word_premium_ignored",
        {way: f"ignores {what} in cross-words" for way, what in _PREMIUMS.items()},
    ),
    *mistakes_of(
        "reuse",
        "premium_reused",
        _REUSES
        | {
            f"{way}{BUT_START}": f"{_REUSES[way]}, except on the start square"
            for way in ("both", "word", "main")
        },
    ),
    *mistakes_of(
        "single",
        "single_tile_twice",
        {
            "alone": "counts a single tile again, as a main word of one letter",
            "either": "counts a single tile again, as a word of one letter",
            "word": "counts a single tile's word twice",
        },
    ),
    *mistakes_of(
        "new blank",
        "blank_scored",
        {"scored": "scores a new blank as its letter; a blank is worth 0"},
    ),
    *mistakes_of(
        "old blank",
        "blank_scored",
        {"scored": "scores a blank that is already on the board as its letter"},
    ),
    *mistakes_of("bingo", "bingo_ignored", {"ignored": "gives no bonus for playing seven tiles"}),
    *mistakes_of(
        "bingo",
        "bingo_by_length",
        _either_main_word(
            {
                "7": "gives the bonus for a word of seven letters, not for seven tiles",
                "7+": "gives the bonus for a word of seven letters or more, not for seven tiles",
            }
        ),
    ),
    *mistakes_of(
        "bingo order",
        "bingo_multiplied",
        {"first": "multiplies the bonus for seven tiles by the word premium"},
    ),
    *mistakes_of(
        "stack",
        "word_premiums_added",
        dict.fromkeys(("factors", "extras"), "adds two word premiums instead of multiplying them"),
    ),
    *mistakes_of(
        "stack",
        "word_premium_early",
        {"early": "applies a word premium to the letters so far, not to the whole word"},
    ),
    *mistakes_of(
        "down",
        "down_reads_across",
        {
            "all": "reads the premiums of a down play across the board",
            "main": "reads the premiums of a down play's main word across the board",
            "mirrored": "swaps row and column when it reads the premiums of a down play",
        },
    ),
)


def changed_kind(kind: str, actual: str) -> Mistake:
    """The mistake of every square of one kind."""
    message = f"Every {kind} square is {actual} in your program"
    particulars = (("expected", kind), ("actual", actual))
    return Mistake(kind, actual, "premium_kind", message, particulars=particulars)


def changed_kinds(mistake: Mistake) -> dict[str, str]:
    """What the mistake makes of each whole kind of square that it changes."""
    if mistake.step == "kinds":
        return CHANGED_KINDS[mistake.way]
    if mistake.step in SQUARES:
        return {mistake.step: mistake.way}
    if mistake.kind == "letter_premium_ignored":
        return dict.fromkeys(_LETTER_KINDS, "plain")
    return {}
