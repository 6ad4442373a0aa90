"""Finding things in memory. `indexing` writes the project's index, and `services` searches it."""
