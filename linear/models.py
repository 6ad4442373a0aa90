import uuid
from uuid import UUID

from django.conf import settings
from django.db import models

from adeproj.accounts.models import User
from adeproj.core.background.jobs import Job
from adeproj.projects.models import Lane, Project


class OAuthClient(models.Model):
    """The Linear application. A sign-in and its tokens keep the one with which they began."""

    client_id = models.TextField(blank=True)
    sealed_client_secret = models.TextField(blank=True)

    class Meta:
        abstract = True

    @property
    def client(self) -> dict[str, str]:
        return {"client_id": self.client_id, "sealed_client_secret": self.sealed_client_secret}


class Setup(OAuthClient):
    """What owners have set. It outlasts a connection."""

    project = models.OneToOneField(Project, primary_key=True, on_delete=models.CASCADE, related_name="+")
    standing_yes = models.BooleanField(default=False, help_text="For agents' changes of state, assignee and labels.")
    live_status = models.BooleanField(null=True, help_text="Unset: as the server's environment says.")
    farewell = models.TextField(blank=True, help_text="What owners should know of how the last connection ended.")

    @classmethod
    def of(cls, project_id: UUID) -> "Setup":
        return cls.objects.filter(pk=project_id).first() or cls(pk=project_id)

    @property
    def reflects_status(self) -> bool:
        return bool(settings.LINEAR_LIVE_STATUS if self.live_status is None else self.live_status)


class Credential(OAuthClient):
    """An API key or, with a client, OAuth's tokens."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    project = models.OneToOneField(Project, on_delete=models.CASCADE, related_name="+")
    sealed_token = models.TextField()
    sealed_refresh_token = models.TextField(blank=True)
    expires_at = models.DateTimeField(null=True)
    viewer_id = models.TextField()
    viewer_name = models.TextField()
    workspace_id = models.TextField()
    workspace_name = models.TextField()
    revision = models.PositiveIntegerField(default=0, help_text="Raised by a change, which outdates what is cached.")

    @property
    def is_oauth(self) -> bool:
        return bool(self.client_id)


class SignIn(OAuthClient):
    """One pass through OAuth."""

    class Status(models.TextChoices):
        PENDING = "pending"
        COMPLETED = "completed"
        FAILED = "failed"
        EXPIRED = "expired"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="+")
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="+")
    state_hash = models.CharField(max_length=64, unique=True)
    sealed_verifier = models.TextField(blank=True, help_text="Emptied by whoever brings the code, so it is used once.")
    redirect_uri = models.TextField()
    status = models.CharField(max_length=16, choices=Status, default=Status.PENDING)
    problem = models.TextField(blank=True)
    expires_at = models.DateTimeField()


class IssueLink(Job):
    """A lane that works on an issue, and what Linear has been told of it."""

    task = "linear.reflect"

    lane = models.OneToOneField(Lane, primary_key=True, on_delete=models.CASCADE, related_name="issue_link")
    chat_id = models.UUIDField()
    workspace_id = models.TextField()
    issue_id = models.TextField(db_index=True)
    identifier = models.TextField()
    branch = models.TextField()
    by_a_person = models.BooleanField(help_text="An agent's work gets cards only under live status.")
    told = models.JSONField(default=dict, help_text="Each step that is behind it, and each card's last words.")
    failures = models.PositiveSmallIntegerField(default=0)
    problem = models.TextField(blank=True)
