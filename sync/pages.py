from django.conf import settings
from django.contrib import auth
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from adeproj.accounts.models import User
from adeproj.accounts.program import ade_command
from adeproj.accounts.tokens import redeem_sign_in_code
from cto.identity.personalities import PRESETS


@login_required(redirect_field_name=None)
@never_cache
def cto(request: HttpRequest) -> HttpResponse:
    assert isinstance(request.user, User)
    boot = {
        "user": {"name": request.user.username, "isAdmin": request.user.is_admin},
        "csrfToken": get_token(request),
        "personalities": [
            {"id": key, "label": preset.label, "description": preset.description} for key, preset in PRESETS.items()
        ],
    }
    return render(request, "cto.html", {"boot": boot})


@require_GET  # a link checker's HEAD must not use the link up
@never_cache
def sign_in(request: HttpRequest, code: str = "") -> HttpResponse:
    if code and (user := redeem_sign_in_code(code)):
        auth.login(request, user)
    if request.user.is_authenticated:
        return redirect("cto")
    context = {"link_failed": bool(code), "ade_command": ade_command()}
    return render(request, "sign_in.html", context, status=403 if code else 200)


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    return redirect(settings.LOGIN_URL)
