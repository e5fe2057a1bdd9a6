"""Game records to words that the Scrabble job scores, and the audit of what was recorded."""
