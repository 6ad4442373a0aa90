"""Where Linear sends a browser back to after a sign-in."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from adeproj.accounts.models import User
from adeproj.core.errors import Refusal, Unauthenticated
from linear import oauth


@require_GET
@never_cache
def from_linear(request: HttpRequest) -> HttpResponse:
    """Only in the browser of whoever began it, or a link could lend a stranger's workspace to their project."""
    try:
        if not isinstance(request.user, User):
            raise Unauthenticated("Sign in to adeproj in this browser, and load this page again.")
        sign_in = oauth.finish(oauth.begun_by(request.user), {name: request.GET.get(name, "") for name in request.GET})
    except Refusal as refusal:
        return render(request, "linear_callback.html", {"problem": str(refusal)}, status=refusal.status)
    return redirect(f"/linear?project={sign_in.project_id}")
