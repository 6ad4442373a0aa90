"""The kinds of check. `runner` maps each kind's name to its function here."""
