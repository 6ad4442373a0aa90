from collections.abc import Mapping
from typing import Any, Literal

from django.conf import settings
from django.http.request import split_domain_port, validate_host


def origin_of(scope: Mapping[str, Any]) -> Literal["none", "own", "foreign"]:
    """Which page opened a socket. Native clients send no Origin. Another port of this host is another origin."""
    headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
    origin, host = headers.get(b"origin"), headers.get(b"host", "")
    if origin is None:
        return "none"
    if origin in settings.CSRF_TRUSTED_ORIGINS:
        return "own"
    known_host = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    return "own" if known_host and origin in (f"http://{host}", f"https://{host}") else "foreign"
