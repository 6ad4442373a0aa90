"""Names as words."""

import re


def spaced(name: str) -> str:
    """`sendHTTPMail`, `send_http_mail` and `send-http:mail` all give "send http mail"."""
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)).lower()
