"""The doors: pages, REST and the `/sync` WebSocket."""
