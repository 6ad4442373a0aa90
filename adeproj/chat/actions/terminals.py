from typing import Annotated
from uuid import UUID

from pydantic import AliasChoices, Field

from adeproj.accounts.roles import Role
from adeproj.chat.actions.reading import OfSession
from adeproj.chat.models import Terminal
from adeproj.chat.sessions.callers import Caller, chat_command
from adeproj.chat.surfaces import surface_of
from adeproj.chat.terminals import services
from adeproj.chat.terminals.screen import MOST_COLUMNS, MOST_ROWS, View
from adeproj.core.wire import Args, Timestamp, Wire

Columns = Annotated[int, Field(ge=2, le=MOST_COLUMNS)]
Rows = Annotated[int, Field(ge=2, le=MOST_ROWS)]


class Size(Args):
    cols: Columns = 80
    rows: Rows = 24


class CreateTerminal(Size):
    chat_session_id: UUID = Field(validation_alias=AliasChoices("chatSessionId", "sessionId"))


class OfTerminal(Args):
    pty_id: UUID
    session_id: UUID | None = None

    def terminal(self, caller: Caller) -> Terminal:
        return caller.terminal(self.pty_id, self.session_id)


class Write(OfTerminal):
    data: str = Field(max_length=256 * 1024, repr=False)


class Resize(OfTerminal):
    cols: Columns
    rows: Rows


class TerminalSummary(Wire):
    pty_id: UUID
    session_id: UUID
    lane_id: UUID | None
    title: str
    running: bool
    exit_code: int | None
    """Null too if the server stopped under it."""
    created_at: Timestamp

    @classmethod
    def of(cls, row: Terminal) -> "TerminalSummary":
        fields = {name: getattr(row, name) for name in ("session_id", "lane_id", "title", "exit_code", "created_at")}
        return cls(pty_id=row.pk, running=services.is_running(row), **fields)


class Terminals(Wire):
    terminals: list[TerminalSummary]


class TerminalText(TerminalSummary):
    text: str


@chat_command("terminalCreate", Role.MEMBER, slow=True, people_only=True)
def create_terminal(caller: Caller, args: CreateTerminal) -> TerminalSummary:
    """Open a shell in a chat's workspace, confined as its agent is."""
    session = caller.chat(args.chat_session_id)
    workspace, size = surface_of(session).workspace(session), (args.cols, args.rows)
    return TerminalSummary.of(services.create(session, caller.user, workspace, lane=session.lane, size=size))


@chat_command("terminalWrite", Role.MEMBER, slow=True, people_only=True)
def write(caller: Caller, args: Write) -> TerminalSummary:
    """Type into a terminal. Ctrl+C is U+0003."""
    services.send(terminal := args.terminal(caller), {"data": args.data})
    return TerminalSummary.of(terminal)


@chat_command("terminalResize", Role.MEMBER, repeatable=True, people_only=True)
def resize(caller: Caller, args: Resize) -> TerminalSummary:
    """Change a terminal's size, for all who watch it."""
    services.send(terminal := args.terminal(caller), {"cols": args.cols, "rows": args.rows})
    return TerminalSummary.of(terminal)


@chat_command("terminalDispose", Role.MEMBER, people_only=True)
def dispose(caller: Caller, args: OfTerminal) -> TerminalSummary:
    """Close a terminal, and end all that runs in it."""
    services.dispose(terminal := args.terminal(caller))
    return TerminalSummary.of(terminal).model_copy(update={"running": False})


@chat_command("terminalList", Role.VIEWER)
def list_terminals(caller: Caller, args: OfSession) -> Terminals:
    """A chat's terminals."""
    rows = caller.chat(args.session_id).terminals.defer("screen", "scrollback")
    return Terminals(terminals=[TerminalSummary.of(row) for row in rows])


@chat_command("terminalRead", Role.VIEWER)
def read_terminal(caller: Caller, args: OfTerminal) -> TerminalText:
    """What a terminal shows, after its scrollback, as plain text."""
    row = args.terminal(caller)
    return TerminalText(**dict(TerminalSummary.of(row)), text=View(row.version, row.screen, row.scrollback).as_text())
