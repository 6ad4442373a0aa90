import asyncio
import json
import os
import shlex
import sys
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from adeproj.core.files import write_atomically
from adeproj.sandbox import supervisor

# What a shell needs in order to work. The server's own secrets are not among them.
BASE_ENV = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TMPDIR", "TZ", "LANG", "LC_*", "XDG_*"),
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"),
)
LONGEST_LINE = 64 * 1024 * 1024


@dataclass(frozen=True)
class Launch:
    """Start `executable` with the program's own arguments, and with `env` added to the environment."""

    executable: Path
    env: dict[str, str]


@dataclass(frozen=True)
class Launcher:
    """Gives an agent program an allowlisted environment, and a supervisor that ends whatever it starts.

    Vendors' SDKs spawn their programs themselves and pass on the whole environment, so they are handed a stand-in
    executable that applies the limits.
    """

    state_dir: Path
    extra_env: tuple[str, ...] = ()

    def prepare(self, program: Path, *, env: Mapping[str, str], inherit: Iterable[str] = ()) -> Launch:
        plan = {"program": str(program), "keep": [*BASE_ENV, *self.extra_env, *inherit, *env], "server": os.getpid()}
        return Launch(self._stand_in(), {**env, supervisor.PLAN_VARIABLE: json.dumps(plan)})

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
        launch = self.prepare(program, env=env or {}, inherit=inherit)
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

    def _stand_in(self) -> Path:
        return self.script("launch", f'exec {shlex.join([sys.executable, "-I", supervisor.__file__])} "$@"')

    def script(self, name: str, commands: str) -> Path:
        """A shell script that is kept among the server's state."""
        path, script = self.state_dir / name, f"#!/bin/sh\n{commands}\n"
        if not path.exists() or path.read_text() != script:
            write_atomically(path, script, mode=0o700)
        return path
