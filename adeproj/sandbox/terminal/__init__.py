"""A shell on a PTY, and its screen. This runs inside the sandbox, so a flood of output costs the server little."""
