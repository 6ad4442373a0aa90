"""Putting a digest together."""

from datetime import datetime

from adeproj.chat.models import Spend
from adeproj.chat.usage import ledger
from adeproj.core.wire import Timestamp, Wire
from adeproj.projects.access import Member
from cto.digest import decisions, waiting, work
from cto.digest.items import DigestList


class Digest(Wire):
    since: Timestamp
    landed: DigestList
    failed: DigestList
    """What has not been mended since."""
    decided: DigestList
    waiting: DigestList
    """What this person can deal with now, however long it has waited."""
    spent: ledger.Totals
    """By the whole project."""

    @property
    def has_news(self) -> bool:
        """Spending alone is no news, and neither is what waited before."""
        is_new = any(item.at >= self.since for item in self.waiting.items)
        return is_new or any(each.total for each in (self.landed, self.failed, self.decided))


def digest_for(member: Member, since: datetime) -> Digest:
    project_id = member.project.pk
    return Digest(
        since=since,
        landed=work.landed(project_id, since),
        failed=work.failed(project_id, since),
        decided=decisions.decided(project_id, since),
        waiting=waiting.waiting_for(member),
        spent=ledger.totals(Spend.objects.filter(project=project_id, created_at__gte=since)),
    )
