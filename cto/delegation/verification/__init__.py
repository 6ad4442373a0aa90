"""Deciding whether work is done. `verdicts` judges a worker's commit, and `checker` runs the checks for it."""
