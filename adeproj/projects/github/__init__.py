"""GitHub's API. Whatever writes to it goes through the gate."""
