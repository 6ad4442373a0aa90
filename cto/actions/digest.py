from datetime import timedelta

from django.utils import timezone
from pydantic import Field

from adeproj.accounts.roles import Role
from adeproj.core.wire import Args, Wire
from adeproj.projects.access import Member, project_command
from cto.digest import absences
from cto.digest.summary import Digest, digest_for


class GetDigest(Args):
    hours: int | None = Field(None, ge=1, le=9000)


class Welcome(Wire):
    digest: Digest | None
    """Of an absence in which something happened, until it is dismissed."""


@project_command("cto.getDigest", Role.VIEWER)
def get_digest(member: Member, args: GetDigest) -> Digest:
    """What landed, failed, was decided, was spent and waits, since the user was last here."""
    since = timezone.now() - timedelta(hours=args.hours) if args.hours else absences.start_of_news(member)
    return digest_for(member, since)


# A viewer may use these two, since they change only the caller's own row.
@project_command("cto.noteVisit", Role.VIEWER, people_only=True)
def note_visit(member: Member, args: Args) -> Welcome:
    """Note that you have the thread in front of you. After an absence, this gives its digest."""
    return Welcome(digest=absences.note_visit(member))


@project_command("cto.dismissDigest", Role.VIEWER, people_only=True)
def dismiss_digest(member: Member, args: Args) -> Welcome:
    """Put away the digest of your absence."""
    absences.dismiss(member)
    return Welcome(digest=None)
