"""Scoring programs written as their authors might, with faults that can be switched on by name.

They share no code with the diagnosis. Run as a script: JOB [CELL...], or JOB with CSV on standard
input.
"""

import csv
import ctypes
import math
import re
import sys
import unicodedata

GROUPS = {1: "AEILNORSTU", 2: "DG", 3: "BCMP", 4: "FHVWY", 5: "K", 8: "JX", 10: "QZ"}
ENGLISH = {letter: value for value, letters in GROUPS.items() for letter in letters}
FRENCH = ENGLISH | {"K": 10, "M": 2, "Q": 8, "W": 10, "X": 10, "Y": 10}


def need(condition):
    if not condition:
        raise ValueError("refused")


def int32(value):
    return ctypes.c_int32(value).value


def scrabble_table(bugs):
    table = dict(FRENCH if "french" in bugs else ENGLISH)
    if "J" in bugs:
        table["J"] = 1
    if "EQZ" in bugs:
        table |= {"E": 2, "Q": 8, "Z": 0}
    if "alphabet order" in bugs:
        table = {letter: ord(letter) - 64 for letter in table}
    return table | {bug[1]: bug[2] for bug in bugs if bug[0] == "letter"}


def letter_premiums(word, letter_multipliers, bugs):
    """The factor at each position that has one."""
    pairs = [tuple(map(int, pair.split(":"))) for pair in letter_multipliers.split(";") if pair]
    need(all(factor in (2, 3) for _, factor in pairs) and len(dict(pairs)) == len(pairs))
    first = 1 if "from 1, strictly" in bugs else 0
    need(all(first <= position < len(word) + first for position, _ in pairs))
    shift = first + 1 if "from 1" in bugs else first
    return {position - shift: factor for position, factor in pairs}


def stray_points(word, bugs):
    """What the faults add to a word's score, after its premiums."""
    letters = word.upper()
    points = 0
    if ("bingo" in bugs and len(word) == 7) or ("long bingo" in bugs and len(word) >= 7):
        points += 50
    if "bingo 35" in bugs and len(word) == 7:
        points += 35
    if "plus one" in bugs:
        points += 1
    if "length bonus" in bugs:
        points += len(word)
    if "double letters" in bugs and re.search(r"(.)\1", letters):
        points -= 3
    if "Q without U" in bugs and "Q" in letters and "U" not in letters:
        points += 5
    return points


def scrabble(word, letter_multipliers, word_multiplier, bugs=()):
    if "trims" in bugs:
        word = word.strip()
    need(re.fullmatch("[A-Za-z]+", word.upper() if "upper first" in bugs else word))
    need(
        word_multiplier in (1, 2, 3) or ("any factor" in bugs and isinstance(word_multiplier, int))
    )
    premiums = letter_premiums(word, letter_multipliers, bugs)
    table = scrabble_table(bugs)
    letters = word.upper()
    need("W" not in letters or "no W" not in bugs)
    if "first copy" in bugs:
        premiums = {at: premiums.get(letters.index(letter), 1) for at, letter in enumerate(letters)}
    if "exchanged" in bugs:
        free = [at for at in range(len(word)) if at not in premiums][:1]
        product = math.prod(premiums.values())
        premiums = dict.fromkeys(free, word_multiplier)
        word_multiplier = product
    by_letter = {
        letters[position]: factor for position, factor in premiums.items() if position >= 0
    }

    base = total = 0
    for position, letter in enumerate(letters):
        value = 0 if "lower zero" in bugs and word[position].islower() else table[letter]
        factor = by_letter.get(letter, 1) if "every copy" in bugs else premiums.get(position, 1)
        if "letter swapped" in bugs and factor > 1:
            factor = 5 - factor
        if "letter ignored" in bugs or ("last premium lost" in bugs and position == len(word) - 1):
            factor = 1
        base += value
        if "letter added" in bugs and factor > 1:
            total += value + factor
        else:
            total += value * factor

    factor = word_multiplier
    if "word swapped" in bugs and factor > 1:
        factor = 5 - factor
    if "word added" in bugs:
        total += factor if factor > 1 else 0
    elif "word ignored" not in bugs:
        total = base * factor + total - base if "word first" in bugs else total * factor
    total += stray_points(word, bugs)
    return min(total, 99) if "capped" in bugs else total


