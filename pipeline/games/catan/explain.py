"""The working for one token."""

from rich.console import Console

from pipeline.commands.explaining import Working, score_one
from pipeline.engine.job import Options
from pipeline.games.catan.tokens import CATAN_TOKENS, token_section, token_table
from pipeline.render.terminal import print_rows


def explain_token(number: str) -> Working:
    """A token's results, with the whole table."""
    scored, working = score_one(CATAN_TOKENS, {"number": number}, Options())
    if scored.good[0]:
        working["number"] = int(scored.values("number")[0])
    return {**working, "table": token_table()}


def print_token(console: Console, working: Working) -> None:
    """Print a token's odds above the whole table."""
    odds = f"{working['ways']} of 36 rolls ({working['percent']}%)"
    console.print(
        f"Token {working['number']} comes up on {odds}, as does {working['complement']}.\n",
        style="bold",
    )
    print_rows(console, token_section(), working["table"])
