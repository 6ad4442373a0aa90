"""What is worth a push. Its words are fixed, so that nothing from a chat reaches a lock screen."""

from collections.abc import Iterator
from datetime import datetime

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.chat.inputs.requests import pending_for
from adeproj.core.wire import Wire
from adeproj.projects.access import projects_of
from adeproj.projects.models import Project
from cto import attention
from cto.delegation.models import Verification

ENDINGS = {"verified": "is verified", "failed": "failed its checks", "inconclusive": "could not be verified"}


class News(Wire):
    key: str
    title: str
    body: str
    url: str
    """A path on this server."""


def news_for(user: User, since: datetime) -> list[News]:
    projects = projects_of(user, Role.MEMBER)
    return [*(each for project in projects for each in _in_project(project, user, since)), *_personal(user, since)]


def waiting_count(user: User) -> int:
    in_projects = sum(attention.probe_attention(project.pk).count for project in projects_of(user))
    return in_projects + pending_for(user.pk).count()


def _in_project(project: Project, user: User, since: datetime) -> Iterator[News]:
    for each in attention.waiting_in(project.pk):
        if each.since > since:
            yield News(key=each.key, title=project.name, body=each.headline, url=each.url)
    verdicts = Verification.objects.filter(delegation__asked_by=user, delegation__lane__project=project)
    for verdict in verdicts.filter(reported_at__gt=since).only("delegation", "verdict"):
        url = f"/work?project={project.pk}&chat={verdict.delegation_id}&tab=proof"
        body = f"Work that you asked for {ENDINGS[verdict.verdict]}."
        yield News(key=str(verdict.pk), title=project.name, body=body, url=url)


def _personal(user: User, since: datetime) -> Iterator[News]:
    for item, chat in pending_for(user.pk).filter(created_at__gt=since).values_list("item_id", "turn__session"):
        yield News(
            key=item, title="adeproj", body="One of your chats needs an answer.", url=f"/chats/{chat}?card={item}"
        )
