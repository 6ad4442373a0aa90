"""The Linear integration."""
