"""Which repository on GitHub is a project's own, and the token that opens it."""

import re
import time
from functools import lru_cache
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.dispatch import Signal

from adeproj.accounts import vault
from adeproj.core.errors import Conflict, InvalidArgument
from adeproj.projects.access import Member
from adeproj.projects.github.client import GitHub, has_token
from adeproj.projects.models import GitHubToken
from adeproj.walls import audit
from adeproj.walls.git import remotes
from adeproj.walls.models import Policy
from adeproj.walls.policy import policy_of

ALIAS_SECONDS = 300
REPOSITORY = r"^[A-Za-z0-9][\w-]*/\.?[\w-][\w.-]*$"
token_changed = Signal()
"""With `project_id`."""


def repository_at(url: str) -> str | None:
    """As `owner/name`."""
    site = remotes.identity(settings.GITHUB_URL, Path("/"))
    names = (each.removeprefix(site) for each in remotes.identities(url, Path("/")) if each.startswith(site))
    return next((name for name in names if re.match(REPOSITORY, name)), None)


def own_repositories(policy: Policy) -> dict[str, str]:
    """The address of each."""
    return {name: url for url in policy.own_remotes if (name := repository_at(url))}


def address_of(repository: str, policy: Policy) -> str:
    """Return where git reaches a repository on GitHub, which need not be the project's own."""
    return own_repositories(policy).get(repository.lower(), f"{settings.GITHUB_URL}/{repository}.git")


def is_ready(project_id: UUID) -> bool:
    """Return whether pull requests can be opened. Each turn of the CTO asks, so ssh's answers are kept for a while."""
    policy = policy_of(project_id)  # even with no token, since that settles the own remotes before an agent runs
    period = int(time.monotonic() // ALIAS_SECONDS)
    return has_token(project_id) and any(_is_on(settings.GITHUB_URL, url, period) for url in policy.own_remotes)


@lru_cache(maxsize=256)
def _is_on(_site: str, url: str, _period: int) -> bool:
    """The site and the period are only the cache's keys."""
    return repository_at(url) is not None


def github_of(project_id: UUID) -> GitHub:
    if not (own := own_repositories(policy_of(project_id))):
        raise Conflict(f"None of this project's own repositories is on {settings.GITHUB_URL}. Lanes land by a merge.")
    return GitHub(project_id, next(iter(own)))


def set_token(owner: Member, token: str | None) -> None:
    if token is None:
        GitHubToken.objects.filter(pk=owner.project.pk).delete()
    elif re.fullmatch(r"[!-~]+", token):
        GitHubToken.objects.update_or_create(project=owner.project, defaults={"sealed": vault.seal(token)})
    else:
        raise InvalidArgument("A GitHub token is one word of plain letters, digits and signs.")
    about = {"outcome": "changed" if token else "removed", "payload_hash": audit.digest(bool(token))}
    audit.record(owner.project.pk, owner.user.username, kind="setting", rule="github-token", **about)
    token_changed.send(GitHubToken, project_id=owner.project.pk)
