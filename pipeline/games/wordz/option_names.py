"""The options that Wordz's messages name."""

from pipeline.option_names import Option

ACCUMULATE = Option("accumulate")
BOOKMARK = Option("bookmark")
CORRECTIONS = Option("corrections")
CURVE = Option("curve")
DRY_RUN = Option("dry_run")
LANGUAGE = Option("language")
LEDGER = Option("ledger")
MAX_DOWN = Option("max_down")
OPENING = Option("opening")
ORDER_BY = Option("order_by")
REPLACE = Option("replace")
SESSION = Option("session")
STORED = Option("stored")
