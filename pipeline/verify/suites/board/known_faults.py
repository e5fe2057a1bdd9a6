"""The known ways in which a board scorer goes wrong. `model.py` scores cases under them."""

from itertools import chain, permutations

from pipeline.games.scrabble.equipment.layout import Layout
from pipeline.verify.fault_model import Mistake, mistakes_of
from pipeline.wording import in_words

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
_REUSES_BUT_START = {
    way + BUT_START: f"{_REUSES[way]}, except on the start square"
    for way in ("both", "word", "main")
}
_IN_CROSS_WORDS = {way: f"ignores {what} in cross-words" for way, what in _PREMIUMS.items()}
_BY_LENGTH = "gives the bonus for a word of seven letters{}, not for seven tiles"
# A single tile may form two words. A program that is not told which is the main one often takes
# the one that runs across.
ACROSS_FIRST = ", across first"


def _changed_kinds(kinds: str, actual: str, name: str, what: str) -> Mistake:
    """The mistake of whole kinds of square. Its step lists them, and its way what each becomes."""
    return Mistake(kinds, actual, name, f"Your program {what}")


_LETTERS, _WORDS, _PLAIN = "DL TL QL", "DW TW QW", "plain plain plain"
# The widest come first.
KIND_MISTAKES = (
    _changed_kinds(
        f"{_LETTERS} {_WORDS}",
        f"{_WORDS} {_LETTERS}",
        "premiums_exchanged",
        "exchanges letter premiums and word premiums",
    ),
    _changed_kinds(
        _WORDS, _LETTERS, "premiums_exchanged", "treats every word premium as a letter premium"
    ),
    _changed_kinds(
        _LETTERS, _WORDS, "premiums_exchanged", "treats every letter premium as a word premium"
    ),
    _changed_kinds(_WORDS, _PLAIN, "word_premium_ignored", "ignores word premiums"),
    _changed_kinds(_LETTERS, _PLAIN, "letter_premium_ignored", "ignores letter premiums"),
    _changed_kinds(
        "DL TL", "TL DL", "letter_premium_swapped", "exchanges double and triple letter squares"
    ),
    _changed_kinds(
        "DW TW", "TW DW", "word_premium_swapped", "exchanges double and triple word squares"
    ),
    *(
        Mistake(
            kind,
            actual,
            "premium_kind",
            f"Every {kind} square is {actual} in your program",
            particulars=(("expected", kind), ("actual", actual)),
        )
        for kind, actual in permutations(SQUARES, 2)
        if kind != "plain"
    ),
)


def _either_main_word(*ways: str) -> list[str]:
    return [*ways, *(way + ACROSS_FIRST for way in ways)]


def _each_of(step: str, kind: str, ways: dict[str, str]) -> list[Mistake]:
    """Ways to get a step wrong, each in words of its own."""
    return [own for way, what in ways.items() for own in mistakes_of(step, kind, what, way)]


MISTAKES = (
    *mistakes_of(
        "letter",
        "premium_on_every_copy",
        "gives a letter premium to every copy of that letter in the word",
        "copies",
    ),
    *mistakes_of(
        "cross",
        "cross_words_ignored",
        "scores only the main word, and no cross-words",
        # The second also counts a main word of one letter.
        *_either_main_word("ignored", "main"),
    ),
    *_each_of("cross", "cross_word_premium_ignored", _IN_CROSS_WORDS),
    *_each_of("reuse", "premium_reused", _REUSES | _REUSES_BUT_START),
    *_each_of(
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
        "scores a new blank as its letter; a blank is worth 0",
        "scored",
    ),
    *mistakes_of(
        "old blank",
        "blank_scored",
        "scores a blank that is already on the board as its letter",
        "scored",
    ),
    *mistakes_of("bingo", "bingo_ignored", "gives no bonus for playing seven tiles", "ignored"),
    *mistakes_of("bingo", "bingo_by_length", _BY_LENGTH.format(""), *_either_main_word("7")),
    *mistakes_of(
        "bingo", "bingo_by_length", _BY_LENGTH.format(" or more"), *_either_main_word("7+")
    ),
    *mistakes_of(
        "bingo order",
        "bingo_multiplied",
        "multiplies the bonus for seven tiles by the word premium",
        "first",
    ),
    *mistakes_of(
        "stack",
        "word_premiums_added",
        "adds two word premiums instead of multiplying them",
        "factors",
        "extras",
    ),
    *mistakes_of(
        "stack",
        "word_premium_early",
        "applies a word premium to the letters so far, not to the whole word",
        "early",
    ),
    *_each_of(
        "down",
        "down_reads_across",
        {
            "all": "reads the premiums of a down play across the board",
            "main": "reads the premiums of a down play's main word across the board",
        },
    ),
)


def kinds_on(layout: Layout) -> list[str]:
    """The kinds of square that a program for this board may have."""
    used = set(chain(*layout.premiums))
    return [kind for kind in SQUARES if kind in used or not kind.startswith("Q")]


def changes_of(mistake: Mistake) -> dict[str, str]:
    """What one of KIND_MISTAKES makes of each kind of square."""
    return dict(zip(mistake.step.split(), mistake.way.split(), strict=True))


def wrong_squares(layout: Layout, squares: list[int], actual: str) -> Mistake:
    """The mistake of some squares of one kind. Its step lists their numbers."""
    names = tuple(map(layout.square_name, squares))
    expected = layout.kind_of(layout.place_of(squares[0]))
    who = f"{in_words(names, len(names))} {'are' if len(names) > 1 else 'is'}"
    if squares == [layout.start_square]:
        who = f"{names[0]}, the start square, is"
    message = f"{who} {actual} in your program and should be {expected}"
    particulars = {"square": names[0], "squares": names, "expected": expected, "actual": actual}
    step = " ".join(map(str, squares))
    return Mistake(step, actual, "square_premium", message, particulars=tuple(particulars.items()))
