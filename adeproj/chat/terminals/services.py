from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from adeproj.accounts.models import User
from adeproj.chat.context import model_access, sandboxing
from adeproj.chat.context.workspace import Workspace
from adeproj.chat.models import Session, Terminal
from adeproj.chat.terminals import rights
from adeproj.chat.terminals.shell import START_SECONDS, Shell
from adeproj.chat.transcript import topics
from adeproj.commands.models import Receipt
from adeproj.core.background import loop
from adeproj.core.background.broadcast import announce, hint
from adeproj.core.db.steps import delete_in_steps
from adeproj.core.errors import Conflict
from adeproj.core.text import shorten
from adeproj.core.wire import Json
from adeproj.projects.models import Lane

MOST_PER_USER = 8
ENDED_KEPT = timedelta(hours=1)


def running() -> QuerySet[Terminal]:
    return Terminal.objects.filter(exit_code=None, alive_until__gt=timezone.now())


def is_running(terminal: Terminal) -> bool:
    return terminal.exit_code is None and terminal.alive_until > timezone.now()


def create(
    session: Session, opener: User, workspace: Workspace, *, lane: Lane | None, size: tuple[int, int], command: str = ""
) -> Terminal:
    """In no transaction, since the shell must find the row. It has a home apart from the agent's."""
    rights.check(session, opener, lane)
    if running().filter(opener=opener).count() >= MOST_PER_USER:
        raise Conflict(f"You have {MOST_PER_USER} terminals open. Close one first.")
    limits, launcher = sandboxing.limits_of(session.project_id, opener), model_access.launcher(session)
    confinement = sandboxing.confinement_of(workspace, limits, home_of=None)
    if workspace.writable:  # a viewer can read its screen, where a secret could not be masked for certain
        launcher = launcher.providing(limits.provision.without_secrets())
    title = shorten(limits.provision.mask.apply(command), 200) or (lane.name if lane else "Terminal")
    patience = timezone.now() + timedelta(seconds=START_SECONDS)
    terminal = Terminal.objects.create(session=session, lane=lane, opener=opener, title=title, alive_until=patience)
    try:
        loop.wait_for(Shell(terminal, launcher, confinement, limits.provision.mask).start(*size, command))
    except Exception:
        dispose(terminal)
        raise
    topics.announce_holder_of(session)
    return terminal


def send(terminal: Terminal, order: Json) -> None:
    """It has left when this returns, so keys that are sent one after another arrive in order."""
    if not is_running(terminal):
        raise Conflict("This terminal has ended. Open another.")
    if not loop.wait_for(hint(topics.to_terminal(terminal.pk), order)):
        raise Conflict("The terminal can't be reached, because the broker is down.")


def dispose(terminal: Terminal) -> None:
    Terminal.objects.filter(pk=terminal.pk).delete()
    announce(topics.to_terminal(terminal.pk), {"dispose": True})
    announce(topics.of_terminal(terminal.pk))
    topics.announce_holder_of(terminal.session)


def drop_ended() -> None:
    if (ended := Terminal.objects.filter(alive_until__lt=timezone.now() - ENDED_KEPT)).exists():
        # Each keystroke from a page has left a receipt.
        typed = Receipt.objects.filter(action__endswith=".terminalWrite", created_at__lt=timezone.now() - ENDED_KEPT)
        delete_in_steps(typed, 1000)
        ended.delete()
