"""The subcommands that run a server or a worker."""
