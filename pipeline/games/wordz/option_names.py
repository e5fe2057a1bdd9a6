"""The options that Wordz's messages name."""

from pipeline.option_names import Option

LANGUAGE = Option("language")
