"""Whole chats: finding, describing, creating, erasing and deleting them, and the two plain kinds."""
