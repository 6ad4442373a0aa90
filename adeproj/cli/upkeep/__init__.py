"""The subcommands that look after a server's state."""
