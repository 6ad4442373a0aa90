import uuid
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from django.db import models
from django.utils import timezone

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.core.system.files import stamp_of


class Project(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=255)
    root = models.TextField(unique=True)
    time_zone = models.CharField(max_length=64)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ("created_at",)

    def __str__(self) -> str:
        return self.name

    @property
    def is_removed(self) -> bool:
        """No one is left who could stop the server's own work for it, so that rests."""
        return not self.memberships.exists()

    @property
    def has_folder(self) -> bool:
        """Whether its repository is still where it was."""
        return stamp_of(Path(self.root, ".git")) is not None

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(ZoneInfo(self.time_zone))


class Membership(models.Model):
    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role)

    class Meta:
        constraints = (models.UniqueConstraint(fields=("project", "user"), name="one_role_per_project"),)

    def __str__(self) -> str:
        return f"{self.user} in {self.project}"


class Invitation(models.Model):
    """A link that makes one person a member. It is deleted when it is used."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="invitations")
    inviter = models.ForeignKey(User, on_delete=models.CASCADE, related_name="+")
    role = models.CharField(max_length=16, choices=Role)
    note = models.CharField(max_length=100, blank=True, help_text="Whom it is meant for.")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    class Meta:
        ordering = ("id",)


class Lane(models.Model):
    """A checkout in which chats work. The primary lane is the project's own folder."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="lanes")
    name = models.CharField(max_length=255)
    path = models.TextField()
    is_primary = models.BooleanField(default=False)
    description = models.TextField(blank=True)
    base_branch = models.TextField(blank=True, help_text="Where it started, and where it lands.")
    base_commit = models.CharField(max_length=64, blank=True, help_text="Where it had left its base, when it landed.")
    landed_commit = models.CharField(max_length=64, blank=True, help_text="The last of its own that landed.")
    merge_commit = models.CharField(max_length=64, blank=True, help_text="What that became on its base.")
    landed_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    archived_at = models.DateTimeField(null=True)
    deleted_at = models.DateTimeField(null=True, help_text="The row stays, for its chats and their proof.")

    class Meta:
        ordering = ("created_at",)
        constraints = (
            models.UniqueConstraint(fields=("project",), condition=models.Q(is_primary=True), name="one_primary_lane"),
        )

    def __str__(self) -> str:
        return self.name

    @property
    def folder(self) -> Path:
        return Path(self.path)


class PullRequest(models.Model):
    """A lane's, as GitHub last described it."""

    class State(models.TextChoices):
        OPEN = "open"
        CLOSED = "closed"
        MERGED = "merged"

    lane = models.ForeignKey(Lane, on_delete=models.CASCADE, related_name="pull_requests")
    repository = models.TextField(help_text="owner/name")
    number = models.PositiveIntegerField()
    url = models.TextField()
    state = models.CharField(max_length=8, choices=State)
    in_merge_queue = models.BooleanField(default=False)
    seen_commit = models.CharField(max_length=64, blank=True, help_text="Its head, if the last look read all of it.")
    seen_checks = models.CharField(max_length=8, blank=True, help_text="The state of that commit's checks.")
    changes_requested = models.BooleanField(default=False, help_text="By someone with write access.")
    has_unsent_feedback = models.BooleanField(default=False)
    handled = models.JSONField(default=list, help_text="The keys of the comments and failed runs that are dealt with.")
    feedback_rounds = models.PositiveSmallIntegerField(default=0)
    feedback_commit = models.CharField(
        max_length=64, blank=True, help_text="The lane's, until its worker has answered."
    )
    refusals = models.JSONField(default=dict, help_text="How often in a row GitHub refused each part of a look.")
    refused_token = models.CharField(max_length=64, blank=True, help_text="The version of the token that it refused.")

    class Meta:
        ordering = ("id",)
        constraints = (models.UniqueConstraint(fields=("lane", "repository", "number"), name="one_row_per_request"),)


class GitHubToken(models.Model):
    project = models.OneToOneField(Project, primary_key=True, on_delete=models.CASCADE, related_name="+")
    sealed = models.TextField()
