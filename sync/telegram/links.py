"""Whose Telegram chat is whose, and which project it talks to."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.dispatch import receiver
from django.utils import timezone

from adeproj.accounts import devices
from adeproj.accounts.models import User
from adeproj.accounts.tokens import digest_of
from adeproj.core.db.durability import make_durable
from adeproj.projects.access import projects_of
from adeproj.projects.models import Project
from cto.seats import thread_of
from sync.telegram.models import Bot, Link, LinkCode

CODE_LIFETIME = timedelta(minutes=10)


def new_code(user: User) -> str:
    code = secrets.token_urlsafe(24)
    fields = {"digest": digest_of(code), "expires_at": timezone.now() + CODE_LIFETIME}
    LinkCode.objects.update_or_create(user=user, defaults=fields)
    return code


@receiver(devices.codes_ended)
def _end_code(user_id: int, **_: object) -> None:
    LinkCode.objects.filter(user=user_id).delete()


@transaction.atomic
def redeem(bot: Bot, code: str, chat_id: int, name: str) -> Link | None:
    found = LinkCode.objects.filter(digest=digest_of(code), expires_at__gt=timezone.now(), user__is_active=True).first()
    if not found:
        return None
    Link.objects.filter(Q(user=found.user) | Q(chat_id=chat_id)).delete()
    link = bot.links.create(user=found.user, chat_id=chat_id, name=name[:200])
    found.delete()
    make_durable()
    if project := projects_of(link.user).first():
        turn_to(link, project)
    return link


def turn_to(link: Link, project: Project) -> None:
    thread = thread_of(project.pk)
    link.project, link.seen_through = project, thread.last_sequence if thread else 0
    link.save(update_fields=("project", "seen_through"))
