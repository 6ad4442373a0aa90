"""The CTO: one lasting thread per project, with an identity and a memory."""
