"""Files, pipes, sockets and the interpreter itself."""
