import uuid

from django.db import models
from django.utils import timezone

from adeproj.accounts.models import User
from adeproj.projects.models import Project


class Policy(models.Model):
    """What a project's owners have settled. Its row is the lock under which the project's drafts change."""

    project = models.OneToOneField(Project, primary_key=True, on_delete=models.CASCADE, related_name="+")
    frozen = models.BooleanField(default=False, help_text="Nothing leaves, even with a yes.")
    own_remotes = models.JSONField(default=list, help_text="Kept here, since a checkout's own list can be edited.")
    allowed_hosts = models.JSONField(default=list, help_text="What sandboxed agents may reach.")
    private_hosts = models.JSONField(default=list, help_text="Those that an admin listed, so they may be private.")
    webhook_label = models.CharField(max_length=80, blank=True)
    sealed_webhook = models.TextField(blank=True, help_text="Encrypted, since its address is its password.")


class ShellConsent(models.Model):
    """While one exists, agents have shells on a server with several users and no sandbox."""

    given_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    given_at = models.DateTimeField(default=timezone.now)


class Draft(models.Model):
    """An outward act that an agent asked for."""

    class Status(models.TextChoices):
        HELD = "held"
        APPROVED = "approved"
        SENDING = "sending"
        SENT = "sent"
        MAYBE_SENT = "maybe_sent", "May have been sent"
        DENIED = "denied"
        WITHDRAWN = "withdrawn"  # it no longer fits, or a later one took its place
        FAILED = "failed"  # it needed no yes, so nobody is there to try it again

    OPEN = (Status.HELD, Status.APPROVED, Status.SENDING)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="+", db_index=False)
    kind = models.CharField(max_length=32)
    payload = models.JSONField()
    payload_hash = models.CharField(max_length=64)
    status = models.CharField(max_length=16, choices=Status, default=Status.HELD, db_index=True)
    problem = models.TextField(blank=True, help_text="What went wrong at the last try.")
    asked_for = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+", help_text="Whose agent drafted it.")
    turn_id = models.UUIDField(null=True, help_text="Unset for an agent outside this server.")
    edited_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    decided_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    note = models.TextField(blank=True, help_text="For the agent, from whoever decided.")
    queued_at = models.DateTimeField(null=True, help_text="Since then it has been approved, and has waited its turn.")
    created_at = models.DateTimeField(default=timezone.now)
    changed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ("created_at",)
        indexes = (models.Index(fields=("project", "payload_hash")),)


class Yes(models.Model):
    """The token that lets one draft leave, once, as it was when it was given."""

    draft = models.ForeignKey(Draft, on_delete=models.CASCADE, related_name="yeses")
    kind = models.CharField(max_length=32)
    payload_hash = models.CharField(max_length=64)
    given_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    expires_at = models.DateTimeField()
    spent_at = models.DateTimeField(null=True)


class AuditFields(models.Model):
    at = models.DateTimeField()
    project = models.ForeignKey(Project, null=True, on_delete=models.DO_NOTHING, db_constraint=False, related_name="+")
    actor = models.CharField("who", max_length=200)
    kind = models.CharField(max_length=64)
    rule = models.CharField(max_length=64)
    outcome = models.CharField(max_length=32)
    subject = models.CharField(max_length=64, blank=True, help_text="The id of the draft or the tool call.")
    payload_hash = models.CharField(max_length=64)

    class Meta:
        abstract = True


class AuditEntry(AuditFields):
    """One decision. Triggers refuse to change or delete it, so it outlives whatever it names."""

    sequence = models.PositiveBigIntegerField(primary_key=True)
    previous_hash = models.CharField(max_length=64)
    hash = models.CharField(max_length=64)

    class Meta:
        ordering = ("-sequence",)
        verbose_name_plural = "audit entries"

    def __str__(self) -> str:
        return f"Audit entry {self.sequence}"


class UnchainedEntry(AuditFields):
    """A decision that was stored while another writer had the log's lock. The next one moves it into the log."""


class AuditHead(models.Model):
    """Where the log ends. Its one row is the lock under which the log grows."""

    sequence = models.PositiveBigIntegerField(default=0)
    hash = models.CharField(max_length=64, blank=True)
