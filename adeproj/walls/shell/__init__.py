"""What a shell command would do, as far as its text tells."""
