"""The acts on lanes that need a yes. `adeproj.walls.acts` says what an act's folder holds."""
