"""Reading the sessions of Claude Code and Codex. Hooks run this too, so it does without Django and pydantic."""
