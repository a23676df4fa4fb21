"""Finding offensive posts in a stream from a few examples and a word list. `methods` holds the mathematics."""
