"""Recall: the passages that bear on a message, with what they need to be understood. It starts at `choosing`."""
