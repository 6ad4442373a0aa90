import json
import shlex
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from adeproj.core.files import write_atomically
from adeproj.sandbox import trampoline

# What a shell needs in order to work. The server's own secrets are not among them.
BASE_ENV = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TMPDIR", "TZ", "LANG", "LC_*", "XDG_*"),
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"),
)


@dataclass(frozen=True)
class Launch:
    """Start `executable` with the program's own arguments, and with `env` added to the environment."""

    executable: Path
    env: dict[str, str]


@dataclass(frozen=True)
class Launcher:
    """Gives an agent program an allowlisted environment, and on Linux ends it when the server dies.

    Vendors' SDKs spawn their programs themselves and pass on the whole environment, so they are handed a stand-in
    executable that applies the limits and then becomes the real program.
    """

    state_dir: Path
    extra_env: tuple[str, ...] = ()

    def prepare(self, program: Path, *, env: Mapping[str, str], inherit: Iterable[str] = ()) -> Launch:
        plan = {"program": str(program), "keep": [*BASE_ENV, *self.extra_env, *inherit, *env]}
        return Launch(self._stand_in(), {**env, trampoline.PLAN_VARIABLE: json.dumps(plan)})

    def _stand_in(self) -> Path:
        path = self.state_dir / "launch"
        script = f'#!/bin/sh\nexec {shlex.join([sys.executable, "-I", "-S", trampoline.__file__])} "$@"\n'
        if not path.exists() or path.read_text() != script:
            write_atomically(path, script, mode=0o700)
        return path
