"""What is known of single programs. `rules` applies it to one call."""
