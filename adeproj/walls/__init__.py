"""Limits on what agents may do, as code."""
