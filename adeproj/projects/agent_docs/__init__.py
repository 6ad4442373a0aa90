"""What a repository has written for coding agents: its instruction files and its skills."""
