"""Models on the user's own servers: asking one what it has, and running llama.cpp."""
