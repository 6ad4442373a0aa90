"""What a sandbox sees of the machine's files (`layout`), and using what an agent wrote safely (`agent_files`)."""
