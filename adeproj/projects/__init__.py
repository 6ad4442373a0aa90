"""Projects, their members and their lanes."""
