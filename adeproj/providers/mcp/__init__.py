"""MCP servers, kept outside an agent program's sandbox and reached only through the judge."""
