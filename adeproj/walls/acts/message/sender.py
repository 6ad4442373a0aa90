import html

import httpx

from adeproj.walls.acts.base import NotSent
from adeproj.walls.acts.message import Message, webhook_url
from adeproj.walls.models import Policy

TIMEOUT_SECONDS = 30


def send(message: Message, policy: Policy) -> str:
    # Slack reads <…> as a mention, or as a link that hides its address.
    body = {"text": html.escape(message.text, quote=False)}
    try:
        with httpx.stream("POST", webhook_url(policy), json=body, timeout=TIMEOUT_SECONDS) as response:
            status = response.status_code
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.InvalidURL):
        raise NotSent("The webhook's server can't be reached.") from None
    if 300 <= status < 500:
        raise NotSent(f"The webhook refused it with HTTP {status}.")
    response.raise_for_status()  # a gateway may fail after it has passed the message on
    return ""
