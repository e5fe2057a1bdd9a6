"""Made-up programs whose faults are known, and what the diagnosis says of them.

`python -m tests.verify.simulation FIRST LAST` runs those seeds, and prints the false claims and
how many of the known faults were named. `-v` also lists those that were not, and
`--stored` diagnoses as `--results` must, without asking more cases.
"""

import json
import random
import re
import sys
import zlib
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from typing import NamedTuple

from tests.verify import board_scorers, scorers, test_boards, test_diagnosis
from tests.verify.diagnosing import can_combine, diagnosed, expected_names

CATALOGUE = {"board": test_boards.NAMED, "scrabble": test_diagnosis.NAMED["scrabble"]}
OTHERS = {"board": test_boards.UNKNOWN, "scrabble": test_diagnosis.UNKNOWN["scrabble"]}
EMPTY_BOARD = "/".join(["." * 15] * 15)


def _refuse(score):
    raise RuntimeError("not now")


# What a fault from outside the catalogue makes of an answer.
SPOILS = {
    "refuses": _refuse,
    "adds 1": lambda score: score + 1,
    "takes 2": lambda score: score - 2,
    "adds 10": lambda score: score + 10,
    "doubles": lambda score: 2 * score,
    "triples": lambda score: 3 * score,
    "gives 0": lambda score: 0,
}


def _along(case):
    return case["row"] if case["direction"] == "down" else case["column"]


def _across(case):
    return case["column"] if case["direction"] == "down" else case["row"]


def _by_chance(share):
    return lambda case: zlib.crc32(repr(case).encode()) % 100 < share


_OF_ANY_WORD = {
    "even length": lambda case: len(case["word"]) % 2 == 0,
    "long": lambda case: len(case["word"]) > 8,
    "two letters": lambda case: len(case["word"]) == 2,
    "repeat": lambda case: len(set(case["word"].upper())) < len(case["word"]),
    "ends in S": lambda case: case["word"].upper().endswith("S"),
    "starts with a vowel": lambda case: case["word"][:1].upper() in "AEIOU",
    "X and Z": lambda case: {"X", "Z"} <= set(case["word"].upper()),
    "2% at random": _by_chance(2),
    "10% at random": _by_chance(10),
    "50% at random": _by_chance(50),
}
# Where such a fault strikes.
STRIKES = {
    "scrabble": _OF_ANY_WORD
    | {
        "two premiums": lambda case: ";" in case["letter_multipliers"],
        "premium first": lambda case: re.search(r"\b0:", case["letter_multipliers"]),
        "triple word": lambda case: case["word_multiplier"] == 3,
    },
    "board": _OF_ANY_WORD
    | {
        "down": lambda case: case["direction"] == "down",
        "starts at the edge": lambda case: _along(case) == 0,
        "along the edge": lambda case: _across(case) in (0, 14),
        "ends at the edge": lambda case: _along(case) + len(case["word"]) == 15,
        "lower half": lambda case: case["row"] > 7,
        "first play": lambda case: case["board"] == EMPTY_BOARD,
        "a corner is taken": lambda case: case["board"][0] + case["board"][-1] != "..",
        "crowded": lambda case: sum(map(str.isalpha, case["board"])) > 12,
    },
}


class Program(NamedTuple):
    job: str
    function: object
    # The same function with no fault.
    right: object
    faults: list
    # The names of its known faults, and the other names that are true of it.
    names: set
    also_true: set
    has_unknown_fault: bool


def _taking(job, arguments, score):
    """A function with all the job's columns, or with the fewest."""
    if job == "scrabble" and arguments == "few":
        return lambda word: score({"word": word, "letter_multipliers": "", "word_multiplier": 1})
    if job == "scrabble":
        return lambda **case: score(case)

    def on_a_board(board, row, column, direction, word):
        cells = board, row, column, direction, word
        return score(dict(zip(test_boards.COLUMNS, cells, strict=True)))

    if arguments == "few":
        return lambda row, column, direction, word: on_a_board(
            EMPTY_BOARD, row, column, direction, word
        )
    return on_a_board


