"""Search by meaning: an embedding model, the vectors that it makes, and how close they are to a query."""
