"""Reading a login file, as far as lending it takes. Most are JSON, with their tokens under much the same names."""

import json
from collections.abc import Iterator
from typing import Any

_ACCESS = ("access", "accessToken", "access_token")
_REFRESH = ("refresh", "refreshToken", "refresh_token")
_TOKENS = (*_ACCESS, *_REFRESH, "id_token")
_DATES = ("expires", "expiresAt", "refreshTokenExpiresAt", "last_refresh")
_ACCOUNTS = ("account_id", "accountId")
_FOR_MCP_SERVERS = ("mcpOAuth", "mcpOAuthClientConfig", "pluginSecrets")
Place = tuple[str, ...]


def lendable(login: bytes) -> bytes:
    """Return a login without the credentials for other services that Claude Code keeps in the same file."""
    table = _table(login)
    if table is None or table.keys().isdisjoint(_FOR_MCP_SERVERS):
        return login
    return json.dumps({key: value for key, value in table.items() if key not in _FOR_MCP_SERVERS}).encode()


def tokens_in(login: bytes) -> set[str]:
    return {value for place, value in _leaves(_table(login)) if place[-1] in _TOKENS and isinstance(value, str)}


def is_personal(login: bytes) -> bool:
    """Tell whether a person signed in to make it, and it is not just a list of keys or models."""
    table = _table(login)
    return bool(login.strip()) if table is None else any(place[-1] in _REFRESH for place, _ in _leaves(table))


def renewed(real: bytes, lent: bytes) -> bytes | None:
    """Return the real login with a copy's new tokens, and no other change. Return None if the copy is no renewal."""
    table, copy = _table(real), _table(lent)
    if table is None:  # it is encrypted, so only its size can tell
        return lent if lent != real and len(real) / 2 < len(lent) < len(real) * 2 else None
    old, new = dict(_leaves(table)), dict(_leaves(copy))
    if any(new.get(place) != value for place, value in old.items() if place[-1] in _ACCOUNTS):
        return None
    changed = {
        place: new.get(place)
        for place, value in old.items()
        if place[-1] in (*_TOKENS, *_DATES) and place[0] not in _FOR_MCP_SERVERS and new.get(place) != value
    }
    if not any(place[-1] in (*_ACCESS, *_REFRESH) for place in changed):
        return None
    if not all(_may_follow(place[-1], old[place], value) for place, value in changed.items()):
        return None
    for (*steps, name), value in changed.items():
        holder = table
        for step in steps:
            holder = holder[step]
        holder[name] = value
    return json.dumps(table, indent=2).encode()


def _may_follow(name: str, old: Any, new: Any) -> bool:
    if name in _TOKENS:
        return isinstance(new, str) and bool(new.strip())
    if name == "refreshTokenExpiresAt":  # it is worked out anew from a span, so it may come out a little earlier
        return isinstance(new, int | float | None)
    if isinstance(old, str):
        return isinstance(new, str) and new >= old
    return old is None or (isinstance(new, int | float) and new >= old)


def _table(login: bytes) -> dict[str, Any] | None:
    try:
        table = json.loads(login)
    except (ValueError, RecursionError):
        return None
    return table if isinstance(table, dict) else None


def _leaves(table: dict[str, Any] | None, above: Place = ()) -> Iterator[tuple[Place, Any]]:
    for key, value in (table or {}).items():
        if isinstance(value, dict) and len(above) < 4:
            yield from _leaves(value, (*above, key))
        else:
            yield (*above, key), value
