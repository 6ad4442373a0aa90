"""Plans: tasks that depend on each other, which one yes starts."""
