"""Do what each doubt says, and the standings are right and final."""

import random
from collections import Counter
from functools import partial

import pytest

from tests.support.commands import FUZZ
from tests.tournament.director import Director, Line, by_command, by_pandas
from tests.tournament.events import ACCIDENTS, true_event, true_standings

# These two need the other rows, and so are not among the ACCIDENTS.
ANOTHER_PLAYER, FORFEIT = "another player's name", "a forfeit as 50 to 0"
MISTAKES = [*ACCIDENTS, ANOTHER_PLAYER, FORFEIT]
TYPED_HEADERS = [
    "Round,Division,Player,Score,Opponent,Score",
    "Rd,Group,Name,Points,Opponent's Name,Opp Points",
    "Round #,Section,Player 1,Player 1 Score,Player 2,Player 2 Score",
    "Round No.,Div,Player A,Score (A),Player B,Score (B)",
]


def event_whose_byes_can_be_told(rng, players, rounds):
    """Nobody who comes late or leaves early has a bye, which would pass for part of that."""
    while True:
        mistakes = true_event(rng, players, rounds)
        games = Counter(
            name for mistake in mistakes if mistake[4] != "Bye" for name in (mistake[2], mistake[4])
        )
        if all(games[mistake[2]] == rounds - 1 for mistake in mistakes if mistake[4] == "Bye"):
            return mistakes


def spoil(rng, lines, mistake_name, number):
    """Make that mistake in a game of that round."""
    line = rng.choice([own for own in lines if own.cells[0] == number and own.cells[4] != "Bye"])
    row = line.cells
    if mistake_name == FORFEIT:
        line.mistake[3], line.mistake[5] = 50, 0
        typed = [list(line.mistake)]
    elif mistake_name == ANOTHER_PLAYER:
        others = [own.cells[2] for own in lines if own.cells[:2] == row[:2] and own is not line]
        typed = [[*row[:2], rng.choice(others), *row[3:]]]
    else:
        typed = ACCIDENTS[mistake_name](rng, row)
    # Of two rows, the one that is typed as its mistake says is the real one.
    real = typed.index(row) if row in typed else 0
    place = lines.index(line)
    lines[place : place + 1] = [
        Line(list(cells), line.mistake if at == real else None) for at, cells in enumerate(typed)
    ]


def director_of(cli, rng, mistakes, run, *, types_byes):
    # A bye in the first round is always typed, since it could pass for a late entry.
    typed = [
        mistake for mistake in mistakes if types_byes or mistake[4] != "Bye" or mistake[0] == 1
    ]
    lines = [Line(list(mistake), mistake) for mistake in typed]
    header = rng.choice(TYPED_HEADERS).split(",")
    return Director(lines, mistakes, partial(run, cli), header, prefers_rulings=rng.random() < 0.5)


def assert_wrong_records_are_marked(outcome, mistakes):
    for (division, name), truth in true_standings(mistakes).items():
        assert outcome.standings.get((division, name)) == truth or name in outcome.marked, name


@pytest.mark.slow
@pytest.mark.parametrize("mistake", MISTAKES)
def test_one_mistake_is_one_line_whose_advice_ends_in_final_standings(cli, mistake):
    for seed in range(2 * FUZZ):
        rng = random.Random(f"{mistake} {seed}")
        mistakes = event_whose_byes_can_be_told(rng, rng.randint(8, 13), 9)
        director = director_of(cli, rng, mistakes, by_command, types_byes=rng.random() < 0.5)
        director.settle(director.run())
        spoil(rng, director.lines, mistake, rng.randint(4, 6))
        first = director.run()
        assert first.to_check == 1, (seed, first.doubts)
        assert_wrong_records_are_marked(first, mistakes)
        # Two games' players, and two who lack the round.
        assert len(first.marked) <= 5, (seed, first.doubts)

        last = director.settle(first, most_runs=1)
        assert (last.standings, last.doubts, last.marked) == (
            true_standings(mistakes),
            [],
            set(),
        ), seed
        assert not director.accepted


@pytest.mark.slow
@pytest.mark.parametrize("run", [by_command, by_pandas], ids=["command", "pandas"])
@pytest.mark.parametrize("seed", range(6 * FUZZ))
def test_several_mistakes_and_odd_truths_are_all_settled(cli, seed, run):
    rng = random.Random(seed)
    mistakes = event_whose_byes_can_be_told(rng, rng.randint(11, 16), 12)
    # True, though hard to believe: a huge score, and a game that was called off.
    next(mistake for mistake in mistakes if mistake[0] == 2 and mistake[4] != "Bye")[3] = 1020
    types_byes = rng.random() < 0.5
    if types_byes:
        mistakes.remove(
            next(mistake for mistake in mistakes if mistake[0] == 7 and mistake[4] != "Bye")
        )
    director = director_of(cli, rng, mistakes, run, types_byes=types_byes)
    for number in (9, 6, 4):
        spoil(rng, director.lines, rng.choice(MISTAKES), number)

    first = director.run()
    if first.marked is not None:
        assert_wrong_records_are_marked(first, mistakes)
    last = director.settle(first, most_runs=4)
    assert (last.standings, last.doubts) == (true_standings(mistakes), [])
    assert not last.marked
    assert director.accepted

    rng.shuffle(director.lines)
    assert director.run().doubts == []


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6 * FUZZ))
def test_a_sound_event_with_untyped_byes_is_asked_only_what_they_are_worth(cli, seed):
    rng = random.Random(seed)
    mistakes = event_whose_byes_can_be_told(rng, rng.randint(8, 14), rng.randint(6, 10))
    director = director_of(cli, rng, mistakes, by_command, types_byes=False)
    first = director.run()
    assert [doubt["code"] for doubt in first.doubts] == ["unclear_bye"]
    assert_wrong_records_are_marked(first, mistakes)
    outcome = director.settle(first, most_runs=1)
    assert (outcome.standings, outcome.to_check, outcome.marked) == (
        true_standings(mistakes),
        0,
        set(),
    )
