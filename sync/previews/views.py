"""The way to a preview from the server's own host, where the browser's sign-in can be seen."""

from urllib.parse import urlencode, urlsplit

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from adeproj.accounts import devices
from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.core.errors import NotFound, Refusal
from adeproj.environments.provisions import may_hold_secrets
from adeproj.projects.access import admit, projects_of
from cto.previews import addresses, grants
from cto.previews.models import Preview

ENTRANCE = "/.ade-preview/enter"
"""The path on a preview's host at which a ticket is used."""
# All but /healthz, which the page then finds closed if the browser enforces this.
_TRIAL_ALLOWLIST = '("*://*:*/static/*" "*://*:*/previews/*" "*://*:*/manifest.webmanifest"); redirects=allow'


@require_GET
@login_required
@never_cache
def offer(request: HttpRequest, name: str) -> HttpResponse:
    """Show the page to which a link to a preview leads, in a browser that has not opened that preview yet."""
    try:
        preview = _preview_for(request, name)
    except Refusal as refusal:
        return _refusing(request, refusal)
    lane = preview.lane
    context = {
        "lane": lane,
        "is_live": Preview.live().filter(pk=preview.pk).exists(),
        "open_url": _with_path(request, reverse("open-preview", args=[name])),
        "lane_url": f"{reverse('work')}?{urlencode({'project': lane.project_id, **_place_of(preview)})}",
    }
    return render(request, "previews/offer.html", context)


@require_GET
@never_cache
def open_preview(request: HttpRequest, name: str) -> HttpResponse:
    """Send the browser to the preview's host with a ticket, once it has found out whether it enforces the allowlist."""
    # Any page, an app's included, can send a browser here. Only a press on one of the server's own gets a ticket.
    if not request.user.is_authenticated or request.headers.get("Sec-Fetch-Site") != "same-origin":
        return redirect(_with_path(request, reverse("preview", args=[name])))
    try:
        preview = _preview_for(request, name)
        address = addresses.address_of(name, server_port=urlsplit(f"//{request.get_host()}").port)
    except Refusal as refusal:
        return _refusing(request, refusal)
    answer = request.GET.get("allowlist")
    has_allowlist = answer == "yes"
    if not (has_allowlist or (answer == "no" and not may_hold_secrets(preview.lane))):
        return _check_browser(request, preview)
    ticket = grants.issue_ticket(preview, devices.browser_of(request), has_allowlist=has_allowlist)
    query = urlencode({"ticket": ticket, "path": request.GET.get("path", "/")})
    return redirect(f"{address.origin}{ENTRANCE}?{query}")


def _check_browser(request: HttpRequest, preview: Preview) -> HttpResponse:
    context = {
        "lane": preview.lane,
        "open_url": _with_path(request, request.path),
        "offer_url": reverse("preview", args=[preview.name]),
        "refusal": grants.NEEDS_ALLOWLIST if may_hold_secrets(preview.lane) else "",
    }
    response = render(request, "previews/check.html", context)
    response["Connection-Allowlist"] = _TRIAL_ALLOWLIST
    return response


def _preview_for(request: HttpRequest, name: str) -> Preview:
    assert isinstance(request.user, User)
    visible = Preview.objects.filter(lane__project__in=projects_of(request.user), lane__deleted_at=None)
    if not (preview := visible.filter(name=name).select_related("lane").first()):
        raise NotFound("There is no such preview, or you are not a member of its project.")
    admit(request.user, preview.lane.project_id, Role.MEMBER)
    return preview


def _place_of(preview: Preview) -> dict[str, object]:
    """Return where the Work page shows the preview. It lists a lane that has chats only through those."""
    chat = preview.lane.sessions.order_by("created_at").last()
    return {"chat": chat.pk, "tab": "preview"} if chat else {"lane": preview.pk, "tab": "preview"}


def _with_path(request: HttpRequest, url: str) -> str:
    return f"{url}?{urlencode({'path': request.GET.get('path', '/')})}"


def _refusing(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    return render(request, "previews/refused.html", {"problem": str(refusal)}, status=refusal.status)
