"""What the rights of sockets rest on, read for all of them at once."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.contrib.sessions.models import Session as SignIn
from django.utils import timezone

from adeproj.accounts import devices
from adeproj.accounts.models import Device, User
from adeproj.projects.models import Membership
from sync.feeds.poll import Poll

CHECK_SECONDS = 3
_LISTED = ("project", "role", "project__name", "project__root", "project__time_zone")
"""What `projects.list` gives of a membership, and a client is told to read again."""


@dataclass(frozen=True)
class Holder:
    """A user, and the token or the sign-in with which a socket said hello."""

    user_id: int
    token_digest: str | None = None
    session_key: str | None = None


@dataclass(frozen=True)
class Access:
    credential: object
    """All that decides whether the credential is valid. While this stays the same, a valid one stays valid."""
    memberships: frozenset[tuple[Any, ...]]
    """Each begins with the project's id and the role."""


def read(holders: Collection[Holder]) -> dict[Holder, Access]:
    """Return each holder's access. Those are left out whose credential is gone, or whose user is not active."""
    users = User.objects.filter(pk__in={each.user_id for each in holders}, is_active=True)
    passwords = dict(users.values_list("pk", "password"))  # a sign-in ends when its user's password changes
    tokens = Device.objects.filter(digest__in={each.token_digest for each in holders} - {None})
    owners = dict(tokens.values_list("digest", "user"))
    devices.mark_all_seen(tokens)
    sign_ins = SignIn.objects.filter(pk__in={each.session_key for each in holders} - {None})
    signed_in = dict(sign_ins.filter(expire_date__gt=timezone.now()).values_list("pk", "session_data"))
    listed = defaultdict(set)
    for user_id, *row in Membership.objects.filter(user__in=passwords).values_list("user", *_LISTED):
        listed[user_id].add(tuple(row))
    found = {}
    for holder in (each for each in holders if each.user_id in passwords):
        memberships = frozenset(listed[holder.user_id])
        if owners.get(holder.token_digest) == holder.user_id:
            found[holder] = Access(holder.token_digest, memberships)
        elif holder.session_key in signed_in:
            found[holder] = Access((signed_in[holder.session_key], passwords[holder.user_id]), memberships)
    return found


poll = Poll(read, CHECK_SECONDS)
