"""The chat engine. It knows no kind of chat: each registers a surface."""
