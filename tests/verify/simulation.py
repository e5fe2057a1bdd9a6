"""Made-up programs whose faults are known, and what the diagnosis says of them.

`python -m tests.verify.simulation FIRST LAST` runs those seeds, and prints the false claims and
how many of the known faults were named. `-v` also lists those that were not. `--stored` diagnoses
as `--results` must, without asking more cases. `--baseline` gives each program one more fault, and
judges what is said against its baseline.
"""

import json
import random
import re
import sys
import tempfile
import zlib
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from typing import NamedTuple

from tests.verify import board_scorers, scorers, test_boards, test_diagnosis
from tests.verify.diagnosing import can_combine, diagnosed, names_of

CATALOGUE = {"board": test_boards.NAMED, "scrabble": test_diagnosis.NAMED["scrabble"]}
OTHERS = {"board": test_boards.UNKNOWN, "scrabble": test_diagnosis.UNKNOWN["scrabble"]}
EMPTY_BOARD = "/".join(["." * 15] * 15)
SQUARES = list(product(range(15), repeat=2))
KINDS = {".": "plain", "d": "DL", "t": "TL", "D": "DW", "T": "TW"}
_LETTERS_AS_WORDS, _WORDS_AS_LETTERS = {"DL": "DW", "TL": "TW"}, {"DW": "DL", "TW": "TL"}
# What each of these findings says of the kinds of square.
WHOLE_KINDS = {
    "ignores letter premiums": {"DL": "plain", "TL": "plain"},
    "exchanges letter premiums and word premiums": _LETTERS_AS_WORDS | _WORDS_AS_LETTERS,
    "treats every letter premium as a word premium": _LETTERS_AS_WORDS,
    "treats every word premium as a letter premium": _WORDS_AS_LETTERS,
}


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
    return lambda case: zlib.crc32(repr(sorted(case.items())).encode()) % 100 < share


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
    faults: list
    # "all" of the job's columns, or "few".
    arguments: str = "all"

    @property
    def function(self):
        scorer = board_scorers.board if self.job == "board" else scorers.scrabble
        spoilers = [fault for fault in self.faults if fault[0] in STRIKES[self.job]]
        bugs = [fault for fault in self.faults if fault not in spoilers]

        def score(case):
            answer = scorer(**case, bugs=bugs)
            for where, what in spoilers:
                if STRIKES[self.job][where](case):
                    answer = SPOILS[what](answer)
            return answer

        return _taking(self.job, self.arguments, score)

    @property
    def known(self):
        """Its faults that the diagnosis should name."""
        return [fault for fault in self.faults if names_for(self.job, fault)]

    @property
    def names(self):
        return set().union(*(names_for(self.job, fault) for fault in self.faults))

    @property
    def tables(self):
        """Its value for each letter, or None if it lacks one; and its premium on each square."""
        if self.job == "scrabble":
            lacking = {"W": None} if "no W" in self.faults else {}
            return scorers.scrabble_table(self.faults) | lacking
        premiums = {
            _name(square): board_scorers.premium_at(square, 15, self.faults) for square in SQUARES
        }
        if "no letter premium" in self.faults:
            premiums = {name: "." if own in "dt" else own for name, own in premiums.items()}
        letters = dict.fromkeys(board_scorers.VALUES) | board_scorers.letter_table(self.faults)
        return letters | {name: KINDS[premium] for name, premium in premiums.items()}


def _name(square):
    return f"{chr(ord('A') + square[1])}{square[0] + 1}"


def names_for(job, fault):
    """What the diagnosis should call a fault. Nothing, if it is in no catalogue."""
    if fault[0] == "letter":
        return {f"letter_value {fault[1]}"}
    if fault[0] == "square":
        return {f"square_premium {_name(fault[1])}"}
    if fault == "half board":
        wrong = Program(job, [fault]).tables.items() - Program(job, []).tables.items()
        return {f"square_premium {name}" for name, _ in wrong}
    return set(CATALOGUE[job][fault].names) if fault in CATALOGUE[job] else set()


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


