"""Each game's rules and the scoring of its rows, and the tiles that two games share."""