def made_up_program(job, seed):
    """A function with one to four faults, of which about a third are in no catalogue."""
    rng, named = random.Random(f"{job} {seed}"), CATALOGUE[job]
    arguments = "few" if rng.random() < 0.15 else "all"
    spoilers = list(product(STRIKES[job], SPOILS))
    refusals = list(product(STRIKES[job], ["refuses"]))
    while True:
        kinds = rng.choices(
            [named, OTHERS[job], spoilers, refusals], [8, 1, 2, 1], k=rng.randint(1, 4)
        )
        faults = list(dict.fromkeys(rng.choice(list(kind)) for kind in kinds))
        known = [fault for fault in faults if fault in named]
        if can_combine(named, known):
            break
    scorer = board_scorers.board if job == "board" else scorers.scrabble

    def score(case):
        answer = scorer(**case, bugs=[fault for fault in faults if fault not in spoilers])
        for where, what in (fault for fault in faults if fault in spoilers):
            if STRIKES[job][where](case):
                answer = SPOILS[what](answer)
        return answer

    return Program(
        job,
        _taking(job, arguments, score),
        _taking(job, arguments, lambda case: scorer(**case)),
        [*faults, f"{arguments} arguments"],
        expected_names(named, known),
        _also_true(faults),
        len(known) < len(faults),
    )


def _also_true(faults):
    names = set()
    if {"from 1", "from 1, strictly"} & set(faults):
        # Such a program does accept the position after the last.
        names.add("bad_input_accepted position_out_of_range")
    if {"7 letters", "long"} & set(faults):
        # Its bonus does not depend on the number of tiles.
        names.add("bingo_ignored")
    if "no letter premium" in faults:
        # Where few squares were tried, the claim is about those.
        names.add("premium_kind")
        squares = product(range(15), repeat=2)
        names |= {
            f"square_premium {chr(ord('A') + column)}{row + 1}"
            for row, column in squares
            if board_scorers.premium_at((row, column), 15, ()) in "dt"
        }
    return names


def passes(test, function):
    """Whether a pasted line runs to its end."""
    try:
        exec(test, dict.fromkeys(("function", "on_a_board", "score"), function))
    except Exception:
        return False
    return True


def findings_of(summary):
    keys = ("adapter", "diagnoses", "patterns")
    return [row for section in summary.sections if section.key in keys for row in section.rows]


def _wrong_values(program, findings):
    """The messages that name a wrong letter, but give a value that the program does not have."""
    if program.job == "board":
        values = board_scorers.VALUES | {"X": 1}
    else:
        values = scorers.scrabble_table(program.faults)
    letters = [row for row in findings if row.get("kind") == "letter_value"]
    return {row["message"] for row in letters if row["actual"] != values[row["letter"]]}


class Verdict(NamedTuple):
    names: set
    false_claims: set
    tests: list
    # The pasted tests that pass on the faulty function, or fail on the right one.
    broken_tests: list


def judged(job, seed):
    """A made-up program, and the verdict on its diagnosis."""
    program = made_up_program(job, seed)
    summary, names = diagnosed(job, program.function, seed, can_be_asked="--stored" not in sys.argv)
    findings = findings_of(summary)
    false = names - program.names - program.also_true
    false |= {row["kind"] for row in findings if "adapter" in row["message"]}
    false |= _wrong_values(program, findings)
    tests = [row["test"] for row in findings if "test" in row]
    broken = [
        own for own in tests if passes(own, program.function) or not passes(own, program.right)
    ]
    return program, Verdict(names, false, tests, broken)


def _counts(job, seed):
    program, (names, false, tests, broken) = judged(job, seed)
    if false or broken:
        print(job, seed, program.faults, "false:", false, "broken tests:", broken, flush=True)
    counts = Counter(programs=1, false_claims=len(false), tests=len(tests), broken=len(broken))
    if "all arguments" in program.faults:
        company = "beside an unknown fault" if program.has_unknown_fault else "with known ones only"
        for fault in program.faults:
            if fault in CATALOGUE[job]:
                is_named = names >= set(CATALOGUE[job][fault].names)
                counts[f"{job}, {company}: faults"] += 1
                counts[f"{job}, {company}: named"] += is_named
                if not is_named and "-v" in sys.argv:
                    print(job, seed, "missed", repr(fault), program.faults, flush=True)
    return counts


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]), int(sys.argv[2]) + 1)
    with ProcessPoolExecutor() as pool:
        totals = sum(pool.map(_counts, *zip(*product(CATALOGUE, seeds), strict=True)), Counter())
    print(json.dumps({"false_claims": 0, "broken": 0} | dict(sorted(totals.items())), indent=2))
