import os
from typing import Any

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "adeproj.settings")
django.setup(set_prefix=False)  # the imports below need it

from channels.auth import AuthMiddlewareStack  # noqa: E402
from channels.routing import ProtocolTypeRouter, URLRouter  # noqa: E402
from django.conf import settings  # noqa: E402
from django.urls import path, re_path  # noqa: E402
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware  # noqa: E402

from adeproj.core.system import slow_imports  # noqa: E402
from adeproj.overrides.http_handler import PooledHandler  # noqa: E402
from sync.previews.routing import with_previews  # noqa: E402
from sync.socket.consumer import SyncConsumer  # noqa: E402


async def mcp(scope: Any, receive: Any, send: Any) -> None:
    """Its library takes a second to import, and most servers never need it."""
    await (await slow_imports.load("sync.mcp")).application(scope, receive, send)


http = URLRouter([re_path(r"^mcp/?$", mcp), re_path("", PooledHandler())])  # type: ignore[arg-type,list-item]
sockets = URLRouter([path("sync", SyncConsumer.as_asgi())])  # type: ignore[arg-type,list-item]
application = with_previews(ProtocolTypeRouter({"http": http, "websocket": AuthMiddlewareStack(sockets)}))
if settings.PUBLIC_URL:  # a proxy on this host may say whom it speaks for
    application = ProxyHeadersMiddleware(application, ["127.0.0.1", "::1"])
