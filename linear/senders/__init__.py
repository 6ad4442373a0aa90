"""Only the send gate loads these."""
