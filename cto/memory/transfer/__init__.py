"""Memory in and out: imports, exports and their records."""
