"""The saved facts and the notes, with the history of their changes. `services` reads and writes them."""
