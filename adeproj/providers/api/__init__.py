"""Models reached over their HTTP APIs, through pydantic-ai."""
