"""A database backend. `base` says why."""
