"""The options that messages about levels name."""

from pipeline.option_names import Option

ACCUMULATE = Option("accumulate")
CORRECTIONS = Option("corrections")
DOUBTS = Option("doubts", "PATH", in_api="the result's `doubts`")
MAX_DOWN = Option("max_down")
OPENING = Option("opening")
ORDER_BY = Option("order_by", "COLUMN")
SESSION = Option("session")
