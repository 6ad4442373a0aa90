"""The frames of the `/sync` socket."""
