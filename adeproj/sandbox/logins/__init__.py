"""Lending the user's logins to a sandbox, as copies."""
