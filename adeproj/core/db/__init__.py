"""Using the database: durable commits, named locks, long work in steps, and a cache for repeated reads."""
