"""The kinds of outward act. Each has a folder, with its payload and card in `__init__.py` and a `sender.py`."""
