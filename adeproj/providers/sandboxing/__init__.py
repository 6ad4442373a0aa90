"""Running an agent program in a sandbox: what it needs there, and its way to the model."""
