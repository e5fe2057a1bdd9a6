"""The rules, one row at a time, in plain Python. It shares no code with the package.

Each function takes cells in their plain spellings, and returns the results or raises Refused.
"""

import math
import re
import unicodedata


class Refused(Exception):
    @property
    def code(self):
        return self.args[0]


def values(text):
    """From "1 AE 2 D" to {"A": 1, "E": 1, "D": 2}."""
    parts = text.split()
    return {
        letter: int(value)
        for value, letters in zip(parts[::2], parts[1::2], strict=True)
        for letter in letters
    }


ENGLISH = values("1 AEILNORSTU 2 DG 3 BCMP 4 FHVWY 5 K 8 JX 10 QZ")
FRENCH = values("1 AEILNORSTU 2 DGM 3 BCP 4 FHV 8 JQ 10 KWXYZ")
GERMAN = values("1 ADEINRSTU 2 GHLO 3 BMWZ 4 CFKP 6 ÄJÜV 8 ÖX 10 QY")
POLISH = values("1 AEINORSWZ 2 CDKLMPTY 3 BGHJŁU 5 ĄĘFÓŚŻ 6 Ć 7 Ń 9 Ź")
STACKED = [n for n in range(1, 28) if 6**5 % n == 0]


def whole(cell, low=-math.inf, high=math.inf):
    text = str(cell).strip()
    if not text:
        raise Refused("missing_value")
    if text.lower() in ("true", "false"):
        raise Refused("boolean_value")
    if re.fullmatch(r"-?\d+\.\d*[1-9]", text):
        raise Refused("not_an_integer")
    if not re.fullmatch(r"-?\d+", text):
        raise Refused("not_a_number")
    if not low <= int(text) <= high:
        raise Refused("out_of_range")
    return int(text)


def premiums(spec, length):
    if not re.fullmatch(r"(-?\d+:\d+(;-?\d+:\d+)*)?", spec):
        raise Refused("invalid_letter_multipliers")
    pairs = [tuple(map(int, pair.split(":"))) for pair in spec.split(";") if pair]
    if any(factor not in (2, 3) for _, factor in pairs):
        raise Refused("invalid_letter_factor")
    if any(not 0 <= position < length for position, _ in pairs):
        raise Refused("position_out_of_range")
    if len(dict(pairs)) < len(pairs):
        raise Refused("duplicate_position")
    return dict(pairs)


def scrabble(
    word,
    letter_multipliers="",
    word_multiplier="",
    *,
    factors=(1, 2, 3),
    blanks="",
    table=ENGLISH,
    wordless=False,
):
    if not word and not wordless:
        raise Refused("missing_word")
    if any(letter not in table and letter not in "".join(table).lower() for letter in word):
        raise Refused("invalid_character")
    squares = premiums(letter_multipliers, len(word))
    if str(word_multiplier) not in ("", *map(str, factors)):
        raise Refused("invalid_word_multiplier")
    places = [place for place in blanks.split(";") if place]
    if len(set(places)) < len(places) or not set(places) <= set(map(str, range(len(word)))):
        raise Refused("invalid_blanks")
    tiles = [
        0 if str(place) in places else table[letter] for place, letter in enumerate(word.upper())
    ]
    subtotal = sum(value * squares.get(place, 1) for place, value in enumerate(tiles))
    score = subtotal * int(word_multiplier or 1)
    return {
        "normalized_word": word.upper(),
        "base_score": sum(tiles),
        "letter_bonus": subtotal - sum(tiles),
        "subtotal": subtotal,
        "word_bonus": score - subtotal,
        "score": score,
    }


def tournament(word, letter_multipliers, word_multiplier, blanks, bingo, adjustment):
    result = scrabble(
        word,
        letter_multipliers,
        word_multiplier,
        factors=STACKED,
        blanks=blanks,
        wordless=adjustment != "",
    )
    if bingo not in ("", "true", "false"):
        raise Refused("invalid_bingo")
    bonus = 50 if bingo == "true" else 0
    return {
        **result,
        "bingo_bonus": bonus,
        "score": result["score"] + bonus + whole(adjustment or 0),
    }


def wordz_words(word, language):
    if not word:
        raise Refused("missing_word")
    plain = "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
    plain = re.sub("[æÆ]", "AE", re.sub("[œŒ]", "OE", plain))
    if not re.fullmatch("[A-Za-z]+", plain):
        raise Refused("invalid_character")
    if language not in ("fr", "en"):
        raise Refused("unknown_language")
    total = sum((FRENCH if language == "fr" else ENGLISH)[letter] for letter in plain.upper())
    return {
        "normalized_word": plain.upper(),
        "letter_sum": total,
        "length": len(plain),
        "points": total * len(plain),
    }


def wordz_rounds(mode, required_total, required_found, extra_found, word_points=0):
    if mode not in ("circle", "grid", "other"):
        raise Refused("unknown_mode")
    required, found, extra = (
        whole(count, 0) for count in (required_total, required_found, extra_found)
    )
    if found > required or (required == 0 and mode != "other"):
        raise Refused("inconsistent_counts")
    bonus = 500 * required // (required + extra) if mode != "other" and found == required else 0
    return {"mastery_bonus": bonus, "round_points": bonus + whole(word_points)}


def wordz_levels(total_points):
    total = whole(total_points, 0, 10**18)
    level = math.isqrt(total) // 10
    return {
        "level": level,
        "next_level_at": 100 * (level + 1) ** 2,
        "points_to_next": 100 * (level + 1) ** 2 - total,
    }


def catan_tokens(number):
    number = whole(number)
    if number == 7:
        raise Refused("robber")
    ways = sum(one + other == number for one in range(1, 7) for other in range(1, 7))
    if not ways:
        raise Refused("illegal_token")
    return {
        "pips": ways,
        "ways": ways,
        "fraction": f"{ways}/36",
        "probability": round(ways / 36, 6),
        "percent": round(100 * ways / 36, 2),
        "is_red": number in (6, 8),
        "complement": 14 - number,
        "rank": 6 - ways,
    }


def catan_corners(numbers):
    tokens = [whole(token) for token in str(numbers).split("-")]
    if 7 in tokens:
        raise Refused("robber")
    pips = [catan_tokens(token)["pips"] for token in tokens]
    if len(tokens) > 3:
        raise Refused("too_many_tokens")
    ways = sum(one + other in tokens for one in range(1, 7) for other in range(1, 7))
    reds = sum(token in (6, 8) for token in tokens)
    return {
        "pips": sum(pips),
        "hit_ways": ways,
        "hit_probability": round(ways / 36, 6),
        "red_tokens": reds,
    }


JOBS = {
    "scrabble": (scrabble, "score"),
    "wordz-words": (wordz_words, "points"),
    "wordz-rounds": (wordz_rounds, "mastery_bonus"),
    "wordz-levels": (wordz_levels, "level"),
    "catan-tokens": (catan_tokens, "pips"),
    "catan-corners": (catan_corners, "pips"),
}


def outcome(function, *cells, **named):
    """The results with a null error code, or only the code."""
    try:
        return {**function(*cells, **named), "error_code": None}
    except Refused as refusal:
        return {"error_code": refusal.code}
