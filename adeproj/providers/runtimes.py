"""Finding a runtime."""

from adeproj.core.errors import InvalidArgument
from adeproj.core.system import slow_imports
from adeproj.providers.acp.agents import AGENTS
from adeproj.providers.api.local import local_server
from adeproj.providers.errors import ModelNotReady
from adeproj.providers.profiles import PROFILES, profile_of
from adeproj.providers.protocol import Credentials, ModelInfo, Offer, Runtime, Selection

DEFAULT_SELECTION = Selection(provider="claude", model="anthropic/claude-sonnet-5-5", reasoning_effort="high")
LOGIN_FILES = (
    ".claude/.credentials.json",
    ".codex/auth.json",
    *(name for agent in AGENTS.values() for name in agent.lent_files),
)
"""Where any runtime's login lies in a chat's home."""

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


async def describe(selection: Selection, credentials: Credentials) -> ModelInfo:
    """Raise `ModelNotReady` if no turn could start. A chat stays on the default while the local server is down."""
    try:
        return await (await load(selection.provider)).describe(selection, credentials)
    except ModelNotReady as error:
        if selection == DEFAULT_SELECTION and (problem := await local_problem(credentials)):
            raise ModelNotReady(f"{problem} The default model is not ready either.") from error
        raise


async def describe_for_turn(selection: Selection, credentials: Credentials) -> ModelInfo:
    """Describe the model as it is about to run. Ollama must load it for that, which can take minutes."""
    if selection.vendor == "local" and "ADE_LOCAL_BASE_URL" in credentials:
        await local_server.server_for(credentials).load(selection.name)
    return await describe(selection, credentials)


def how_to_widen(selection: Selection) -> str:
    """Return the advice for a window that is too small."""
    if selection.vendor != "local":
        return "choose a model with a larger window"
    return (
        "use a larger window. Ollama takes one from OLLAMA_CONTEXT_LENGTH. "
        "For a server that reports none, save the local context window in Settings"
    )


async def local_problem(credentials: Credentials) -> str | None:
    """Return what is wrong with the local server, if an address is set for one."""
    if "ADE_LOCAL_BASE_URL" not in credentials:
        return None
    return next(offer.problem for offer in await (await load("api")).offers(credentials) if offer.vendor == "local")


async def load_all() -> list[Runtime]:
    return [await load(provider) for provider in PROFILES]


async def offers(credentials: Credentials) -> list[Offer]:
    return [offer for runtime in await load_all() for offer in await runtime.offers(credentials)]
