"""What a socket follows, for as long as its user may."""

import asyncio
from dataclasses import dataclass
from functools import partial
from typing import NoReturn
from uuid import UUID

from adeproj.accounts import rights
from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.chat.sessions.callers import reader_at
from adeproj.core.background.broadcast import listen
from adeproj.core.background.loop import in_db, nap
from adeproj.core.errors import Conflict, NotFound, Unauthenticated
from sync.feeds.personal_feed import follow_personal_chats
from sync.feeds.presence_feed import follow_presence
from sync.feeds.project_feed import follow_project
from sync.feeds.session_feed import follow_session
from sync.feeds.terminal_feed import follow_terminal
from sync.protocol.frames import Frame, Outgoing
from sync.protocol.from_client import ChatSubscribe, TerminalSubscribe
from sync.protocol.from_server import AccessChanged, Error
from sync.socket import access
from sync.socket.access import Access, Holder
from sync.socket.credentials import Identify
from sync.socket.link import Close, Link

MOST_SUBSCRIPTIONS = 256
REMOVED = "You are no longer a member of this project, so the subscription has ended."


@dataclass(frozen=True)
class _Held:
    project_id: UUID | None
    """The project on whose membership it rests."""
    request_id: str | None


class Subscriptions:
    def __init__(self, link: Link, identify: Identify, holder: Holder) -> None:
        user_id = holder.user_id
        self._holder = holder
        self._link, self._identify = link, identify
        self._held: dict[UUID, _Held] = {}
        """By session or terminal."""
        self._roles: dict[UUID, str] | None = None
        self._access: Access | None = None
        self._check_due, self._checked, self._listening = asyncio.Event(), asyncio.Event(), asyncio.Event()
        link.start("rights", listen(rights.topic_of(user_id), self._on_change, self._listening))
        link.start("access", self._watch_access())
        link.start("poll", access.poll.watch(holder, self._knows, self._check_due))
        link.start("personal", follow_personal_chats(user_id, self._send))

    async def follow_chat(self, user: User, request: ChatSubscribe, frame: Frame) -> None:
        key = request.session_id
        reader = await in_db(reader_at, user, request.chat_scope, frame.project_id)
        await in_db(reader.chat, key)
        self._hold(key, _Held(reader.project_id, frame.request_id))
        self._link.start(key, follow_session(request, frame.request_id, self._send))
        if reader.project_id:
            self._link.start(("presence", key), follow_presence(key, user.username, self._send))

    async def follow_terminal(self, user: User, request: TerminalSubscribe, frame: Frame) -> None:
        reader = await in_db(reader_at, user, request.chat_scope, frame.project_id)
        await in_db(reader.terminal, request.pty_id)
        self._hold(request.pty_id, _Held(reader.project_id, frame.request_id))
        self._link.start(request.pty_id, follow_terminal(request.pty_id, frame.request_id, self._send))

    def drop(self, key: UUID) -> None:
        self._held.pop(key, None)
        self._link.stop(key)
        self._link.stop(("presence", key))

    def _hold(self, key: UUID, held: _Held) -> None:
        if key not in self._held and len(self._held) >= MOST_SUBSCRIPTIONS:
            raise Conflict(f"A socket can follow {MOST_SUBSCRIPTIONS} chats and terminals. Unsubscribe from one.")
        self._held[key] = held
        if held.project_id and held.project_id not in (self._roles or {}):
            self._on_change()  # they were admitted just before a removal, or have only just joined

    async def _send(self, frame: Outgoing) -> None:
        await self._checked.wait()
        await self._link.deliver(frame)

    def _on_change(self, _: object = None) -> None:
        """Nothing more is sent until it is known what changed."""
        self._checked.clear()
        self._check_due.set()

    def _knows(self, found: Access | None) -> bool:
        return found is not None and found == self._access

    async def _watch_access(self) -> None:
        await nap(access.CHECK_SECONDS, self._listening)  # so that no change falls between the first look and that
        try:
            await self._keep_checking()
        except Unauthenticated as refusal:
            self._checked.clear()
            await end_for(self._link, refusal)

    async def _keep_checking(self) -> NoReturn:
        while True:
            self._check_due.clear()
            notices = await self._check()
            if not self._check_due.is_set():
                self._checked.set()
            for notice in notices:
                await self._link.deliver(notice)
            await self._check_due.wait()

    async def _check(self) -> list[Outgoing]:
        held = dict(self._held)  # one that is admitted during the query may rest on a newer membership
        found = await in_db(self._read_access)
        notices = [Outgoing(AccessChanged())] if self._access and self._access.memberships != found.memberships else []
        self._access = found
        roles = {project_id: role for project_id, role, *_ in found.memberships}
        known, self._roles = self._roles, roles
        for key, each in held.items():
            if each.project_id and each.project_id not in roles:
                self.drop(key)
                ended = Error(code=NotFound.code, message=REMOVED, project_id=each.project_id, session_id=key)
                notices.append(Outgoing(ended, each.request_id))
        for project_id in (known or {}).keys() - roles.keys():
            self._link.stop(("project", project_id))
        for project_id in roles.keys() - (known or {}).keys():
            may_answer = partial(self._may_answer, project_id)
            self._link.start(("project", project_id), follow_project(project_id, may_answer, self._send))
        if any(each.project_id and each.project_id not in roles for each in self._held.values()):
            self._on_change()  # it was admitted during the query, and the poll would find nothing new
        return notices

    def _read_access(self) -> Access:
        found = access.read([self._holder]).get(self._holder)
        self._identify()  # afterwards, so that what was read is known to be of a valid credential
        if found is None:
            raise Unauthenticated("This socket's token or sign-in is no longer valid.")
        return found

    def _may_answer(self, project_id: UUID) -> bool:
        return Role((self._roles or {}).get(project_id, Role.VIEWER)).includes(Role.MEMBER)


async def end_for(link: Link, refusal: Unauthenticated, request_id: str | None = None) -> None:
    await link.deliver(Outgoing(Error(code=refusal.code, message=str(refusal)), request_id))
    await link.end(Close.AUTH)
