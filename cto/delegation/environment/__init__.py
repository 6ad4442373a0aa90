"""A project's environment: its proposal, an owner's yes, its trial on the base branch, and the setup of lanes."""
