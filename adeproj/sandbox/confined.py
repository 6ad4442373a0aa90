"""The launcher for one chat's processes, which starts each under bubblewrap."""

import asyncio
import hashlib
import json
import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from dataclasses import replace
from pathlib import Path

from adeproj.sandbox import services
from adeproj.sandbox.confinement import HOME, Allowlist, Confinement, Needs
from adeproj.sandbox.filesystem import agent_files, toolchains
from adeproj.sandbox.filesystem.layout import GIT_IDENTITY, TMP, Layout
from adeproj.sandbox.filesystem.run_folder import RunFolder
from adeproj.sandbox.launcher import Launch, Launcher
from adeproj.sandbox.network import forwards, relay
from adeproj.sandbox.network.firewall import PROXY_URL, Firewall, Route
from adeproj.sandbox.network.forwards import LOOPBACK, Forward
from adeproj.sandbox.network.proxy import Proxy
from adeproj.sandbox.probe import ISOLATION, system_program
from adeproj.sandbox.provision import Service
from adeproj.sandbox.supervisor import ANY_TIME

HOME_BESIDE = ".mcp"
"""After the name of a chat's home, for the home of its MCP servers."""
_PROXY_SOCKET = HOME.parent / "proxy"
_NOBODY = ("--unshare-user", "--uid", "65534", "--gid", "65534")
_ENV = {
    "HOME": str(HOME),
    "TMPDIR": str(TMP),
    "GIT_CONFIG_SYSTEM": str(GIT_IDENTITY),
    "NODE_USE_ENV_PROXY": "1",
    **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), PROXY_URL),
    **dict.fromkeys(("YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"), PROXY_URL),  # from version 2, it reads no other
    **dict.fromkeys(("NO_PROXY", "no_proxy"), "localhost,127.0.0.1,::1,0.0.0.0"),
    # npm takes a refused host for a passing fault, and would wait over a minute for each package.
    "npm_config_fetch_retry_mintimeout": "500",
    "npm_config_fetch_retry_maxtimeout": "2000",
    "npm_config_update_notifier": "false",  # each home is new, so npm would ask for its latest release every time
}


