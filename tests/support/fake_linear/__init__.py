"""A Linear on the loopback, which executes what it is sent against a schema."""
