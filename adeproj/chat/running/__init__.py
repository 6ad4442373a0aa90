"""Answering a message. `worker` claims a turn, `runner` takes it to its end, and `writer` stores what it streams."""
