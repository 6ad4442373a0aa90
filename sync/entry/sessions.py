import time

from django.contrib import auth
from django.db import transaction
from django.http import HttpRequest

from adeproj.accounts import devices
from adeproj.accounts.models import Device, User

_BACKEND = "django.contrib.auth.backends.ModelBackend"
_LINK_USED_AT = "link_used_at"
RESET_SECONDS = 3600


def begin(request: HttpRequest, user: User, *, by_link: bool = False) -> None:
    auth.login(request, user, _BACKEND)
    if by_link:
        request.session[_LINK_USED_AT] = time.time()
    request.session.save()  # after another user's session was flushed, the new one has no key yet
    devices.browser_of(request)


def end(request: HttpRequest) -> None:
    if key := request.session.session_key:
        devices.revoke(Device.objects.filter(session_key=key))
    auth.logout(request)


def may_reset_password(request: HttpRequest) -> bool:
    """A link comes from the server's own shell, and is the way back for someone who has forgotten theirs."""
    return bool(time.time() - request.session.get(_LINK_USED_AT, 0) < RESET_SECONDS)


@transaction.atomic
def keep_only_this(request: HttpRequest, user: User) -> None:
    """After a change of password."""
    this = devices.browser_of(request)
    devices.revoke(user.devices.exclude(session_key=None).exclude(pk=this.pk))
    request.session.pop(_LINK_USED_AT, None)
    auth.update_session_auth_hash(request, user)
    Device.objects.filter(pk=this.pk).update(session_key=request.session.session_key)
