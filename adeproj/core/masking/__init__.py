"""Hiding credentials in text: by their look in `patterns`, and by their known values in `values`."""
