"""Only the gate loads these."""
