"""The reader of tables that have a move on each row."""
