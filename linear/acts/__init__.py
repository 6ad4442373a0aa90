"""The writes to Linear that need a yes. `adeproj.walls.acts` says what an act's folder holds."""
