"""Reading a worker's diff: by the reviewer, which is a model, and by people."""
