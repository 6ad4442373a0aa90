"""The server: its wiring, and the platform that every kind of chat stands on."""
