"""The project's one thread, and what the CTO's other chats share with it."""