class Sandbox(Launcher):
    """It makes nothing until it is first used, since many turns start no process."""

    def __init__(self, launcher: Launcher, confinement: Confinement, needs: Needs, *, not_root: bool = False) -> None:
        """With `not_root`, its processes believe that they are not root, as a database insists."""
        own = (launcher.state_dir, launcher.extra_env, launcher.extra_paths, launcher.chat_env, launcher.provision)
        super().__init__(*own)
        self._confinement, self._needs = confinement, needs
        self._user = _NOBODY if not_root and os.geteuid() == 0 else ()
        self._services = AsyncExitStack()
        self._service_doors: dict[str, Path] = {}
        self._firewall = Firewall(needs.hosts, (*confinement.urls, *needs.urls), needs.token_hosts)
        self._proxy = Proxy(self._firewall, self._renewing)
        self._neighbours: list[Sandbox] = []
        self._run_folder: RunFolder | None = None
        self._layout: Layout | None = None
        self._doors: dict[int, str] = {}
        self._laid: list[Forward] = []
        self._watching: asyncio.Task[None] | None = None
        self._preparing = asyncio.Lock()
        self._firewall.begin_turn(confinement.allowlist)

    def begin_turn(self, allowlist: Allowlist) -> None:
        self._firewall.begin_turn(allowlist)
        self._proxy.cut_tunnels_no_longer_admitted()
        self._confinement = replace(self._confinement, allowlist=allowlist)
        for neighbour in self._neighbours:
            neighbour.begin_turn(allowlist)

    def is_outdated(self) -> bool:
        """Whether its processes would have to start again, to be confined as new ones are."""
        if any(neighbour.is_outdated() for neighbour in self._neighbours):
            return True
        return bool(self._layout and (self._layout.is_outdated() or self._laid != self._forwards()))

    def was_laid_open(self) -> bool:
        """Whether its supervisors have had to end its processes."""
        return bool(self._layout and self._layout.was_laid_open())

    async def close(self) -> None:
        """Its processes have ended by now."""
        if self._watching:
            self._watching.cancel()
        try:
            await self._services.aclose()
            await self._proxy.close()
        finally:
            if run := self._run_folder:
                self._run_folder = None
                await asyncio.shield(asyncio.to_thread(self._clean_up, run))

    @property
    def shared_folder(self) -> Path:
        return self._run.shared

    def reach(self, name: str, route: Route) -> tuple[str, dict[str, str]]:
        return self._firewall.add_route(name, route), {}

    def beside(self, needs: Needs) -> "Sandbox":
        """Return a second sandbox on the same workspace, with a home of its own. It is closed with this one."""
        if known := next((each for each in self._neighbours if each._needs == needs), None):
            return known
        home = self._confinement.home
        confinement = replace(self._confinement, home=home and home.with_suffix(HOME_BESIDE))
        neighbour = Sandbox(self.providing(replace(self.provision, services=())), confinement, needs)
        self._neighbours.append(neighbour)
        self._services.push_async_callback(neighbour.close)
        return neighbour

    def door_to(self, port: int) -> str:
        self._doors = {port: str(self.door_file)}
        return self._run.socket_address(self.door_file.name)

    @property
    def door_file(self) -> Path:
        """The socket that `door_to` opens, by a path that the server's other processes can use too."""
        return self._run.path / "door"

    def erase_from_home(self, name: str) -> None:
        agent_files.remove(self._confinement.home or self._run.home, name)

    async def prepare(self, program: Path, *, env: Mapping[str, str], inherit: Iterable[str] = ()) -> Launch:
        async with self._preparing:
            run = self._run
            if not (run.path / "proxy").exists():
                await self._proxy.listen(run.socket_address("proxy"))
            for service in self.provision.services:
                if service.name not in self._service_doors:
                    self._service_doors[service.name] = await self._start(service)
            working = asyncio.create_task(asyncio.to_thread(self._wrapper, run, program))
            try:
                wrapper = await asyncio.shield(working)
            finally:
                await asyncio.wait([working])  # a thread can't be cancelled, and must not outlast the folder
        if self._layout and not self._watching:
            self._watching = asyncio.create_task(self._layout.logins.watch())
        return self._launch(
            program,
            {**toolchains.manager_variables(), **self._needs.env, **env, **_ENV, "PATH": search_path(HOME)},
            inherit,
            more=self._plan_file(run, wrapper),
            doors=self._doors,
            drop=["XDG_*", *(name for name in self._needs.withheld if name not in self._needs.env)],
        )

    @property
    def _run(self) -> RunFolder:
        self._run_folder = self._run_folder or RunFolder(self.state_dir)
        return self._run_folder

    def _plan_file(self, run: RunFolder, wrapper: list[str]) -> str:
        """Write the part of the supervisor's plan that grows with the checkout, since a variable holds only 128 kB."""
        assert self._layout
        watched = {str(path): stamp for path, stamp in self._layout.watched.items()}
        watched |= {str(path): (inode, ANY_TIME) for path, inode in self._layout.inodes.items()}
        plan = json.dumps({"wrapper": wrapper, "watched": watched}).encode()
        if not (file := run.path / f"plan-{hashlib.sha256(plan).hexdigest()}").exists():
            file.write_bytes(plan)
        return str(file)

    def _renewing(self) -> AbstractAsyncContextManager[None]:
        assert self._layout, "only a process can have asked"
        return self._layout.logins.renewing()

    async def _start(self, service: Service) -> Path:
        """Start a service, and return the socket that leads to it."""
        provision = replace(self.provision, variables={**self.provision.variables, **service.variables}, services=())
        confinement = replace(self._confinement, home=self._confinement.home or self._run.home)
        sandbox = Sandbox(self.providing(provision), confinement, Needs(), not_root=True)
        self._services.push_async_callback(sandbox.close)
        sandbox.door_to(service.port)
        await self._services.enter_async_context(services.running(service, sandbox))
        return Path(sandbox._doors[service.port])

    def _forwards(self) -> list[Forward]:
        """Where two want one port, the proxy comes before a service, and that before an admin's entry."""
        wanted = [
            *forwards.to_listed(self._firewall.tcp_addresses, _PROXY_SOCKET),
            *(Forward(LOOPBACK, each.port, _socket_of(each.name), name=each.name) for each in self.provision.services),
            *(Forward(LOOPBACK, port, _PROXY_SOCKET) for port in self._firewall.loopback_ports),
        ]
        served = [(LOOPBACK, port) for port in self._doors]  # the sandbox's own program listens there
        places = {(each.address, each.port): each for each in wanted}
        return sorted(each for place, each in places.items() if place not in served)

    def _wrapper(self, run: RunFolder, program: Path) -> list[str]:
        if not self._layout:
            run.remove_abandoned()
            self._layout = Layout(self._confinement, self._needs, run, self.state_dir, self.extra_paths)
        mounts = self._layout.mounts_for(program)
        mounts.bind(run.path / "proxy", _PROXY_SOCKET)
        for name, door in self._service_doors.items():
            mounts.bind(door, _socket_of(name))
        for place, folder in self._confinement.borrowed.items():
            mounts.bind(folder, place)
        self._laid = self._forwards()
        if names := forwards.hosts_file(self._laid):
            (run.path / "hosts").write_text(names)
            mounts.bind(run.path / "hosts", forwards.HOSTS_FILE.resolve())
        network = forwards.network_for(self._laid)
        return [
            *(*network, system_program("bwrap") or "bwrap", *ISOLATION, *self._user),
            *(("--share-net",) if network else ()),  # which is the one that was just made
            *mounts.arguments(),
            *("--proc", "/proc", "--dev", "/dev", "--remount-ro", "/", "--chdir", str(self._confinement.workspace)),
            *("--", os.path.realpath(sys.executable), "-I", "-S", relay.__file__),
            forwards.as_argument(self._laid),
        ]

    def _clean_up(self, run: RunFolder) -> None:
        try:
            if self._layout:
                self._layout.logins.take_back()
                self._layout.tidy()
        finally:
            run.remove()


def search_path(home: Path) -> str:
    """Return the PATH with the folder in which a setup command may put programs. It is last, so it hides none."""
    return os.pathsep.join([*os.get_exec_path(), str(home / ".local/bin")])


def _socket_of(service: str) -> Path:
    return HOME.parent / f"service-{service}"
