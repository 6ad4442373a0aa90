"""The registry: each operation is declared once, and every door dispatches through it."""
