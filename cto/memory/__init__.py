"""What the CTO remembers: facts, thread state, journal, archive and session log."""
