"""Web Push to people's browsers and phones."""
