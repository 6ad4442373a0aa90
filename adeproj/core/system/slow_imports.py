"""Vendors' libraries take seconds to import and hold much memory, so each is loaded off the loop, when first needed."""

import asyncio
import importlib
import threading
from types import ModuleType

_loaded: dict[str, ModuleType] = {}
_importing = threading.Lock()


def now(name: str) -> ModuleType:
    if name not in _loaded:
        with _importing:  # they share libraries whose circular imports break when two threads enter them
            _loaded[name] = importlib.import_module(name)
    return _loaded[name]


async def load(name: str) -> ModuleType:
    return _loaded.get(name) or await asyncio.to_thread(now, name)
