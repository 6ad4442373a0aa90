"""An owner's changes to how work is checked and landed."""

import httpx
from django.db import transaction

from adeproj.core.errors import Conflict, Forbidden, InvalidArgument
from adeproj.core.wire import Json
from adeproj.projects.access import Member
from adeproj.projects.topics import announce_project
from adeproj.providers import runtimes
from adeproj.providers.catalog.vendors import is_web_address
from adeproj.providers.protocol import Selection
from adeproj.sandbox.network.hosts import is_plainly_private
from adeproj.walls import audit
from cto.delegation.checks.schema import Check
from cto.delegation.models import WorkSettings


@transaction.atomic
def update(owner: Member, changes: Json) -> None:
    rules = WorkSettings.objects.select_for_update(no_key=True).get(pk=WorkSettings.of(owner.project.pk).pk)
    if changes.get("live_url", rules.live_url) != rules.live_url:
        _check_live_url(owner, changes["live_url"])
        rules.live_url_by_admin = owner.user.is_admin
    for name, value in changes.items():
        setattr(rules, name, value)
    if not rules.live_commit_path.startswith("/"):
        raise InvalidArgument("liveCommitPath: it must be a path, such as /version.")
    Check.parse({"kind": "url", "url": rules.live_commit_path, "header": rules.live_commit_header})
    if rules.land_verified and not rules.test_command:
        raise Conflict("Verified lanes can land by themselves only where there is a test command.")
    if bool(rules.review_provider) != bool(rules.review_model):
        raise InvalidArgument("reviewModel: give it together with reviewProvider, or leave both empty.")
    if rules.review_model:
        runtimes.checked(Selection(provider=rules.review_provider, model=rules.review_model))
    rules.save()
    about = {"kind": "setting", "rule": "work", "outcome": "changed", "payload_hash": audit.digest(changes)}
    audit.record(owner.project.pk, owner.user.username, **about)
    announce_project(owner.project.pk)


def _check_live_url(owner: Member, url: str) -> None:
    if not url:
        return
    if not is_web_address(url) or httpx.URL(url).userinfo:
        raise InvalidArgument("liveUrl: it must be an address such as https://shop.example.com, with no password.")
    if not owner.user.is_admin and is_plainly_private(httpx.URL(url).netloc.decode()):
        raise Forbidden("That address is within the server's own network, so only an admin may set it.")
