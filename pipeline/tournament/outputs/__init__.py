"""What is written of an event: the summary, the players' page, prizes and the file for ratings."""
