"""Private chats that belong to a user and to no project."""
