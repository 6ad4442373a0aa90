"""What a turn is given: its budget, its folder and sandbox, its permissions and keys, and the project's prompt."""
