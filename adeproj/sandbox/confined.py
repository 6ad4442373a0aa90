"""The launcher for one chat's processes, which starts each under bubblewrap."""

import asyncio
import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from adeproj.sandbox import agent_files, relay, toolchains
from adeproj.sandbox.confinement import HOME, Allowlist, Confinement, Needs
from adeproj.sandbox.gate import PROXY_URL, Gate, Route
from adeproj.sandbox.launcher import Launch, Launcher
from adeproj.sandbox.layout import GIT_IDENTITY, TMP, Layout
from adeproj.sandbox.probe import ISOLATION, system_program
from adeproj.sandbox.proxy import Proxy
from adeproj.sandbox.run_folder import RunFolder

_PROXY_SOCKET = HOME.parent / "proxy"
_ENV = {
    "HOME": str(HOME),
    "TMPDIR": str(TMP),
    "GIT_CONFIG_SYSTEM": str(GIT_IDENTITY),
    "NODE_USE_ENV_PROXY": "1",
    **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), PROXY_URL),
    **dict.fromkeys(("NO_PROXY", "no_proxy"), "localhost,127.0.0.1,::1,0.0.0.0"),
}


class Sandbox(Launcher):
    """It makes nothing until it is first used, since many turns start no process."""

    def __init__(self, launcher: Launcher, confinement: Confinement, needs: Needs) -> None:
        super().__init__(launcher.state_dir, launcher.extra_env, launcher.extra_paths, launcher.chat_env)
        self._confinement, self._needs = confinement, needs
        self._gate = Gate(needs.hosts, (*confinement.urls, *needs.urls))
        self._proxy = Proxy(self._gate)
        self._run_folder: RunFolder | None = None
        self._layout: Layout | None = None
        self._doors: dict[int, str] = {}
        self._ports: set[int] = set()
        self._watching: asyncio.Task[None] | None = None
        self._preparing = asyncio.Lock()
        self._gate.begin_turn(confinement.allowlist)

    def begin_turn(self, allowlist: Allowlist) -> None:
        self._gate.begin_turn(allowlist)
        self._proxy.cut_tunnels_no_longer_admitted()

    def is_outdated(self) -> bool:
        """Whether its processes would have to start again, to be confined as new ones are."""
        return bool(self._layout and (self._layout.is_outdated() or self._ports != self._gate.loopback_ports))

    def was_laid_open(self) -> bool:
        """Whether its supervisors have had to end its processes."""
        return bool(self._layout and self._layout.was_laid_open())

    async def close(self) -> None:
        """Its processes have ended by now."""
        if self._watching:
            self._watching.cancel()
        try:
            await self._proxy.close()
        finally:
            if run := self._run_folder:
                self._run_folder = None
                await asyncio.shield(asyncio.to_thread(self._clean_up, run))

    @property
    def shared_folder(self) -> Path:
        return self._run.shared

    def reach(self, name: str, route: Route) -> tuple[str, dict[str, str]]:
        return self._gate.add_route(name, route), {}

    def door_to(self, port: int) -> str:
        self._doors = {port: str(self._run.path / "door")}
        return self._run.socket_address("door")

    def erase_from_home(self, name: str) -> None:
        agent_files.remove(self._confinement.home or self._run.home, name)

    async def prepare(self, program: Path, *, env: Mapping[str, str], inherit: Iterable[str] = ()) -> Launch:
        async with self._preparing:
            run = self._run
            if not (run.path / "proxy").exists():
                await self._proxy.listen(run.socket_address("proxy"))
            working = asyncio.create_task(asyncio.to_thread(self._wrapper, run, program))
            try:
                wrapper = await asyncio.shield(working)
            finally:
                await asyncio.wait([working])  # a thread can't be cancelled, and must not outlast the folder
        if self._layout and not self._watching:
            self._watching = asyncio.create_task(self._layout.logins.watch())
        return self._launch(
            program,
            {**toolchains.manager_variables(), **self._needs.env, **env, **_ENV},
            inherit,
            wrapper=wrapper,
            doors=self._doors,
            watched={str(path): stamp for path, stamp in self._layout.watched.items()} if self._layout else {},
            drop=["XDG_*", *(name for name in self._needs.withheld if name not in self._needs.env)],
        )

    @property
    def _run(self) -> RunFolder:
        self._run_folder = self._run_folder or RunFolder(self.state_dir)
        return self._run_folder

    def _wrapper(self, run: RunFolder, program: Path) -> list[str]:
        if not self._layout:
            run.remove_abandoned()
            self._layout = Layout(self._confinement, self._needs, run, self.state_dir, self.extra_paths)
        mounts = self._layout.mounts_for(program)
        mounts.bind(run.path / "proxy", _PROXY_SOCKET)
        self._ports = self._gate.loopback_ports
        return [
            *(system_program("bwrap") or "bwrap", *ISOLATION, *mounts.arguments()),
            *("--proc", "/proc", "--dev", "/dev", "--remount-ro", "/", "--chdir", str(self._confinement.workspace)),
            *("--", os.path.realpath(sys.executable), "-I", "-S", relay.__file__),
            *(str(_PROXY_SOCKET), ",".join(map(str, self._ports))),
        ]

    def _clean_up(self, run: RunFolder) -> None:
        try:
            if self._layout:
                self._layout.logins.take_back()
                self._layout.tidy()
        finally:
            run.remove()
