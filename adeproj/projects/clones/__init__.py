"""Filling a lane or a check, so that it is like a clone of the project that a person made."""
