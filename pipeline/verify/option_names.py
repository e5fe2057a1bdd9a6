"""The options that the messages of `verify` and `assert_scorer` name."""

from pipeline.option_names import Option

AGAINST = Option("against")
ALLOW_CHANGED = Option("allow_changed")
BASELINE = Option("baseline")
MAX_LENGTH = Option("max_length")
ROWS = Option("rows")
SEED = Option("seed")
SUITE = Option("suite")
VALID_ONLY = Option("valid_only")
WITHOUT = Option("without")
