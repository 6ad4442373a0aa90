"""`/healthz`."""

from celery import current_app
from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache

from adeproj.chat.running import worker


@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    """200 when a turn could run now."""
    problem = _problem()
    return JsonResponse({"ok": problem is None, "problem": problem}, status=503 if problem else 200)


def _problem() -> str | None:
    try:
        if not worker.any_alive():
            return "No worker is running. Start one with `ade worker`."
    except DatabaseError:
        return "The database does not answer."
    try:
        with current_app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
    except Exception:
        return "The broker does not answer."
    return None
