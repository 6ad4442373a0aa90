"""The latest word wins. `noting` has a model note people's decisions, and `marks` flags what was overruled."""
