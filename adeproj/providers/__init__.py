"""Agent runtimes behind one protocol. Nothing here knows Django: each is handed its tools, judge and launcher."""
