"""Work outside a request: the event loop, jobs, Celery's tasks, and broadcasts between processes."""
