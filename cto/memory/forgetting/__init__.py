"""Forgetting. `target` finds what holds the words, and `services.forget` has each source erase them."""
