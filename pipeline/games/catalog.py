"""The row-by-row jobs, by name."""

from pipeline.errors import ScorepipeError
from pipeline.games.catan import CATAN_CORNERS, CATAN_TOKENS
from pipeline.games.job import Job
from pipeline.games.scrabble import SCRABBLE, TOURNAMENT
from pipeline.games.wordz_levels import LEVELS
from pipeline.games.wordz_rounds import ROUNDS
from pipeline.games.wordz_words import WORDS

JOBS = {job.name: job for job in (SCRABBLE, WORDS, ROUNDS, LEVELS, CATAN_TOKENS, CATAN_CORNERS)}


def job_named(name: str, rules: str = "plain") -> Job:
    if name not in JOBS:
        raise ScorepipeError(f'There is no job "{name}". The jobs are {", ".join(JOBS)}.')
    if rules not in ("plain", "tournament"):
        raise ScorepipeError(f'There are no rules "{rules}". They are plain or tournament.')
    if rules == "tournament" and name != SCRABBLE.name:
        raise ScorepipeError("Only scrabble has tournament rules.")
    return TOURNAMENT if rules == "tournament" else JOBS[name]
