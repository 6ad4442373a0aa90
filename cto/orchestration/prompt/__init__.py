"""What orchestration adds to the CTO's prompt. `sources` puts it together."""
