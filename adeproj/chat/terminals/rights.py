"""A terminal outlives the request that opened it, so what allowed it is asked again while it runs."""

from uuid import UUID

from adeproj.accounts.models import User
from adeproj.chat.context import sandboxing
from adeproj.chat.models import Session, Terminal
from adeproj.chat.surfaces import surface_of
from adeproj.core.errors import Forbidden, NotFound
from adeproj.projects.lanes import folders
from adeproj.projects.lanes.reading import checkout_of
from adeproj.projects.models import Lane
from adeproj.sandbox.confinement import Allowlist
from adeproj.walls.judge import consent


def check(session: Session, opener: User, lane: Lane | None) -> None:
    if not (opener.is_admin or consent.shells_allowed()):
        raise Forbidden(consent.NO_CONSENT)
    surface_of(session).check_author(session, opener)
    surface_of(session).workspace(session)
    if lane:
        checkout_of(folders.restore(lane))


def allowlist_now(terminal_id: UUID) -> Allowlist:
    """Refuses a terminal that could not be opened now."""
    rows = Terminal.objects.select_related("session__project", "session__owner", "opener", "lane")
    if not (terminal := rows.defer("screen", "scrollback").filter(pk=terminal_id).first()):
        raise NotFound("The terminal was closed.")
    check(terminal.session, terminal.opener, terminal.lane)
    return sandboxing.allowlist_of(terminal.session.project_id, terminal.opener)
