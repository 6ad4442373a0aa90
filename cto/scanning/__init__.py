"""Finding out facts about a project's repository, with git and no model."""
