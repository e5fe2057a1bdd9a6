"""Mergeable totals, the one frozen summary that they end in, and its renderings."""
