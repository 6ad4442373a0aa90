"""What each runtime is on this machine: installed, which version, logged in."""

import asyncio
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

from adeproj.core.wire import Timestamp, Wire
from adeproj.providers import runtimes
from adeproj.providers.profiles import PROFILES, Profile
from adeproj.providers.protocol import AuthMethod, Credentials
from adeproj.sandbox.launcher import Launcher

CACHE_LIFE = timedelta(seconds=60)
SPAWN_SECONDS = 5


class ProviderStatus(Wire):
    provider: str
    display_name: str
    installed: bool
    binary_path: str | None
    version: str | None
    authenticated: bool
    auth_method: AuthMethod | None
    install_command: str | None
    login_command: str | None
    docs_url: str
    source: Literal["probed"] = "probed"
    stale: bool = False
    """It came from the cache."""
    checked_at: Timestamp
    detail: str | None
    """What to do before it can be used."""
    login_unusable: bool = False
    """It is set up in a way that the server can't use, so `detail` applies instead of `loginCommand`."""


_cache: dict[str, tuple[Credentials, ProviderStatus]] = {}


async def statuses(credentials: Credentials, launcher: Launcher, *, refresh: bool) -> dict[str, ProviderStatus]:
    """Looks at files and asks the programs for their versions. It calls no vendor."""

    async def status_of(profile: Profile) -> ProviderStatus:
        known_with, known = _cache.get(profile.name, (None, None))
        if known and not refresh and known_with == credentials and datetime.now(UTC) - known.checked_at < CACHE_LIFE:
            return known.model_copy(update={"stale": True})
        _cache[profile.name] = (credentials, await _probe(profile, credentials, launcher))
        return _cache[profile.name][1]

    return {status.provider: status for status in await asyncio.gather(*map(status_of, PROFILES.values()))}


async def _probe(profile: Profile, credentials: Credentials, launcher: Launcher) -> ProviderStatus:
    runtime = await runtimes.load(profile.name)
    program, method = runtime.program(), runtime.auth_method(credentials)
    installed = bool(program) or not profile.install_command
    login_problem = runtime.login_problem() if installed and not method else None
    return ProviderStatus(
        provider=profile.name,
        display_name=profile.display_name,
        installed=installed,
        binary_path=str(program) if program else None,
        version=await _version(program, launcher) if program else None,
        authenticated=bool(method),
        auth_method=method,
        install_command=profile.install_command,
        login_command=profile.login_command,
        docs_url=profile.docs_url,
        checked_at=datetime.now(UTC),
        detail=login_problem or profile.problem(installed=installed, authenticated=bool(method), program=program),
        login_unusable=bool(login_problem),
    )


async def _version(program: Path, launcher: Launcher) -> str | None:
    with suppress(TimeoutError):
        async with launcher.running(program, ["--version"]) as process, asyncio.timeout(SPAWN_SECONDS):
            output, _ = await process.communicate(b"")
            if found := re.search(rb"\d+\.\d+[\w.+-]*", output):
                return found[0].decode()
    return None
