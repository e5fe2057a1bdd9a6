"""One reader for each format, and the union of several files as one table."""
