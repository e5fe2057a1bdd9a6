"""Made-up tables under the headers that people might give them.

Each table has a column for each of its job's inputs, whose true meaning is known, and may have
further columns whose headers look like those of the inputs.
"""

from typing import NamedTuple


class Table(NamedTuple):
    command: str
    # The cells of each column, under its proper name.
    cells: dict[str, list]
    # The column of results that shows whether they were read rightly, worked out from the rules.
    result: str
    expected: list[str]
    # What people call the columns. Names that belong together are in one tuple.
    headers: dict[tuple[str, ...], list[str]]
    # Headers of further columns, which hold something else.
    others: str
    # The columns that the job can do without.
    optional: tuple[str, ...] = ()


def _pairs(*forms):
    """Headers for the two sides of a game, in each of these forms."""
    sides = [
        *("1 2", "A B", "one two", "home away", "home visitor", "first second"),
        *("my their", "own opp", "left right", "x y"),
    ]
    return [
        f"{form.format(own)}|{form.format(other)}"
        for form in forms
        for own, other in map(str.split, sides)
    ]


_PLAYERS = "player, name, who, person, member, gamer, account, uid, player_key, user, joueur"
_WORDS = "word, entry, text, played, answer, guess, main word, word_text, words, mot, الكلمة"
_MODES = "mode, game_type, type, variant, play_mode, modus, game_mode"
_TOTALS = "required_total, required, req_total, total_required, required_count, needed, target"