def _table_fault(job, rng):
    """A letter or a square that is wrong at random, or half of the board."""
    if job == "scrabble" or rng.random() < 0.45:
        letter, right = rng.choice(sorted(scorers.ENGLISH.items()))
        return "letter", letter, rng.choice([value for value in range(14) if value != right])
    if rng.random() < 0.1:
        return "half board"
    premiums = [own for own in SQUARES if board_scorers.premium_at(own, 15, ()) != "."]
    square = rng.choice(rng.choice([SQUARES, premiums]))
    right = board_scorers.premium_at(square, 15, ())
    return "square", square, rng.choice([own for own in KINDS if own != right])


def _any_fault(job, rng):
    """One of which about a quarter are in no catalogue."""
    spoilers, refusals = (list(product(STRIKES[job], own)) for own in (SPOILS, ["refuses"]))
    kinds = [list(CATALOGUE[job]), [_table_fault(job, rng)], OTHERS[job], spoilers, refusals]
    return rng.choice(rng.choices(kinds, [8, 3, 1, 2, 1])[0])


def _can_combine(job, faults):
    """Whether no fault replaces another, nor changes an entry of the tables that another does."""
    right = Program(job, []).tables.items()
    wrong = [name for fault in faults for name, _ in Program(job, [fault]).tables.items() - right]
    has_square = any(fault[0] == "square" or fault == "half board" for fault in faults)
    if has_square and {"no letter premium", "exchanged"} & set(faults):
        return False
    named = [fault for fault in faults if fault in CATALOGUE[job]]
    is_distinct = len(set(wrong)) == len(wrong) and len(set(faults)) == len(faults)
    return is_distinct and can_combine(CATALOGUE[job], named)


def made_up_program(job, seed):
    """A function with one to six faults. The first is in its tables."""
    rng = random.Random(f"{job} {seed}")
    arguments, count = "few" if rng.random() < 0.1 else "all", rng.randint(1, 6)
    while True:
        faults = [_table_fault(job, rng), *(_any_fault(job, rng) for _ in range(count - 1))]
        if _can_combine(job, faults):
            return Program(job, faults, arguments)


def _also_true(faults):
    names = set()
    if {"from 1", "from 1, strictly"} & set(faults):
        # Such a program does accept the position after the last.
        names.add("bad_input_accepted position_out_of_range")
    if {"7 letters", "long"} & set(faults):
        # Its bonus does not depend on the number of tiles.
        names.add("bingo_ignored")
    # Claims about the map are judged by the map itself.
    names |= {"premium_kind", *(f"square_premium {_name(square)}" for square in SQUARES)}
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


def _claimed_tables(job, findings):
    """The letters and squares that are said to be wrong, each with what the program has."""
    right, claimed = Program(job, []).tables, {}
    for row in findings:
        kinds = WHOLE_KINDS.get(row["message"].removeprefix("Your program "), {})
        if row.get("kind") == "premium_kind":
            kinds = {row["expected"]: row["actual"]}
        claimed |= {name: kinds[own] for name, own in right.items() if own in kinds}
    for row in findings:
        claimed |= dict.fromkeys(row.get("squares", row.get("letter", ())), row.get("actual"))
    return claimed


class Verdict(NamedTuple):
    names: set
    false_claims: set
    # The wrong letters and squares that were not named.
    missed_entries: set
    # The pasted tests that pass on the faulty function, or fail on the right one.
    broken_tests: list


def judged(program, seed, **options):
    """The summary of a program's diagnosis, and the verdict on it."""
    job, function, right = program.job, program.function, program._replace(faults=[])
    summary, names = diagnosed(job, function, seed, **options)
    findings = findings_of(summary)
    claimed = _claimed_tables(job, findings).items()
    missed = program.tables.items() - right.tables.items() - claimed
    false = names - program.names - _also_true(program.faults) | claimed - program.tables.items()
    false |= {row["kind"] for row in findings if "adapter" in row["message"]}
    if any(row.get("complete") for row in findings):
        false |= {f"a complete list without {name}" for name, _ in missed if len(name) > 1}
    tests = [row["test"] for row in findings]
    broken = [own for own in tests if passes(own, function) or not passes(own, right.function)]
    return summary, Verdict(names, false, missed, broken)


