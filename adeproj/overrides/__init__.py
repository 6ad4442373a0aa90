"""Where adeproj replaces a part of Django, daphne, Channels or kombu. Each module says why.

They lean on those libraries' insides, so `pyproject.toml` pins each library tightly, and `tests/test_overrides.py`
fails when the code beneath one changes.
"""
