"""Judging an agent's tool calls before they run. It starts at `calls.judge`."""
