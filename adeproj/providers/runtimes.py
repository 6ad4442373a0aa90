"""The table of runtimes. Their libraries take seconds to import, so each is loaded when first needed."""

import asyncio
import importlib
import threading
from dataclasses import dataclass

from adeproj.core.errors import InvalidArgument
from adeproj.providers.protocol import Credentials, Offer, Runtime, Selection


@dataclass(frozen=True)
class _Entry:
    module: str
    vendors: tuple[str, ...]


_ENTRIES = {
    "claude": _Entry("adeproj.providers.claude.runtime", ("anthropic",)),
    "api": _Entry("adeproj.providers.api.runtime", ("anthropic", "openai", "local")),
}
DEFAULT_SELECTION = Selection(provider="claude", model="anthropic/claude-sonnet-5-5", reasoning_effort="high")

_loaded: dict[str, Runtime] = {}
_importing = threading.Lock()


def checked(selection: Selection) -> Selection:
    """The selection with its model as `vendor/name`, or a refusal that lists the choices."""
    entry = _ENTRIES.get(selection.provider)
    if entry is None:
        raise InvalidArgument(f"There is no provider {selection.provider!r}. Choose from: {', '.join(_ENTRIES)}.")
    if "/" not in selection.model and len(entry.vendors) == 1:
        selection = selection.model_copy(update={"model": f"{entry.vendors[0]}/{selection.model}"})
    if selection.vendor not in entry.vendors or not selection.name.strip():
        forms = ", ".join(f"{vendor}/NAME" for vendor in entry.vendors)
        raise InvalidArgument(f"The provider {selection.provider} can't run {selection.model!r}. It takes: {forms}.")
    return selection


async def load(provider: str) -> Runtime:
    if provider not in _loaded:
        _loaded[provider] = await asyncio.to_thread(_import, provider)
    return _loaded[provider]


async def load_all() -> list[Runtime]:
    return [await load(provider) for provider in _ENTRIES]


async def offers(credentials: Credentials) -> list[Offer]:
    return [offer for runtime in await load_all() for offer in await runtime.offers(credentials)]


def _import(provider: str) -> Runtime:
    with _importing:  # the runtimes share libraries whose circular imports break when two threads enter them
        runtime: Runtime = importlib.import_module(_ENTRIES[provider].module).RUNTIME
    return runtime
