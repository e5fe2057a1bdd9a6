"""Reads a board scorer's tables off its answers: the letters' values, then the premiums.

A probe is a short play that starts or ends on one square. It has no blank, cross-word or bonus, so
few other faults touch it. Its two controls leave that square out, and differ in one letter. They
show what any other fault adds or multiplies there, and the probe then votes for a kind of square.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from random import Random
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints
from pipeline.games.scrabble.rules import Variant
from pipeline.games.scrabble.settings import ScrabbleSettings
from pipeline.verify.comparison import NO_WHOLE_NUMBER, are_numbers
from pipeline.verify.fault_model import LACKING, SEVERAL, Theory
from pipeline.verify.spec import Ask, Case, frame_of_cases
from pipeline.verify.suites.board.known_faults import KIND_MISTAKES, kinds_on, wrong_squares
from pipeline.verify.suites.board.model import BoardModel
from pipeline.verify.suites.board.random_games import ACROSS, DOWN, Game, Square, moved
from pipeline.verify.suites.letter_values import measured_letters

# From the square, the steps along which the rest of a probe may lie.
_SIDES = (ACROSS, DOWN, moved((0, 0), ACROSS, -1), moved((0, 0), DOWN, -1))
_ROUNDS = 4
_SERIES_OF_A_KIND = 3


class _Probe(NamedTuple):
    square: int
    side: int
    expected: str
    case: Case
    control: Case
    other_control: Case


def measure_board(settings: ScrabbleSettings, ask: Ask, random: Random, known: Theory) -> Theory:
    """The program's wrong letters and squares, given any `known` mistakes."""
    letters = Theory()
    if cases := list(_letter_series(settings.variant, random)):
        model = BoardModel(frame_of_cases(cases), settings)
        letters = measured_letters(model, ask(cases))
    known = replace(known, wrong_values={**known.wrong_values, **letters.wrong_values})
    kinds, layout = _measured_map(known, settings, ask, random), settings.variant.layout
    steps = set(map(str, kinds.index))
    if len(kinds) > layout.height * layout.width / 2:
        steps |= {mistake.step for mistake in KIND_MISTAKES}
    wrong = kinds[kinds != kinds.index.map(layout.place_of).map(layout.kind_of)]
    mistakes = tuple(wrong_squares(layout, [square], kind) for square, kind in wrong.items())
    return replace(letters, mistakes=mistakes, measured=letters.measured | steps)


def _laid_out(
    variant: Variant, square: Square, side: int, letters: list[str]
) -> tuple[Game, dict[Square, str], Square]:
    """Spell a word outwards from a square. Its last tile is old, unless it is the first play."""
    game, step = Game(variant), (abs(_SIDES[side][0]), abs(_SIDES[side][1]))
    new = {moved(square, _SIDES[side], place): letter for place, letter in enumerate(letters)}
    if not variant.layout.holds(new):
        return game, {}, step
    old = {} if variant.layout.start in list(new)[:-1] else dict([new.popitem()])
    new = game.lead_up_to(old, new, step)
    # An old tile beside the word would make a cross-word, and one beyond the square would join it.
    near = [moved(own, step[::-1], way) for own in new for way in (1, -1)]
    near.append(moved(square, _SIDES[side], -1))
    return game, new if game.board.keys().isdisjoint(near) else {}, step


def _letter_series(variant: Variant, random: Random) -> Iterator[Case]:
    """Every letter on some squares of each kind, between tiles of which the bag has plenty."""
    layout, bag = variant.layout, Game(variant).bag
    plentiful = sorted(variant.tile_set.letters, key=bag.__getitem__)[-6:]
    places = list(product(product(range(layout.height), range(layout.width)), range(len(_SIDES))))
    random.shuffle(places)
    made = dict.fromkeys(kinds_on(layout), 0)
    for square, side in places:
        if made[kind := layout.kind_of(square)] < _SERIES_OF_A_KIND:
            letters = random.choices(plentiful, k=random.randint(3, 5))
            game, new, step = _laid_out(variant, square, side, letters)
            made[kind] += bool(new)
            for letter in variant.tile_set.letters if new else "":
                yield game.case(new | {square: letter}, step)


