"""Loading all of a package's modules, so that a new one needs no entry in a list."""

import importlib
import pkgutil


def import_modules_of(package: str) -> None:
    """Import a package's own modules and packages, but none of those within them."""
    for module in pkgutil.iter_modules(importlib.import_module(package).__path__):
        importlib.import_module(f"{package}.{module.name}")
