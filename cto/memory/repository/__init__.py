"""Memory follows the repository: its commit messages, docs and decision records. It starts at `following`."""
