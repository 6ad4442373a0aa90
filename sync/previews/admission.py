"""Who may reach a preview. It is asked for each request, and again while a stream or a socket stays open."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

from adeproj.accounts.roles import Role
from adeproj.core.background.loop import in_db
from adeproj.core.errors import Forbidden, NotFound, Refusal, Unauthenticated
from adeproj.environments.provisions import may_hold_secrets
from adeproj.projects.access import admit
from adeproj.walls.policy import allowed_hosts_of
from cto.previews import grants, services
from cto.previews.addresses import Address
from cto.previews.models import Preview
from sync.socket.credentials import user_for_cookie

RECHECK_SECONDS = 3


class NotRunning(Refusal):
    status = 503


class Starting(NotRunning):
    pass


def check_sender(address: Address, method: str, headers: Mapping[str, str]) -> None:
    """Refuse a request that another origin's page has made, unless it only follows a link.

    The previews of one domain are the same site, so a browser sends one's cookies along with another's requests.
    """
    # A service worker would outlive the preview, answer without any check, and see the next ticket.
    if "service-worker" in headers or headers.get("sec-fetch-dest") == "serviceworker":
        raise Forbidden("A preview can't install a service worker.")
    match headers.get("sec-fetch-site"):
        case "same-origin" | "none":
            is_allowed = True
        case None:  # as for a WebSocket
            is_allowed = headers.get("origin", address.origin) == address.origin
        case _:
            is_allowed = is_page_load(method, headers)
    if not is_allowed:
        raise Forbidden("Only this preview's own pages can make requests to it.")


def is_page_load(method: str, headers: Mapping[str, str]) -> bool:
    """Tell whether the browser is loading a whole tab, and not a frame or a part of a page."""
    return method == "GET" and headers.get("sec-fetch-dest") == "document"


@dataclass
class Visit:
    """One request or socket, with the cookies that it claims its way in by."""

    name: str
    cookies: list[str]
    is_active: bool = True
    """The browser has sent something since the last check."""
    allowed_hosts: tuple[str, ...] = ()
    """The project's, at the last check."""

    async def check(self) -> str:
        """Return the Unix socket that leads to the app, or refuse the visitor."""
        is_active = self.is_active
        self.is_active = False
        return await in_db(self._socket, is_active=is_active)

    async def keep_checking(self, socket: str) -> None:
        """Return once the app has been restarted, and refuse once it has stopped or the visitor may not stay."""
        while True:
            await asyncio.sleep(RECHECK_SECONDS)
            if await self.check() != socket:
                return

    def _socket(self, *, is_active: bool) -> str:
        if not (grant := grants.find(self.name, self.cookies)):
            raise Unauthenticated("Open this preview from its lane's page.")
        preview = grant.preview
        admit(user_for_cookie(grant.device.session_key), preview.lane.project_id, Role.MEMBER)
        if preview.lane.deleted_at:
            raise NotFound("This preview's lane has been deleted.")
        if not grant.has_allowlist and may_hold_secrets(preview.lane):
            raise Forbidden(grants.NEEDS_ALLOWLIST)
        if preview.is_orphaned or preview.status not in Preview.LIVE:
            raise NotRunning("This preview is not running.")
        if preview.status == Preview.Status.STARTING:
            raise Starting("This preview is starting.")
        if is_active:
            services.note_use(preview)
        self.allowed_hosts = tuple(allowed_hosts_of(preview.lane.project_id))
        return preview.socket
