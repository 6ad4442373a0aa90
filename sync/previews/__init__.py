"""The door to previews. It answers on their host names, where nothing else of this server is served."""
