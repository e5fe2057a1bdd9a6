"""A log of words, as people keep it, run with no options: each place is true or marked."""

import random
import re
import shlex
from collections import defaultdict
from pathlib import Path

import pytest

from tests.support.commands import FUZZ, read_rows, write_csv
from tests.support.oracle import ENGLISH
from tests.tournament.events import FIRST, LAST

HEADERS = {
    "division": ["Division", "Div", "Group", "Section"],
    "round": ["Round", "Rd", "Round #", "Round No."],
    "game": ["Game", "Game #", "Table", "Board No", "game_id"],
    "player": ["Player", "Name", "Player Name", "Player's name"],
    "word": ["Word", "Word Played", "Main word"],
    "letters": ["Letter Multipliers", "Letter Multiplier", "Multipliers (letter)"],
    "factor": ["Word Multiplier", "word mult", "Premium (word)"],
    "claimed": ["Score", "Score Claimed", "Claimed Points", "Points", "score as written"],
}


def true_play(rng, base, has_bingos):
    word = "".join(rng.choices(sorted(ENGLISH), k=rng.randint(3, 8)))
    premiums = {
        place: rng.choice([2, 3]) for place in rng.sample(range(len(word)), rng.randint(0, 1))
    }
    factor = rng.choice([1, 1, 2, 3])
    score = factor * sum(ENGLISH[own] * premiums.get(place, 1) for place, own in enumerate(word))
    score += 50 * (has_bingos and len(word) > 6 and rng.random() < 0.5)
    letters = ";".join(f"{place + base}:{own}" for place, own in premiums.items())
    return {"word": word, "letters": letters, "factor": factor, "claimed": score, "score": score}


def true_log(rng, base=0, has_bingos=False):
    """Each play of an event, with its true `score`, and the `truth` of its cells."""
    divisions, restarts = rng.choice(["A", "AB"]), rng.random() < 0.7
    size = 2 * rng.randint(2, 4)
    names = [f"{first} {last}" for first, last in zip(FIRST * 2, LAST + LAST[::-1], strict=True)]
    names, plays, number = rng.sample(names, size * len(divisions)), [], 0
    for round_number in range(1, rng.randint(4, 6)):
        for place, division in enumerate(divisions):
            field = rng.sample(names[place * size : (place + 1) * size], size)
            for table, pair in enumerate(zip(field[::2], field[1::2], strict=True), 1):
                number += 1
                game = {"division": division, "round": round_number, "id": number}
                game["game"] = table if restarts else number
                for turn in range(rng.randint(8, 12)):
                    plays.append(
                        game | true_play(rng, base, has_bingos) | {"player": pair[turn % 2]}
                    )
    return [play | {"truth": dict(play)} for play in plays]


def true_records(plays):
    """Each player's wins, losses and spread."""
    totals = defaultdict(lambda: defaultdict(int))
    for play in plays:
        totals[play["id"]][play["player"]] += play["score"]
    records = defaultdict(lambda: [0, 0, 0])
    for game in totals.values():
        for name, total in game.items():
            spread = 2 * total - sum(game.values())
            wins, losses, so_far = records[name]
            records[name] = [wins + (spread > 0), losses + (spread < 0), so_far + spread]
    return dict(records)


def _one_cell(name, new):
    def spoil(rng, plays, game):
        play = rng.choice(game[1:-1])
        play[name] = new(play)

    return spoil


def _renamed(rng, plays, game):
    name = game[0]["player"]
    for play in game:
        play["player"] = play["player"].replace(name, name[:-1])


def _typed_twice(rng, plays, game):
    play = rng.choice(game[1:-1])
    plays.insert(plays.index(play), play | {"truth": None})


def _left_out(rng, plays, game):
    plays[:] = [play for play in plays if play not in game]


def _under_the_game_before(rng, plays, game):
    before = plays[plays.index(game[0]) - 1]
    is_same_round = all(before[name] == game[0][name] for name in ("round", "division"))
    game[0]["game"] = before["game"] if is_same_round else 99


ACCIDENTS = {
    "a score is miscounted": _one_cell("claimed", lambda play: play["claimed"] + 137),
    "a word is mistyped": _one_cell("word", lambda play: play["word"] + "4"),
    "a name is mistyped once": _one_cell("player", lambda play: play["player"].lower()),
    "a nickname, once": _one_cell("player", lambda play: "Sparky"),
    "a name is left out": _one_cell("player", lambda play: ""),
    "a formula fails": _one_cell("player", lambda play: "#N/A"),
    "a game's number is mistyped": _one_cell("game", lambda play: 99),
    "a round is mistyped": _one_cell("round", lambda play: 33),
    "a round is left empty": _one_cell("round", lambda play: ""),
    "a name is mistyped for a game": _renamed,
    "a play is typed twice": _typed_twice,
    "a game is left out": _left_out,
    "a game's number is copied down": _under_the_game_before,
}


