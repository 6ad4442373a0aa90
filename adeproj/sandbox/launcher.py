import asyncio
import json
import os
import shlex
import sys
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from adeproj.core.system.files import write_atomically
from adeproj.sandbox import quota, supervisor
from adeproj.sandbox.confinement import Needs
from adeproj.sandbox.network import relay
from adeproj.sandbox.network.firewall import Route
from adeproj.sandbox.provision import Provision

# What a shell needs in order to work. The server's own secrets are not among them.
BASE_ENV = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TMPDIR", "TZ", "LANG", "LC_*", "XDG_*"),
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"),
    *("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT", "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO"),
)
LONGEST_LINE = 64 * 1024 * 1024


@dataclass(frozen=True)
class Launch:
    """Start `executable` with the program's own arguments, and with `env` added to the environment."""

    executable: Path
    env: dict[str, str]


class Launcher:
    """Gives an agent program an allowlisted environment, and a supervisor that ends whatever it starts.

    Vendors' SDKs spawn their programs themselves and pass on the whole environment, so they are handed a stand-in
    executable that applies the limits. This launcher confines nothing: `confined.Sandbox` is the one that does.
    """

    def __init__(
        self,
        state_dir: Path,
        extra_env: tuple[str, ...] = (),
        extra_paths: tuple[Path, ...] = (),
        chat_env: Mapping[str, str] | None = None,
        provision: Provision | None = None,
    ) -> None:
        self.state_dir, self.extra_env, self.extra_paths = state_dir, extra_env, extra_paths
        self.chat_env = chat_env or {}
        self.provision = provision or Provision()

    def providing(self, provision: Provision) -> "Launcher":
        """Return a launcher like this one, whose processes get what their project provides."""
        return Launcher(self.state_dir, self.extra_env, self.extra_paths, self.chat_env, provision)

    @property
    def shared_folder(self) -> Path:
        """Where the server puts the files that a program must read."""
        return self.state_dir

    def reach(self, name: str, route: Route) -> tuple[str, dict[str, str]]:
        """The URL and the headers with which a program gets there."""
        return route.url, dict(route.headers)

    def beside(self, needs: Needs) -> "Launcher":
        """Return a launcher for a program whose files and environment this one's processes must not see."""
        return self

    def door_to(self, port: int) -> str | None:
        """The Unix socket that will lead to this port of the next program, if the server can't reach it directly."""
        return None

    def erase_from_home(self, name: str) -> None:
        """From the chat's own home, which only a sandbox has."""

    async def prepare(self, program: Path, *, env: Mapping[str, str], inherit: Iterable[str] = ()) -> Launch:
        return self._launch(program, env, inherit)

    @asynccontextmanager
    async def running(
        self,
        program: Path,
        args: Sequence[str],
        *,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        inherit: Iterable[str] = (),
        merge_stderr: bool = False,
    ) -> AsyncIterator[asyncio.subprocess.Process]:
        """A process on pipes, which ends with the block. Its stderr may quote a chat, so it never reaches our log."""
        launch = await self.prepare(program, env=env or {}, inherit=inherit)
        process = await asyncio.create_subprocess_exec(
            launch.executable,
            *args,
            cwd=cwd,
            env=os.environ | launch.env,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT if merge_stderr else asyncio.subprocess.DEVNULL,
            limit=LONGEST_LINE,
        )
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                process.terminate()
            await process.communicate()  # it is not reaped until its output has been read

    def script(self, name: str, commands: str) -> Path:
        """A shell script that programs can read."""
        return _script(self.shared_folder / name, commands)

    def _launch(self, program: Path, env: Mapping[str, str], inherit: Iterable[str], **confining: object) -> Launch:
        env = {**self.chat_env, **env}
        prefix = relay.HELD_BACK if confining else supervisor.HELD_BACK
        env |= {prefix + name: value for name, value in self.provision.env.items() if name not in env}
        plan = {"program": str(program), "keep": [*BASE_ENV, *self.extra_env, *inherit, *env], "server": os.getpid()}
        plan["quota"] = quota.current()
        supervise = shlex.join([sys.executable, "-I", supervisor.__file__])
        stand_in = _script(self.state_dir / "launch", f'exec {supervise} "$@"')
        return Launch(stand_in, {**env, supervisor.PLAN_VARIABLE: json.dumps(plan | confining)})


def _script(path: Path, commands: str) -> Path:
    script = f"#!/bin/sh\n{commands}\n"
    if not path.exists() or path.read_text() != script:
        write_atomically(path, script, mode=0o700)
    return path
