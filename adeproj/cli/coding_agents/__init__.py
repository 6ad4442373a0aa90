"""Sharing memory with a person's own Claude Code and Codex: importing sessions, and hooks. It needs no Django."""
