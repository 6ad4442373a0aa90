"""What a project's code needs in order to run: how that is worked out, what is provided, and what is cached."""
