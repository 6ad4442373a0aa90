"""Everything that the CTO is told before a message."""