def wordz_words(word, language, bugs=()):
    need(language in ("fr", "en") and not ("ascii only" in bugs and not word.isascii()))
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))
    plain = plain.replace("œ", "oe").replace("Œ", "OE").replace("æ", "ae").replace("Æ", "AE")
    need(re.fullmatch("[A-Za-z]+", plain))
    is_french = (language == "fr" or "all french" in bugs) and "all english" not in bugs
    table = FRENCH if is_french else ENGLISH
    if "B" in bugs:
        table = table | {"B": 5}
    scored = word if "accents zero" in bugs else plain
    total = sum(table.get(letter, 0) for letter in scored.upper())
    if "byte length" in bugs:
        length = len(word.encode())
    elif "raw length" in bugs:
        length = len(word)
    else:
        length = len(plain)
    if "distinct length" in bugs:
        length = len(set(plain.upper()))
    elif "short length" in bugs:
        length = min(length, 10)
    points = total if "no length" in bugs else total * length
    return int32(points) if "int32" in bugs else points


def wordz_rounds(mode, required_total, required_found, extra_found, bugs=()):
    need(mode in ("circle", "grid", "other") or "any mode" in bugs)
    need(
        all(
            isinstance(count, int) and count >= 0
            for count in (required_total, required_found, extra_found)
        )
    )
    need(required_found <= required_total and (required_total or mode == "other"))
    paying = ["circle"]
    if "circle only" not in bugs:
        paying.append("grid")
    if "pays other" in bugs:
        paying.append("other")
    if (
        mode not in paying
        or not required_total
        or (required_found < required_total and "unfinished" not in bugs)
    ):
        return 0
    words = required_total + extra_found * (2 if "extras twice" in bugs else 1)
    product = int32(500 * required_total) if "int32" in bugs else 500 * required_total
    if "floats" in bugs:
        return int(500 / words * required_total)
    return round(product / words) if "rounded" in bugs else product // words


def wordz_levels(total_points, bugs=()):
    need(isinstance(total_points, int) and 0 <= total_points <= 10**18)
    total = int32(total_points) if "int32" in bugs else total_points
    total = max(total - 1, 0) if "exclusive" in bugs else total
    root = math.sqrt(total) if "floats" in bugs else math.isqrt(total)
    level = round(math.sqrt(total) / 10) if "rounded" in bugs else int(root / 10)
    if "linear" in bugs:
        level = total // 100
    elif "capped" in bugs:
        level = min(level, 100)
    return level + 1 if "from 1" in bugs else level


def catan_tokens(number, bugs=()):
    if ("booleans" in bugs and number in ("true", "false")) or ("empty" in bugs and number == ""):
        return 0
    need(isinstance(number, int) and 2 <= number <= 12 and (number != 7 or "seven" in bugs))
    if number == 9 and "nine" in bugs:
        return 3
    if "no mirror" in bugs:
        return number - 1
    return 6 - abs(7 - number)


def catan_corners(numbers, bugs=()):
    tokens = [int(token) for token in numbers.split("-")]
    need(len(tokens) <= 3)
    if "repeats once" in bugs:
        tokens = set(tokens)
    pips = [catan_tokens(token, bugs) for token in tokens]
    return max(pips) if "best only" in bugs else sum(pips)


def attempt(function, cells):
    """Call a scorer on a row of text. None if it refuses."""
    starts_with_text = function in (scrabble, wordz_words, catan_corners)
    values = [
        int(cell) if re.fullmatch(r"-?\d+", cell) and not (starts_with_text and place < 2) else cell
        for place, cell in enumerate(cells)
    ]
    try:
        return function(*values[: function.__code__.co_argcount - 1])
    except ValueError:
        return None


if __name__ == "__main__":
    chosen = globals()[sys.argv[1].replace("-", "_")]
    if len(sys.argv) > 2:
        answer = attempt(chosen, sys.argv[2:])
        sys.exit(3 if answer is None else print(answer))
    header, *cases = csv.reader(line.decode() for line in sys.stdin.buffer)
    assert not any(name.startswith("expected") for name in header)
    main = {
        "scrabble": "score",
        "wordz-words": "points",
        "wordz-rounds": "mastery_bonus",
        "wordz-levels": "level",
    }
    csv.writer(sys.stdout).writerows(
        [
            ["case_id", main.get(sys.argv[1], "pips")],
            *([case[0], attempt(chosen, case[1:])] for case in reversed(cases)),
        ]
    )
