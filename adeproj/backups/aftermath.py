"""The server went on after its backup was made. What it may have done since must not happen a second time."""

from dataclasses import dataclass

from django.db import connection

from adeproj.backups import disarming
from adeproj.chat import leases
from adeproj.chat.models import Heartbeat, Session
from adeproj.walls import audit, drafts
from adeproj.walls.models import Draft


@dataclass(frozen=True)
class Settled:
    stopped_acts: int
    """How many outward acts were on their way."""
    team_commands: list[str]
    """Those that give people their roles back."""


def settle(*, keep_access: bool) -> Settled:
    _forget_processes()
    tables = connection.introspection.table_names()
    with connection.cursor() as cursor:
        disarming.spend_what_works_once(cursor, tables)
        commands = [] if keep_access else disarming.revoke_access(cursor, tables)
    if not keep_access:
        Draft.objects.filter(status=Draft.Status.HELD).update(problem=disarming.HELD_AT_THE_TIME)
    leaving = list(Draft.objects.filter(status__in=(Draft.Status.APPROVED, Draft.Status.SENDING)))
    for draft in leaving:
        draft.problem = disarming.ON_ITS_WAY
        drafts.move(draft, Draft.Status.MAYBE_SENT, audit.SERVER, "restore")
    return Settled(len(leaving), commands)


def _forget_processes() -> None:
    """The first sweep ends the turns that were running. Runtimes rebuild their sessions from the transcript."""
    Heartbeat.objects.all().delete()
    leases.expire_all()
    Session.objects.update(warm_on="", resume_token="")
