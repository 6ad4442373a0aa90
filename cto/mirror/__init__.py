"""`<project>/.ade/cto/`: the identity and memory as files, which people may edit."""