def _answer(function, example):
    """What a function gives for the example of a finding."""
    whole = {"row", "column", "word_multiplier"}
    columns = {*test_boards.COLUMNS, "letter_multipliers", "word_multiplier"} & example.keys()
    case = {name: example[name] for name in sorted(columns)}
    case |= {
        name: int(case[name]) for name in whole & columns if re.fullmatch(r"-?\d+", case[name])
    }
    try:
        return function(**case)
    except Exception:
        return "refused"


def regressed(job, seed):
    """Give a program with up to five faults one more, and diagnose it against its baseline.

    Returns its faults, whether the first finding is about the last, and what is said falsely.
    """
    rng = random.Random(f"{job} {seed} again")
    count = rng.randint(0, 5)
    with tempfile.TemporaryDirectory() as folder:
        while True:
            faults = [_any_fault(job, rng) for _ in range(count + 1)]
            if not _can_combine(job, faults):
                continue
            old, new = Program(job, faults[:-1]), Program(job, faults)
            path = f"{folder}/known.json"
            diagnosed(job, old.function, seed, can_be_asked=False, save_baseline=path)
            summary, verdict = judged(new, seed, baseline=path)
            # Old faults may hide the new one altogether.
            if summary.needs_action:
                break
    shown = [row for own in summary.shown_sections for row in own.rows if "test" in row]
    wanted = names_for(job, faults[-1])
    first = names_of(shown[:1]) if shown and "kind" in shown[0] else set()
    is_about_it = bool(shown) and (first <= wanted if first else not wanted)
    if first == {"other_tile_set"}:
        is_about_it = faults[-1] == "french"
    false = set(verdict.false_claims) | set(verdict.broken_tests)
    for row in shown:
        before, now = (_answer(own.function, row["example"]) for own in (old, new))
        if not row["new"] or before == now or row["example"]["before"] != before:
            false.add(f"no move in {row['test']}")
    false |= {f"new: {name}" for name in names_of(shown) & old.names - wanted}
    return faults, is_about_it, false, [row["message"] for row in shown[:2]]


def _regression_counts(job, seed):
    faults, is_about_it, false, said = regressed(job, seed)
    if false or (not is_about_it and "-v" in sys.argv):
        print(job, seed, faults, "false:", false, said, flush=True)
    return Counter({f"{job}: programs": 1, f"{job}: first": is_about_it, "false": len(false)})


def _counts(job, seed):
    program = made_up_program(job, seed)
    names, false, missed, broken = judged(program, seed, can_be_asked="--stored" not in sys.argv)[1]
    if false or broken:
        print(job, seed, program, "false:", false, "broken tests:", broken, flush=True)
    counts = Counter(programs=1, false=len(false) + len(broken))
    if program.arguments == "all":
        counts[f"{job}: programs"] += 1
        counts[f"{job}: programs with every letter and square named"] += not missed
        company = "known ones" if program.known == program.faults else "an unknown fault"
        for fault in program.known:
            is_named = names >= names_for(job, fault)
            counts[f"{job}, beside {company}: faults"] += 1
            counts[f"{job}, beside {company}: named"] += is_named
            if not is_named and "-v" in sys.argv:
                print(job, seed, "missed", repr(fault), program.faults, flush=True)
    return counts


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]), int(sys.argv[2]) + 1)
    counts = _regression_counts if "--baseline" in sys.argv else _counts
    with ProcessPoolExecutor() as pool:
        totals = sum(pool.map(counts, *zip(*product(CATALOGUE, seeds), strict=True)), Counter())
    print(json.dumps({"false": 0} | dict(sorted(totals.items())), indent=2))
