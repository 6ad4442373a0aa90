import os

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "adeproj.settings")
http = get_asgi_application()  # sets Django up, which the imports below need

from channels.auth import AuthMiddlewareStack  # noqa: E402
from channels.routing import ProtocolTypeRouter, URLRouter  # noqa: E402
from django.urls import path  # noqa: E402

from sync.consumer import SyncConsumer  # noqa: E402

sockets = URLRouter([path("sync", SyncConsumer.as_asgi())])  # type: ignore[arg-type,list-item]
application = ProtocolTypeRouter({"http": http, "websocket": AuthMiddlewareStack(sockets)})
