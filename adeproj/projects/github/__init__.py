"""GitHub's REST API. Whatever writes to it goes through the gate."""
