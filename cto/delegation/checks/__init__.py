"""Running checks on a clean checkout of one commit. No database."""
