"""The public functions on DataFrames. Users import them from `pipeline`."""
