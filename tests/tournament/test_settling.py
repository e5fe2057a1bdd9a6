"""Do what each doubt says, and the standings are right and final."""

import random
from collections import Counter
from functools import partial

import pytest

from tests.support.commands import repeats, sampled
from tests.tournament.director import Director, Line, by_command, by_pandas
from tests.tournament.events import ACCIDENTS, true_event, true_standings

# These two need the other rows, and so are not among the ACCIDENTS.
ANOTHER_PLAYER, FORFEIT = "another player's name", "a forfeit as 50 to 0"
SLIPS = [*ACCIDENTS, ANOTHER_PLAYER, FORFEIT]
TYPED_HEADERS = [
    "Round,Division,Player,Score,Opponent,Score",
    "Rd,Group,Name,Points,Opponent's Name,Opp Points",
    "Round #,Section,Player 1,Player 1 Score,Player 2,Player 2 Score",
    "Round No.,Div,Player A,Score (A),Player B,Score (B)",
]


def event_whose_byes_can_be_told(rng, players, rounds):
    """Nobody who comes late or leaves early has a bye, which would pass for part of that."""
    while True:
        slips = true_event(rng, players, rounds)
        games = Counter(name for slip in slips if slip[4] != "Bye" for name in (slip[2], slip[4]))
        if all(games[slip[2]] == rounds - 1 for slip in slips if slip[4] == "Bye"):
            return slips


def spoil(rng, lines, slip_name, number):
    """Make that slip in a game of that round."""
    line = rng.choice([own for own in lines if own.cells[0] == number and own.cells[4] != "Bye"])
    row = line.cells
    if slip_name == FORFEIT:
        line.slip[3], line.slip[5] = 50, 0
        typed = [list(line.slip)]
    elif slip_name == ANOTHER_PLAYER:
        others = [own.cells[2] for own in lines if own.cells[:2] == row[:2] and own is not line]
        typed = [[*row[:2], rng.choice(others), *row[3:]]]
    else:
        typed = ACCIDENTS[slip_name](rng, row)
    # Of two rows, the one that is typed as its slip says is the real one.
    real = typed.index(row) if row in typed else 0
    place = lines.index(line)
    lines[place : place + 1] = [
        Line(list(cells), line.slip if at == real else None) for at, cells in enumerate(typed)
    ]


def director_of(cli, rng, slips, run, *, types_byes):
    # A bye in the first round is always typed, since it could pass for a late entry.
    typed = [slip for slip in slips if types_byes or slip[4] != "Bye" or slip[0] == 1]
    lines = [Line(list(slip), slip) for slip in typed]
    header = rng.choice(TYPED_HEADERS).split(",")
    return Director(lines, slips, partial(run, cli), header, prefers_rulings=rng.random() < 0.5)


def assert_wrong_records_are_marked(outcome, slips):
    for (division, name), truth in true_standings(slips).items():
        assert outcome.standings.get((division, name)) == truth or name in outcome.marked, name


@pytest.mark.parametrize("slip", sampled(SLIPS, 4))
def test_one_slip_is_one_line_whose_advice_ends_in_final_standings(cli, slip):
    for seed in range(repeats(2)):
        rng = random.Random(f"{slip} {seed}")
        slips = event_whose_byes_can_be_told(rng, rng.randint(8, 13), 9)
        director = director_of(cli, rng, slips, by_command, types_byes=rng.random() < 0.5)
        director.settle(director.run())
        spoil(rng, director.lines, slip, rng.randint(4, 6))
        first = director.run()
        assert first.to_check == 1, (seed, first.doubts)
        assert_wrong_records_are_marked(first, slips)
        # Two games' players, and two who lack the round.
        assert len(first.marked) <= 5, (seed, first.doubts)

        last = director.settle(first, most_runs=1)
        assert (last.standings, last.doubts, last.marked) == (true_standings(slips), [], set()), (
            seed
        )
        assert not director.accepted


@pytest.mark.parametrize("run", [by_command, by_pandas], ids=["command", "pandas"])
@pytest.mark.parametrize("seed", range(repeats(6)))
def test_several_slips_and_odd_truths_are_all_settled(cli, seed, run):
    rng = random.Random(seed)
    slips = event_whose_byes_can_be_told(rng, rng.randint(11, 16), 12)
    # True, though hard to believe: a huge score, and a game that was called off.
    next(slip for slip in slips if slip[0] == 2 and slip[4] != "Bye")[3] = 1020
    types_byes = rng.random() < 0.5
    if types_byes:
        slips.remove(next(slip for slip in slips if slip[0] == 7 and slip[4] != "Bye"))
    director = director_of(cli, rng, slips, run, types_byes=types_byes)
    for number in (9, 6, 4):
        spoil(rng, director.lines, rng.choice(SLIPS), number)

    first = director.run()
    if first.marked is not None:
        assert_wrong_records_are_marked(first, slips)
    last = director.settle(first, most_runs=4)
    assert (last.standings, last.doubts) == (true_standings(slips), [])
    assert not last.marked
    assert director.accepted

    rng.shuffle(director.lines)
    assert director.run().doubts == []


@pytest.mark.parametrize("seed", range(repeats(6)))
def test_a_sound_event_with_untyped_byes_is_asked_only_what_they_are_worth(cli, seed):
    rng = random.Random(seed)
    slips = event_whose_byes_can_be_told(rng, rng.randint(8, 14), rng.randint(6, 10))
    director = director_of(cli, rng, slips, by_command, types_byes=False)
    first = director.run()
    assert [doubt["code"] for doubt in first.doubts] == ["unclear_bye"]
    assert_wrong_records_are_marked(first, slips)
    outcome = director.settle(first, most_runs=1)
    assert (outcome.standings, outcome.to_check, outcome.marked) == (
        true_standings(slips),
        0,
        set(),
    )