def _probes(
    variant: Variant, square: Square, round_: int, values: dict[str, int], random: Random
) -> Iterator[_Probe]:
    """One from each side that has room. Their lengths take turns, lest a fault of one mislead."""
    layout, by_value = variant.layout, sorted(values, key=values.__getitem__)
    low, high = by_value[: len(values) // 2 + 1], by_value[len(values) // 2 - 1 :]
    for side in range(len(_SIDES)):
        letter, other = random.choices(high, k=2)
        rest = random.sample(low, min(2 + (sum(square) + side + round_) % 2, len(low)))
        game, new, step = _laid_out(variant, square, side, [letter, *rest])
        if len(new) < 2:
            continue
        varied = min(sorted(new.keys() - {square}), key=lambda own: layout.kind_of(own) != "plain")
        control = {own: tile for own, tile in new.items() if own != square}
        if square == layout.start:
            # No first play can leave it out.
            control = new | {square: rest[0]}
        cases = (
            game.case(own, step) for own in (new, control, control | game.drawn({varied: other}))
        )
        yield _Probe(layout.number_of(square), side, layout.kind_of(square), *cases)


def _kinds_shown(
    probes: pd.DataFrame, tables: Theory, settings: ScrabbleSettings, ask: Ask
) -> pd.Series:
    """The one kind of square that would give each probe's answer, or NaN."""
    layout = settings.variant.layout
    cases = probes[["case", "control", "other_control"]].to_numpy().T
    model = BoardModel(frame_of_cases(list(cases.flat)), settings)
    answers = np.full(cases.shape, NO_WHOLE_NUMBER)
    answers[0] = ask(list(cases[0]))
    squares, kinds = np.tile(probes["square"], 3), kinds_on(layout)
    by_kind = {kind: model.predict_on(kind, squares, tables).reshape(3, -1) for kind in kinds}
    exact = pd.DataFrame({kind: own[0] == answers[0] for kind, own in by_kind.items()})
    is_right = exact.to_numpy()[probes.index, probes["expected"].map(kinds.index)]
    is_off = are_numbers(answers[0]) & ~is_right
    answers[1:, is_off] = ask(list(cases[1:, is_off].flat)).reshape(2, -1)

    def rises(scores: Ints) -> Ints:
        """How far the probe, and the other control, are above the first control."""
        return scores[[0, 2]] - scores[1]

    # A word premium at the start is in the controls too, where it looks like any other fault.
    is_start = probes["square"] == layout.start_square
    in_line = pd.DataFrame(index=probes.index)
    for kind, predicted in by_kind.items():
        theirs, ours = rises(answers), rises(predicted)
        is_scaled = ~is_start & (theirs[1] * ours[1] > 0)
        is_on_line = theirs[0] * ours[1] == theirs[1] * ours[0]
        is_on_line = (is_scaled & is_on_line) | (theirs == ours).all(axis=0)
        in_line[kind] = is_on_line & are_numbers(answers).all(axis=0)
    is_read_in_line = ~is_right & (in_line.any(axis=1) | is_start)
    fitting = in_line.where(is_read_in_line, exact, axis=0).astype(bool)
    # Many wrong answers that are alike, as under a cap, show nothing of their squares.
    alike = pd.Series(answers[0])[is_off].value_counts()
    is_flat = np.isin(answers[0], alike.index[alike > max(20, is_off.sum() / 4)])
    return fitting.idxmax(axis=1).where((fitting.sum(axis=1) == 1) & ~is_flat)


def _map_of(votes: pd.DataFrame) -> pd.Series:
    """The kind of each square on which the votes agree.

    A fault in how premiums are applied misleads from some side, and does so at sound squares too.
    Such a vote counts neither for a wrong square nor against one.
    """
    is_right = votes["kind"] == votes["expected"]
    by_square = is_right.groupby(votes["square"])
    is_sound = (by_square.transform("mean") >= 1 / 3) & (by_square.transform("sum") > 1)
    strays = votes[is_sound & ~is_right].groupby(["side", "expected", "kind"])["square"].nunique()
    misleading = strays.index[strays > 1]
    sound = votes[is_sound].groupby("square")["expected"].first()

    votes = votes[~is_sound]
    commonest = votes[~is_right[votes.index]].value_counts(["square", "kind"]).reset_index()
    commonest = commonest.drop_duplicates("square").set_index("square")["kind"]
    votes = votes.assign(claim=votes["square"].map(commonest))
    agrees = votes["kind"] == votes["claim"]
    supposed = votes["expected"].where(agrees, votes["claim"])
    counts = ~pd.MultiIndex.from_arrays([votes["side"], supposed, votes["kind"]]).isin(misleading)
    in_favour = (counts & agrees).groupby(votes["square"]).sum()
    against = (counts & ~agrees).groupby(votes["square"]).sum()
    # Nor is a kind proven if it is what another vote's kind looks like at sound squares.
    may_be_stray = pd.MultiIndex.from_frame(votes[["kind", "claim"]]).isin(misleading.droplevel(0))
    is_open = (may_be_stray & (votes["kind"] != votes["expected"])).groupby(votes["square"]).any()
    is_proven = (in_favour >= SEVERAL) & (in_favour > against) & ~is_open
    # Several squares that are wrong alike, all from one side alone, may be a fault of such plays.
    seen = votes.loc[agrees, ["square", "side", "kind"]].drop_duplicates()
    one_sided = seen.drop_duplicates("square", keep=False)
    is_alike = one_sided.duplicated(["side", "kind"], keep=False)
    is_proven &= ~is_proven.index.isin(one_sided.loc[is_alike, "square"])
    return pd.concat([sound, commonest[is_proven.index[is_proven]]])


def _measured_map(
    tables: Theory, settings: ScrabbleSettings, ask: Ask, random: Random
) -> pd.Series:
    """Probe every square, and again those that have not yet been clearly right."""
    variant, layout = settings.variant, settings.variant.layout
    tiles = dict(enumerate(sorted(variant.tile_set.tiles)))
    values = {
        letter: value
        for symbol, (letter, value) in tiles.items()
        if letter.isalpha() and tables.wrong_values.get(symbol) != LACKING
    }
    squares = list(product(range(layout.height), range(layout.width)))
    votes = pd.DataFrame(columns=["square", "side", "expected", "kind"])
    for round_ in range(_ROUNDS):
        probes = pd.DataFrame(
            probe for own in squares for probe in _probes(variant, own, round_, values, random)
        )
        if probes.empty:
            break
        probes["kind"] = _kinds_shown(probes, tables, settings, ask)
        votes = pd.concat([votes, probes[votes.columns].dropna()], ignore_index=True)
        right = (votes["kind"] == votes["expected"]).groupby(votes["square"]).agg(["sum", "mean"])
        settled = right.index[(right["sum"] > 1) & (right["mean"] > 1 / 2)]
        squares = [own for own in squares if layout.number_of(own) not in settled]
        if votes.empty:
            # It takes no made-up word.
            break

    return _map_of(votes)
