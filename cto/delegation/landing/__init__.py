"""Landing a lane: the card, the queue that checks the merge, and what follows."""