class Scorer:
    """Keeps the log, and does what each doubt says. Only the rows that it points to are checked."""

    def __init__(self, cli, rng, plays):
        self.cli, self.plays, self.all_plays = cli, plays, list(plays)
        self.headers = {name: rng.choice(choices) for name, choices in HEADERS.items()}
        if len({play["division"] for play in plays}) == 1:
            del self.headers["division"]
        self.options, self.accepted = [], []

    def run(self):
        """Gives the records, the players who are marked, and the doubts."""
        rows = [[play[name] for name in self.headers] for play in self.plays]
        write_csv("log.csv", [self.headers.values(), *rows])
        report = self.cli.report("scrabble log.csv", *self.options)
        self.cli("scrabble log.csv --page p.md --doubts d.csv", *self.options)
        marked = set(re.findall(r"\[([^]]+)\]\(#p\d+\) †", Path("p.md").read_text("utf-8")))
        sums = ("wins", "losses", "spread")
        records = {row["player"]: [row[name] for name in sums] for row in report["standings"]}
        assert report["doubt_count"] == len(read_rows("d.csv"))
        return records, marked, read_rows("d.csv")

    def follow(self, doubts):
        as_read = list(self.plays)
        for doubt in doubts:
            if option := re.search(r"pass (--.*?)\. ", doubt["message"]):
                self.options += shlex.split(option[1])
            elif doubt["code"] == "missing_game":
                lost = [own for own in self.all_plays if own not in self.plays]
                self.plays += [own for own in lost if own["player"] in doubt["message"]]
            elif doubt["code"] == "reversed_result":
                self.accepted.append([doubt["id"]])
                write_csv("accepted.csv", [["id"], *self.accepted])
                self.options += ["--accept", "accepted.csv"]
            else:
                self._check_game(as_read[int(doubt["line"]) - 2])

    def _check_game(self, first):
        place = [first[name] for name in ("division", "round", "game")]
        for play in list(self.plays):
            if [play[name] for name in ("division", "round", "game")] != place:
                continue
            if play["truth"] is None:
                self.plays.remove(play)
            else:
                play |= play["truth"] | {"claimed": play["claimed"]}


def spoil(rng, plays, accident, round_number):
    number = rng.choice([play["id"] for play in plays if play["round"] == round_number])
    ACCIDENTS[accident](rng, plays, [play for play in plays if play["id"] == number])


def assert_true_or_marked_and_then_settled(scorer, truth, most_runs):
    for _ in range(most_runs + 1):
        records, marked, doubts = scorer.run()
        assert {name for name in truth if records.get(name) != truth[name]} <= marked, doubts
        scorer.follow(doubts)
        if not doubts:
            break
    assert (records, marked, doubts) == (truth, set(), [])


@pytest.mark.parametrize("seed", range(12 * FUZZ))
def test_a_sound_log_is_right_and_final(cli, seed):
    rng = random.Random(seed)
    plays = true_log(rng)
    assert Scorer(cli, rng, plays).run() == (true_records(plays), set(), [])


@pytest.mark.slow
@pytest.mark.parametrize("accident", ACCIDENTS)
def test_one_accident_is_at_most_one_doubt(cli, accident):
    for seed in range(2 * FUZZ):
        rng = random.Random(f"{accident} {seed}")
        plays = true_log(rng)
        truth, scorer = true_records(plays), Scorer(cli, rng, plays)
        spoil(rng, plays, accident, rng.randint(1, plays[-1]["round"]))
        assert len(scorer.run()[2]) <= 1
        assert_true_or_marked_and_then_settled(scorer, truth, most_runs=1)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12 * FUZZ))
def test_other_settings_and_several_accidents_are_all_settled(cli, seed):
    rng = random.Random(seed)
    plays = true_log(rng, base=rng.choice([0, 1]), has_bingos=rng.random() < 0.5)
    truth, scorer = true_records(plays), Scorer(cli, rng, plays)
    for round_number in (3, 1):
        spoil(rng, plays, rng.choice(list(ACCIDENTS)), round_number)
    assert_true_or_marked_and_then_settled(scorer, truth, most_runs=4)
