"""The way from a sandbox to the model, on which the proxy adds the key and masks the project's secrets."""

import asyncio
import json
from functools import partial

from adeproj.core.masking.values import SecretMask
from adeproj.providers.catalog import vendors
from adeproj.providers.protocol import Credentials, Setup
from adeproj.providers.sandboxing.needs import ProgramNeeds
from adeproj.sandbox.confined import Sandbox
from adeproj.sandbox.network.firewall import Refused, Route

PLACEHOLDER_KEY = "held-by-the-server"
# The key also opens what the account has stored at the vendor, such as its files.
_FOR_ASKING = (
    *("/v1/messages", "/v1/messages/count_tokens", "/v1/models"),
    *("/responses", "/responses/compact", "/chat/completions", "/models"),
)


def can_mask(needs: ProgramNeeds) -> bool:
    """Tell whether the program's requests to its model can be read on their way."""
    return not needs.logs_in or bool(needs.login_url)


def lay(sandbox: Sandbox, setup: Setup, needs: ProgramNeeds) -> Credentials:
    """Add the route for the chosen vendor, and return what the program is told. With no key, its login passes."""
    vendor = setup.selection.vendor
    prefix = vendors.prefix_of(vendor)
    key = vendors.key_for(vendor, setup.credentials)
    mask = sandbox.provision.mask
    usual = vendors.BASE_URLS.get(vendor) if key else needs.login_url if mask else None
    if not (address := setup.credentials.get(f"{prefix}_BASE_URL") or usual):
        return {}
    route = Route(
        address,
        key.headers if key else {},
        is_base=True,
        only=_FOR_ASKING if key else (),
        screen=partial(_masked, mask) if mask else None,
    )
    url, _ = sandbox.reach("model", route)
    return {f"{prefix}_BASE_URL": url} | ({key.name: PLACEHOLDER_KEY} if key else {})


async def _masked(mask: SecretMask, body: bytes) -> bytes:
    def without_secrets() -> bytes:
        request = json.loads(body)
        masked = mask.apply_within(request)
        return body if masked == request else json.dumps(masked).encode()

    try:
        return await asyncio.to_thread(without_secrets) if body else body
    except (ValueError, RecursionError):
        raise Refused("This project has secrets, so a request to the model must be plain JSON.") from None
