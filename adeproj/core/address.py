from django.conf import settings

ADDRESS_FILE = "address"
"""In the state folder. The server writes it when it starts."""


def server_url() -> str:
    """Where people's browsers reach this server."""
    recorded = settings.ADE_HOME / ADDRESS_FILE
    return str(settings.PUBLIC_URL or (recorded.read_text() if recorded.exists() else "http://127.0.0.1:8787"))
