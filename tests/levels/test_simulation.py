"""The shortest command, on the exports of made-up games whose true levels are known."""

import random

import pytest

from tests.levels.world import ACCIDENTS, World
from tests.support.commands import FUZZ, read_rows


def changes_of(cli, export, *more):
    outcome = cli(
        f"wordz levels {export} --stored users.csv --changes changes.csv", *more, code=None
    )
    assert outcome.code in (0, 1), outcome.err
    assert outcome.out == ""
    return {row["player"]: int(row["level"]) for row in read_rows("changes.csv")}, outcome


@pytest.mark.parametrize("seed", range(60 * FUZZ))
def test_no_change_is_wrong_whatever_happened_to_the_export(cli, seed):
    rng = random.Random(seed)
    world = World(rng)
    changes, _ = changes_of(cli, world.save(rng.sample(ACCIDENTS, rng.randint(1, 4))))
    highest = world.highest_levels()
    for player, level in changes.items():
        assert world.stored[player] < level <= highest[player], player


@pytest.mark.parametrize("seed", range(24 * FUZZ))
def test_a_sound_export_gives_every_promotion_and_when_asked_every_demotion(cli, seed):
    world = World(random.Random(seed))
    export = world.save()
    rises = {own: true for own, true in world.levels.items() if true > world.stored[own]}
    falls = {own: true for own, true in world.levels.items() if true < world.stored[own]}

    changes, outcome = changes_of(cli, export)
    assert (changes, outcome.code) == (rises, 1 if falls else 0)
    advised = outcome.err.rstrip(".\n").rpartition(" pass ")[2].split() if falls else []
    changes, outcome = changes_of(cli, export, *advised, "--fail-on-doubt")
    assert (changes, outcome.code) == (rises | falls, 0)
