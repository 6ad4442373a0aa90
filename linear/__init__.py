"""A project's connection to Linear: reads, writes, and work reflected back."""
