"""Works out one value step by step, and prints that, for `scorepipe explain`."""
