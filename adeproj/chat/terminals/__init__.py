"""Shells that belong to a chat."""
