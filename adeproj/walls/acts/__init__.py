"""The kinds of outward act. Each is a payload that says exactly what would leave."""
