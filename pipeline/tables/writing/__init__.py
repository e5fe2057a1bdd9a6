"""One writer for each format, and outputs that appear together or not at all."""
