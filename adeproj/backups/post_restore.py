"""The server went on after its backup was made. What it may have done since must not happen a second time."""

from django.db import connection

from adeproj.backups import disarming
from adeproj.chat.models import Heartbeat, Session
from adeproj.chat.turns import leases
from adeproj.walls import audit, drafts
from adeproj.walls.models import Draft


def settle(*, keep_access: bool) -> int:
    """Disarm a restored state, and return how many outward acts were on their way."""
    _forget_processes()
    tables = connection.introspection.table_names()
    with connection.cursor() as cursor:
        disarming.spend_what_works_once(cursor, tables)
        if not keep_access:
            disarming.revoke_access(cursor, tables)
    if not keep_access:
        Draft.objects.filter(status=Draft.Status.HELD).update(problem=disarming.HELD_AT_THE_TIME)
    leaving = list(Draft.objects.filter(status__in=(Draft.Status.APPROVED, Draft.Status.SENDING)))
    for draft in leaving:
        draft.problem = disarming.ON_ITS_WAY
        drafts.move(draft, Draft.Status.MAYBE_SENT, audit.SERVER, "restore")
    return len(leaving)


def _forget_processes() -> None:
    """The first sweep ends the turns that were running. Runtimes rebuild their sessions from the transcript."""
    Heartbeat.objects.all().delete()
    leases.expire_all()
    Session.objects.update(warm_on="", resume_token="")
