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


def scrabble(word, letter_multipliers, word_multiplier, bugs=()):
    word = word.strip() if "trims" in bugs else word
    need(re.fullmatch("[A-Za-z]+", word.upper() if "upper first" in bugs else word))
    need(
        word_multiplier in (1, 2, 3) or ("any factor" in bugs and isinstance(word_multiplier, int))
    )
    pairs = [tuple(map(int, pair.split(":"))) for pair in letter_multipliers.split(";") if pair]
    need(all(factor in (2, 3) for _, factor in pairs) and len(dict(pairs)) == len(pairs))
    first = 1 if "from 1, strictly" in bugs else 0
    need(all(first <= position < len(word) + first for position, _ in pairs))
    premiums = {position - ("from 1" in bugs) - first: factor for position, factor in pairs}
    table = FRENCH if "french" in bugs else ENGLISH
    table = table | {"J": 1} if "J" in bugs else table
    table = table | {"E": 2, "Q": 8, "Z": 0} if "EQZ" in bugs else table
    table = {letter: ord(letter) - 64 for letter in table} if "alphabet order" in bugs else table
    letters = word.upper()
    need("W" not in letters or "no W" not in bugs)
    if "first copy" in bugs:
        premiums = {at: premiums.get(letters.index(letter), 1) for at, letter in enumerate(letters)}
    if "exchanged" in bugs:
        free = [at for at in range(len(word)) if at not in premiums][:1]
        premiums, word_multiplier = (
            dict.fromkeys(free, word_multiplier),
            math.prod(premiums.values()),
        )
    by_letter = {
        letters[position]: factor for position, factor in premiums.items() if position >= 0
    }
    base = total = 0
    for position, letter in enumerate(letters):
        value = 0 if "lower zero" in bugs and word[position].islower() else table[letter]
        factor = by_letter.get(letter, 1) if "every copy" in bugs else premiums.get(position, 1)
        factor = 5 - factor if "letter swapped" in bugs and factor > 1 else factor
        factor = (
            1
            if "letter ignored" in bugs
            or ("last premium lost" in bugs and position == len(word) - 1)
            else factor
        )
        base += value
        total += value + factor if "letter added" in bugs and factor > 1 else value * factor
    factor = (
        5 - word_multiplier if "word swapped" in bugs and word_multiplier > 1 else word_multiplier
    )
    if "word added" in bugs:
        total += factor if factor > 1 else 0
    elif "word ignored" not in bugs:
        total = base * factor + total - base if "word first" in bugs else total * factor
    total += 50 * (
        ("bingo" in bugs and len(word) == 7) or ("long bingo" in bugs and len(word) >= 7)
    )
    total += (
        ("plus one" in bugs)
        + ("length bonus" in bugs) * len(word)
        - 3 * ("double letters" in bugs and bool(re.search(r"(.)\1", letters)))
    )
    total += 5 * ("Q without U" in bugs and "Q" in letters and "U" not in letters) + 35 * (
        "bingo 35" in bugs and len(word) == 7
    )
    return min(total, 99) if "capped" in bugs else total


def wordz_words(word, language, bugs=()):
    need(language in ("fr", "en") and not ("ascii only" in bugs and not word.isascii()))
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))
    plain = plain.replace("œ", "oe").replace("Œ", "OE").replace("æ", "ae").replace("Æ", "AE")
    need(re.fullmatch("[A-Za-z]+", plain))
    table = (
        FRENCH
        if (language == "fr" or "all french" in bugs) and "all english" not in bugs
        else ENGLISH
    )
    table = table | {"B": 5} if "B" in bugs else table
    total = sum(
        table.get(letter, 0) for letter in (word if "accents zero" in bugs else plain).upper()
    )
    length = (
        len(word.encode())
        if "byte length" in bugs
        else len(word)
        if "raw length" in bugs
        else len(plain)
    )
    length = (
        len(set(plain.upper()))
        if "distinct length" in bugs
        else min(length, 10)
        if "short length" in bugs
        else length
    )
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
    paying = (
        ["circle"] + ["grid"] * ("circle only" not in bugs) + ["other"] * ("pays other" in bugs)
    )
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
    level = total // 100 if "linear" in bugs else min(level, 100) if "capped" in bugs else level
    return level + ("from 1" in bugs)


def catan_tokens(number, bugs=()):
    if ("booleans" in bugs and number in ("true", "false")) or ("empty" in bugs and number == ""):
        return 0
    need(isinstance(number, int) and 2 <= number <= 12 and (number != 7 or "seven" in bugs))
    return (
        3
        if number == 9 and "nine" in bugs
        else number - 1
        if "no mirror" in bugs
        else 6 - abs(7 - number)
    )


def catan_corners(numbers, bugs=()):
    tokens = [int(token) for token in numbers.split("-")]
    need(len(tokens) <= 3)
    pips = [
        catan_tokens(token, bugs) for token in (set(tokens) if "repeats once" in bugs else tokens)
    ]
    return max(pips) if "best only" in bugs else sum(pips)


def attempt(function, cells):
    wordy = function in (scrabble, wordz_words, catan_corners)
    values = [
        int(cell) if re.fullmatch(r"-?\d+", cell) and not (wordy and place < 2) else cell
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
