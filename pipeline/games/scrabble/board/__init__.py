"""Games on a board. It takes a frame of moves and a variant, and belongs to no file format."""
