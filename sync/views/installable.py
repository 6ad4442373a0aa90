"""What lets the pages be installed, and open offline."""

import json
from functools import cache
from pathlib import Path

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.templatetags.static import static
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from adeproj.core.assets import files_in


@require_safe
def manifest(request: HttpRequest) -> JsonResponse:
    icons = [
        {"src": static(f"icon-{side}.png"), "sizes": f"{side}x{side}", "type": "image/png", "purpose": "any maskable"}
        for side in (192, 512)
    ]
    about = {"name": "adeproj", "id": "/", "start_url": "/", "display": "standalone", "background_color": "#4f55d6"}
    return JsonResponse(about | {"icons": icons}, content_type="application/manifest+json")


@require_safe
@cache_control(no_cache=True)
def service_worker(request: HttpRequest) -> HttpResponse:
    """From the root, since a worker reaches only the pages below its own address."""
    return HttpResponse(_worker_script(), content_type="text/javascript")


@cache
def _worker_script() -> str:
    """Its text changes with any file, which is what makes browsers install it anew."""
    folder = Path(settings.STATICFILES_DIRS[0])
    files = [static(path.relative_to(folder).as_posix()) for path in files_in(folder)]
    release = {"folder": settings.STATIC_URL, "files": files}
    scripts = ", ".join(json.dumps(static(f"js/worker/{name}.js")) for name in ("offline", "push"))
    return f"const RELEASE = {json.dumps(release)};\nimportScripts({scripts});\n"
