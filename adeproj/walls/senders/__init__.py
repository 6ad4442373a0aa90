"""What really sends. Only the gate loads these, by the name that an act gives."""
