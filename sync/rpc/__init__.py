"""JSON-RPC 2.0 on a private Unix socket."""
