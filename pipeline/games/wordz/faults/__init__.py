"""The ways in which Wordz programs go wrong."""
