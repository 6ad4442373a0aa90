"""What a project's owners have settled, and their changes to it."""

from pathlib import Path
from uuid import UUID

from django.db import transaction

from adeproj.accounts import vault
from adeproj.core.db.query_cache import cached_query
from adeproj.core.errors import Forbidden, InvalidArgument
from adeproj.projects.access import Member
from adeproj.projects.models import Project
from adeproj.projects.topics import announce_project
from adeproj.providers.catalog.vendors import is_web_address
from adeproj.sandbox.network.hosts import checked_host, is_plainly_private
from adeproj.walls import audit
from adeproj.walls.git import remotes
from adeproj.walls.models import Policy

FROZEN = "An owner has frozen everything outward in this project."


@cached_query
def policy_of(project_id: UUID) -> Policy:
    """It is made before the project's first turn, so the remotes that it takes are none of an agent's making."""

    def own_remotes() -> list[str]:
        return remotes.presumed_own(Path(Project.objects.get(pk=project_id).root))

    return Policy.objects.get_or_create(pk=project_id, defaults={"own_remotes": own_remotes})[0]


def allowed_hosts_of(project_id: UUID) -> list[str]:
    """Return them without making the policy, which would settle the project's own repositories too early."""
    return Policy.objects.filter(pk=project_id).values_list("allowed_hosts", flat=True).first() or []


def locked_policy(project_id: UUID) -> Policy:
    policy_of(project_id)
    return Policy.objects.select_for_update(no_key=True, of=("self",)).select_related("project").get(pk=project_id)


@transaction.atomic
def set_frozen(owner: Member, *, frozen: bool) -> None:
    policy = locked_policy(owner.project.id)
    policy.frozen = frozen
    _save(owner, policy, "freeze", frozen, "on" if frozen else "off")


@transaction.atomic
def set_own_remotes(owner: Member, urls: list[str]) -> None:
    policy, root = locked_policy(owner.project.id), Path(owner.project.root)
    for url in urls:
        if not url.isprintable() or (remotes.local_folder(url, root) and not url.startswith(("/", "file://"))):
            raise InvalidArgument(f"{url!r} is not a repository's address, such as git@example.com:team/shop.git.")
    policy.own_remotes = list(dict.fromkeys(map(remotes.without_credentials, urls)))
    _save(owner, policy, "own-remote", policy.own_remotes)


@transaction.atomic
def set_allowed_hosts(owner: Member, entries: list[str]) -> None:
    """The server's own network is a power over the host, so only what an admin lists may lie within it."""
    policy = locked_policy(owner.project.id)
    hosts = list(dict.fromkeys(map(checked_host, entries)))
    added = set(hosts) - set(policy.allowed_hosts)
    if not owner.user.is_admin:
        if private := sorted(filter(is_plainly_private, added)):
            raise Forbidden(f"{private[0]} is within the server's own network, so only an admin may allow it.")
        added = set()
    policy.allowed_hosts = hosts
    policy.private_hosts = [host for host in hosts if host in added or host in policy.private_hosts]
    _save(owner, policy, "allowlist", hosts)


@transaction.atomic
def allow_hosts(owner: Member, entries: list[str]) -> None:
    """Add to the allowed hosts. An admin's yes also vouches for an entry that another owner had made."""
    policy, added = locked_policy(owner.project.id), [*map(checked_host, entries)]
    if owner.user.is_admin:
        Policy.objects.filter(pk=policy.pk).update(private_hosts=[*policy.private_hosts, *added])
    set_allowed_hosts(owner, [*policy.allowed_hosts, *added])


@transaction.atomic
def set_webhook(owner: Member, url: str | None, label: str) -> None:
    if url is not None and not (is_web_address(url) and url.isascii() and url.isprintable() and " " not in url):
        raise InvalidArgument("The webhook must be an address such as https://hooks.slack.com/services/….")
    if url and not url.startswith("https://") and not owner.user.is_admin:
        raise Forbidden("Only an admin may set a webhook without HTTPS, which could reach into the server's network.")
    policy = locked_policy(owner.project.id)
    policy.sealed_webhook, policy.webhook_label = (vault.seal(url), label) if url else ("", "")
    _save(owner, policy, "webhook", policy.sealed_webhook, "changed" if url else "removed")


def _save(owner: Member, policy: Policy, rule: str, value: object, outcome: str = "changed") -> None:
    policy.save()
    announce_project(policy.pk)
    who = owner.user.username
    audit.record(policy.pk, who, kind="setting", rule=rule, outcome=outcome, payload_hash=audit.digest(value))
