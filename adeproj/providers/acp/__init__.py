"""Agents that speak the Agent Client Protocol. Another one is a row in `agents.py`, beside its profile."""
