"""Reading Markdown safely, and as models write it."""
