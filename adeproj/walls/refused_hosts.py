"""What follows when the sandbox refuses a host: an entry in the audit log, and a card that asks an owner."""

from collections.abc import Iterable
from contextlib import suppress
from uuid import UUID

from adeproj.core.errors import Refusal
from adeproj.projects.access import Member
from adeproj.walls import audit, drafts
from adeproj.walls.acts.allow_host import AllowHost
from adeproj.walls.acts.base import hash_of
from adeproj.walls.models import Draft

MOST_HELD = 5
"""Tests that call many hosts must not crowd out the project's other drafts."""


def record(project_id: UUID | None, actor: str, host: str) -> None:
    about = {"kind": "network", "rule": "allowlist", "outcome": "refused", "payload_hash": audit.digest(host)}
    audit.record(project_id, actor, **about)


def ask_to_allow(member: Member, host: str) -> bool:
    """Hold a card for the host, unless one was denied before. Tell whether an owner is being asked."""
    with suppress(Refusal):  # it is no name that could be listed, or too many drafts wait
        act = AllowHost.parse({"host": host})
        cards = Draft.objects.filter(project=member.project, kind=act.kind)
        latest = cards.filter(payload_hash=hash_of(act.kind, act.dump())).last()
        if latest and latest.status in (*Draft.OPEN, Draft.Status.DENIED):
            return latest.status != Draft.Status.DENIED
        if cards.filter(status=Draft.Status.HELD).count() < MOST_HELD:
            return bool(drafts.propose(member, act))
    return False


def explain(hosts: Iterable[str]) -> str:
    return f"The sandbox refused the connection to {', '.join(hosts)}, which this project does not allow."
