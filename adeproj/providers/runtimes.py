"""Finding a runtime."""

from adeproj.core.errors import InvalidArgument
from adeproj.providers import slow_imports
from adeproj.providers.profiles import PROFILES, profile_of
from adeproj.providers.protocol import Credentials, Offer, Runtime, Selection

DEFAULT_SELECTION = Selection(provider="claude", model="anthropic/claude-sonnet-5-5", reasoning_effort="high")

_loaded: dict[str, Runtime] = {}


def checked(selection: Selection) -> Selection:
    """The selection with its model as `vendor/name`, or a refusal that lists the choices."""
    profile = profile_of(selection.provider)
    if "/" not in selection.model and len(profile.vendors) == 1:
        selection = selection.model_copy(update={"model": f"{profile.vendors[0]}/{selection.model}"})
    if not (profile.any_vendor or selection.vendor in profile.vendors) or not selection.name.strip():
        forms = ", ".join(f"{vendor}/NAME" for vendor in profile.vendors)
        raise InvalidArgument(f"The provider {selection.provider} can't run {selection.model!r}. It takes: {forms}.")
    return selection


async def load(provider: str) -> Runtime:
    if provider not in _loaded:
        profile = PROFILES[provider]
        _loaded[provider] = (await slow_imports.load(profile.module)).create(profile)
    return _loaded[provider]


async def load_all() -> list[Runtime]:
    return [await load(provider) for provider in PROFILES]


async def offers(credentials: Credentials) -> list[Offer]:
    return [offer for runtime in await load_all() for offer in await runtime.offers(credentials)]
