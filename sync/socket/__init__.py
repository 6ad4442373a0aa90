"""One client's connection to `/sync`."""