TABLES = {
    "scrabble": Table(
        "scrabble",
        {"word": ["QUIZ", "cat"], "letter_multipliers": ["0:2;3:3", ""], "word_multiplier": [3, 2]},
        "score",
        ["156", "10"],
        {
            ("word",): _WORDS.split(", "),
            ("letter_multipliers", "word_multiplier"): [
                *("letter_multipliers|word_multiplier", "letter multiplier|word multipliers"),
                *("l_mult|w_mult", "ltr_mult|wrd_mult", "letter_multi|word_multi", "LM|WM"),
                *("tile bonus|bonus", "premiums|multiplier", "multipliers|multiplier"),
                *(
                    "multiplier2|multiplier1",
                    "word_letter_bonus|whole_word_bonus",
                    "letter factors|factor",
                    "مضاعف الحرف|مضاعف الكلمة",
                ),
                *("مضاعفات الأحرف|المضاعف", "square_multipliers|total_multiplier"),
            ],
        },
        "id, word_id, word_length, world, sword, bingo_bonus, rank, round, play, words_left",
        optional=("letter_multipliers", "word_multiplier"),
    ),
    "results": Table(
        "results",
        {
            "player": ["Wren", "Lynx"],
            "opponent": ["Otter", "Heron"],
            "player_score": [454, 377],
            "opponent_score": [338, 402],
        },
        "spread",
        ["116", "-25"],
        {
            ("player", "opponent"): [
                *("player|opponent", "name|rival", "who|against", "player|opp", "اللاعب|الخصم"),
                *_pairs("p{}", "player{}", "Player {}", "name_{}", "{} player"),
            ],
            ("player_score", "opponent_score"): [
                *("player_score|opponent_score", "for|versus", "score|opp_pts", "pf|pa"),
                *("player_pts|opponent_pts", "points|opp_points", "scored|conceded"),
                *_pairs("p{}score", "score{}", "player {} score", "{}_score", "pts_{}", "s{}"),
            ],
        },
        "table, played, points, opponent_id, opponent_rating, player_rank, opponent_hi_score, "
        "player_avg_score, scorer, ground, spread, layer",
    ),
    "moves": Table(
        "moves",
        {"player": ["Wren", "Otter"], "position": ["8G", "8G"], "move": ["CAT", "...S"]},
        "score",
        ["10", "6"],
        {
            ("player",): _PLAYERS.split(", "),
            ("position",): ["position", "pos", "الموقع", "coords", "Location"],
            ("move",): ["move", "word", "entry", "action", "played", "tiles", "main_word"],
        },
        "mode, moves, players, move_no, moved_at, movie, played_at, player_no, "
        "rank, position_in_game, track",
        optional=("position",),
    ),
    "words": Table(
        "wordz words",
        {"word": ["taxi", "taxi"], "language": ["fr", "en"]},
        "points",
        ["52", "44"],
        {
            ("word",): _WORDS.split(", "),
            ("language",): ["language", "locale", "dictionary", "lng", "word_language", "اللغة"],
        },
        "id, world, word_id, ui_language, language_id, length, landing",
    ),
    "rounds": Table(
        "wordz rounds",
        {
            "mode": ["circle", "grid"],
            "required_total": [5, 5],
            "required_found": [5, 4],
            "extra_found": [1, 0],
        },
        "mastery_bonus",
        ["416", "0"],
        {
            ("mode",): _MODES.split(", "),
            ("required_total",): _TOTALS.split(", "),
            ("required_found",): ["required_found", "found", "req_found", "required_done", "got"],
            ("extra_found",): ["extra_found", "extra", "extras", "bonus_found", "extra_count"],
        },
        "model, code, extra_total, required_missed, required_time, total_found, round, extra_round",
    ),
    "totals": Table(
        "wordz levels",
        {"total_points": [2500, 399]},
        "level",
        ["5", "1"],
        {
            ("total_points",): [
                *("total_points", "total_pts", "xp", "lifetime_points", "points_total", "total"),
                *("sum", "points", "career", "tot_points", "مجموع النقاط التراكمي"),
            ]
        },
        "total_coins, total_hints, total_games, last_points, total, max_total_points, total_time",
    ),
    "sessions": Table(
        "wordz levels --accumulate",
        {"player": ["Wren", "Wren"], "points": [60, 70]},
        "total_points",
        ["60", "130"],
        {
            ("player",): _PLAYERS.split(", "),
            ("points",): ["points", "pts", "xp", "gained", "earned", "score", "delta", "point"],
        },
        "season_points, coins_earned, pos, hints, play, played, players, player_ip, "
        "bonus_points, score",
    ),
    "replay": Table(
        "wordz replay --language fr",
        {
            "player": ["Wren", "Wren"],
            "round": [1, 2],
            "mode": ["circle", "grid"],
            "word": ["par", "kiwi"],
            "kind": ["required", "extra"],
            "required_total": [1, 2],
        },
        "points",
        ["15", "88"],
        {
            ("player",): _PLAYERS.split(", "),
            ("round",): ["round", "puzzle", "game", "round_nr", "Rd", "stage"],
            ("mode",): _MODES.split(", "),
            ("word",): _WORDS.split(", "),
            ("kind",): ["kind", "word_kind", "category", "class", "word_type"],
            ("required_total",): _TOTALS.split(", "),
        },
        "found, ground, rounds, words, find, model, world, required_time, round_time, kid_mode",
    ),
    "tokens": Table(
        "catan tokens",
        {"number": [6, 12]},
        "pips",
        ["5", "1"],
        {("number",): ["number", "num", "value", "roll", "dice", "token", "chit", "nr"]},
        "hex, lumber, member, hex_number, number_id, row_number, taken",
    ),
    "corners": Table(
        "catan corners",
        {"numbers": ["6-9-4", "8-10-3"]},
        "pips",
        ["12", "10"],
        {("numbers",): ["numbers", "nums", "values", "rolls", "corner", "tokens", "hexes"]},
        "id, members, hex_numbers, corner_number, lumber",
    ),
}


def _mistyped(header, rng):
    place = rng.randrange(len(header) - 1)
    before, letter, following = header[:place], header[place], header[place + 1]
    mistakes = [following, letter * 2 + following, following + letter]
    return before + rng.choice(mistakes) + header[place + 2 :]


def _key(header):
    return "".join(filter(str.isalnum, header.lower()))


def made_up_headers(table, rng):
    """Give the header of each of the table's columns, and the headers of some further ones."""
    while True:
        headers = {}
        for names, choices in table.headers.items():
            chosen = choices[0] if rng.random() < 0.3 else rng.choice(choices)
            for name, header in zip(names, chosen.split("|"), strict=True):
                # With a mistake in another name too, an optional column passes for the user's own.
                may_mistake = name not in table.optional or _key(header) == _key(name)
                is_mistyped = may_mistake and len(header) > 3 and rng.random() < 0.3
                headers[name] = _mistyped(header, rng) if is_mistyped else header
        others = rng.sample(table.others.split(", "), rng.randrange(4))
        keys = list(map(_key, [*headers.values(), *others]))
        if len(set(keys)) == len(keys):
            style = rng.choice([str, str.upper, str.title, lambda own: own.replace("_", " ")])
            return {name: style(own) for name, own in headers.items()}, list(map(style, others))
