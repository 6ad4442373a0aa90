"""The pages' HTML."""

from uuid import UUID

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from adeproj.accounts import devices
from adeproj.accounts.models import User
from adeproj.chat.context import logins
from adeproj.commands.registry import COMMANDS
from adeproj.core.wire import iso
from adeproj.projects.access import projects_of
from adeproj.providers.api.local import llama_record
from adeproj.providers.runtimes import DEFAULT_SELECTION
from adeproj.sandbox.probe import sandbox_problem
from cto.identity.personalities import PRESETS


@login_required(redirect_field_name=None)
@never_cache
def home(request: HttpRequest) -> HttpResponse:
    assert isinstance(request.user, User)
    return redirect("cto" if projects_of(request.user).exists() else "chats")


@login_required
@never_cache
def cto(request: HttpRequest) -> HttpResponse:
    personalities = [
        {"id": key, "label": preset.label, "description": preset.description} for key, preset in PRESETS.items()
    ]
    return _app_page(request, "cto.html", personalities=personalities)


@login_required
@never_cache
def chats(request: HttpRequest, session_id: UUID | None = None) -> HttpResponse:
    """The same page for every id, so that it tells nobody whether a chat exists."""
    runs_its_own_model = bool(llama_record.read(settings.ADE_HOME))
    preferred = "local/" if runs_its_own_model else DEFAULT_SELECTION.model
    return _app_page(request, "chats.html", preferredModelPrefix=preferred)


@login_required
@never_cache
def account(request: HttpRequest) -> HttpResponse:
    assert isinstance(request.user, User)
    return _app_page(request, "account.html", hasPassword=request.user.has_usable_password())


def _app_page(request: HttpRequest, template: str, **data: object) -> HttpResponse:
    assert isinstance(request.user, User)
    user = {
        "id": request.user.pk,
        "name": request.user.username,
        "isAdmin": request.user.is_admin,
        "hasLogins": logins.may_use(request.user),
        "joinedAt": iso(request.user.date_joined),
    }
    boot = {"user": user, "csrfToken": get_token(request), "deviceId": devices.browser_of(request).pk}
    boot["repeatableCommands"] = [name for name, command in COMMANDS.items() if command.repeatable]
    boot["hasSandbox"] = not sandbox_problem()
    return render(request, template, {"boot": boot | data})
