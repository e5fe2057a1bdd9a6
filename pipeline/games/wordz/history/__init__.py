"""Players' histories as a database exports them: out of order, with repeats, month after month."""
