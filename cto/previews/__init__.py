"""Previews: running a lane's app in its sandbox, for members to open. `sync/previews/` serves it to them."""
