"""Games and standings, from seats: one row for each game and player, whatever their source."""
