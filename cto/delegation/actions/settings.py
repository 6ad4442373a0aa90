from typing import Annotated

from django.conf import settings
from pydantic import Field, StringConstraints

from adeproj.accounts.roles import Role
from adeproj.chat.context.permissions import PermissionMode
from adeproj.core.wire import Args, Wire
from adeproj.projects.access import Member, project_command
from adeproj.projects.github.client import has_token
from adeproj.projects.topics import announce_project
from adeproj.walls.git import forge
from adeproj.walls.policy import policy_of
from cto import seats
from cto.delegation import work_settings
from cto.delegation.models import Environment, WorkSettings

Line = Annotated[str, StringConstraints(strip_whitespace=True, max_length=4000)]


class Rules(Wire):
    test_command: str
    """A check of every delegation."""
    setup_command: str
    """Installs dependencies in each lane and each check."""
    check_seconds: int
    max_workers: int
    max_attempts: int
    worker_permission_mode: str
    land_verified: bool
    review: bool
    """A model reads verified work."""
    review_provider: str
    review_model: str
    """Both are empty while the reviewer runs on each worker's own model."""
    live_url: str
    live_commit_path: str
    live_commit_header: str


class GitHubSetup(Wire):
    site: str
    repository: str | None
    has_token: bool


class Settings(Rules):
    suggested_test_command: str | None
    github: GitHubSetup


class Update(Args):
    """Fields that are left out stay as they are."""

    test_command: Line | None = None
    setup_command: Line | None = None
    check_seconds: int | None = Field(None, ge=1, le=4 * 3600)
    max_workers: int | None = Field(None, ge=1, le=32)
    max_attempts: int | None = Field(None, ge=1, le=10)
    worker_permission_mode: PermissionMode | None = None
    land_verified: bool | None = Field(None, strict=True)
    review: bool | None = Field(None, strict=True)
    review_provider: str | None = Field(None, max_length=32)
    review_model: str | None = Field(None, max_length=200)
    live_url: Line | None = None
    live_commit_path: Line | None = None
    live_commit_header: str | None = Field(None, max_length=100)


class SetToken(Args):
    token: Line | None
    """Null removes it."""


@project_command("work.getSettings", Role.VIEWER, people_only=True)
def get_settings(member: Member, args: Args) -> Settings:
    """How work is checked and landed."""
    key = member.project.pk
    # Where the folder can't be read, the last scan still knows.
    suggested = Environment.of(key).found.settings.test_command or (seats.seat_of(key).scan or {}).get(
        "suggestedTestCommand"
    )
    repository = next(iter(forge.own_repositories(policy_of(key))), None)
    return Settings(
        **dict(Rules.model_validate(WorkSettings.of(key), from_attributes=True)),
        suggested_test_command=suggested,
        github=GitHubSetup(site=settings.GITHUB_URL, repository=repository, has_token=has_token(key)),
    )


@project_command("work.updateSettings", Role.OWNER)
def update_settings(member: Member, args: Update) -> Settings:
    """Change them. A delegation keeps the checks with which it began."""
    work_settings.update(member, args.model_dump(by_alias=False, exclude_none=True))
    return get_settings(member, Args())


@project_command("work.setGitHubToken", Role.OWNER)
def set_github_token(member: Member, args: SetToken) -> Settings:
    """Save the token for pushes and pull requests, encrypted. No command gives it back."""
    forge.set_token(member, args.token)
    announce_project(member.project.pk)
    return get_settings(member, Args())
