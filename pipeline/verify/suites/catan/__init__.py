"""What `cases` and `verify` test of a Catan program."""

from pipeline.engine.job import Settings
from pipeline.games.catan.score_corners import CATAN_CORNERS
from pipeline.games.catan.score_tokens import CATAN_TOKENS
from pipeline.verify.spec import VerifySpec
from pipeline.verify.suites.catan.cases import (
    edge_corners,
    edge_tokens,
    random_corners,
    random_tokens,
    smaller_corners,
    tokens_of,
)
from pipeline.verify.suites.catan.known_faults import PipsModel, RedCountModel, RedModel

_ROBBER = {"robber": ("robber_accepted", "7, which moves the robber and has no token")}


def tokens_spec(settings: Settings) -> VerifySpec:
    """What `verify catan-tokens` tests."""
    return VerifySpec(
        CATAN_TOKENS,
        settings,
        edge_tokens,
        random_tokens,
        (PipsModel, RedModel),
        _ROBBER,
        simplifications=lambda case: (),
    )


def corners_spec(settings: Settings) -> VerifySpec:
    """What `verify catan-corners` tests."""
    models = (PipsModel, RedCountModel)
    return VerifySpec(
        CATAN_CORNERS,
        settings,
        edge_corners,
        random_corners,
        models,
        _ROBBER,
        simplifications=smaller_corners,
        json_values={"numbers": tokens_of},
    )
