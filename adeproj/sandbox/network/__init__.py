"""A sandbox's way out. Its `relay` leads to the `proxy`, which asks the `firewall` about each request."""
