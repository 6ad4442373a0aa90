"""One inverted index and one ranking. The database only stores them, so every database gives the same order."""
