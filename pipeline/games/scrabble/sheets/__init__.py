"""Result sheets: one row for each game, from a table or from tournament software."""
