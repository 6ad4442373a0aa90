import secrets
from uuid import UUID

from django.db import models
from django.db.models import Q, QuerySet
from django.utils import timezone

from adeproj.accounts.models import Device, User
from adeproj.core.background.jobs import Job
from adeproj.projects.models import Lane, Project

NAME_LENGTH = 24


def new_name() -> str:
    return secrets.token_hex(NAME_LENGTH // 2)


class PreviewSettings(models.Model):
    """What an owner has set for a project's previews."""

    project = models.OneToOneField(Project, primary_key=True, on_delete=models.CASCADE, related_name="+")
    run_command = models.TextField(blank=True)

    @classmethod
    def command_of(cls, project_id: UUID) -> str:
        return cls.objects.filter(pk=project_id).values_list("run_command", flat=True).first() or ""


class Preview(Job):
    """A lane's app. The worker process that claims the row runs the app, and holds the claim for as long."""

    task = "previews.advance"

    class Status(models.TextChoices):
        STOPPED = "stopped"
        STARTING = "starting"
        RUNNING = "running"
        FAILED = "failed"

    LIVE = (Status.STARTING, Status.RUNNING)

    lane = models.OneToOneField(Lane, primary_key=True, on_delete=models.CASCADE, related_name="+")
    name = models.CharField(
        max_length=NAME_LENGTH, unique=True, default=new_name, help_text="The first label of its host name."
    )
    status = models.CharField(max_length=16, choices=Status, default=Status.STOPPED)
    reason = models.TextField(blank=True, help_text="Why it stopped or failed.")
    log = models.TextField(blank=True, help_text="The end of its output, masked.")
    run = models.PositiveIntegerField(default=0, help_text="How many times it has been started.")
    has_begun = models.BooleanField(default=False, help_text="A worker process has taken this run up.")
    started_by = models.ForeignKey(User, on_delete=models.CASCADE, related_name="+")
    started_at = models.DateTimeField(default=timezone.now)
    used_at = models.DateTimeField(default=timezone.now)
    socket = models.TextField(blank=True, help_text="The Unix socket that leads to the app.")
    setup_key = models.CharField(max_length=64, blank=True, help_text="A hash of what its last setup was run for.")

    @classmethod
    def live(cls) -> QuerySet["Preview"]:
        """Return those that are starting or running, without any whose process has died."""
        return cls.objects.filter(Q(has_begun=False) | Q(claimed_until__gt=timezone.now()), status__in=cls.LIVE)

    @property
    def is_orphaned(self) -> bool:
        """Whether the process that ran it has died, and no other has noted that yet."""
        return self.status in self.LIVE and self.has_begun and self.claimed_until <= timezone.now()


class Grant(models.Model):
    """One signed-in browser's way into one preview. It goes when that browser signs out."""

    preview = models.ForeignKey(Preview, on_delete=models.CASCADE, related_name="grants")
    device = models.ForeignKey(Device, on_delete=models.CASCADE, related_name="+")
    ticket_digest = models.CharField(max_length=64, unique=True, null=True, help_text="Until the ticket is used.")
    ticket_expires_at = models.DateTimeField()
    cookie_digest = models.CharField(max_length=64, unique=True, null=True)
    has_allowlist = models.BooleanField(default=False, help_text="The browser enforces Connection-Allowlist.")

    class Meta:
        constraints = (models.UniqueConstraint(fields=("preview", "device"), name="one_grant_per_browser"),)
