"""One folder for each game, the tiles that two of them share, and the registry."""
