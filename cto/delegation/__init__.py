"""Handing work to other agents, and proving that it is done."""
