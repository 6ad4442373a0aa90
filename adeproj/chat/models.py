import uuid

from django.db import models
from django.utils import timezone

from adeproj.accounts.models import User
from adeproj.projects.models import Lane, Project
from adeproj.providers.protocol import Selection


class Session(models.Model):
    """One chat. Its row is the lock under which its turns and events are numbered."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    surface = models.CharField(max_length=32)
    project = models.ForeignKey(Project, null=True, on_delete=models.PROTECT, related_name="sessions")
    lane = models.ForeignKey(Lane, null=True, on_delete=models.PROTECT, related_name="sessions")
    identity_key = models.CharField(max_length=32, blank=True, help_text="Names a standing seat. Rosters hide those.")
    title = models.CharField(max_length=200)
    permission_mode = models.CharField(max_length=32)
    created_at = models.DateTimeField(default=timezone.now)
    last_activity_at = models.DateTimeField(default=timezone.now)
    last_sequence = models.PositiveBigIntegerField(default=0)
    last_position = models.PositiveIntegerField(default=0)

    chosen_model = models.JSONField(help_text="What the next turn will use.")
    bound_model = models.JSONField(help_text="What the context was last given to.")
    context_from = models.PositiveIntegerField(default=0, help_text="The first turn that the model still sees.")
    context_tokens = models.PositiveIntegerField(default=0, help_text="As the runtime last reported.")
    resume_token = models.CharField(max_length=200, blank=True)

    lease_token = models.UUIDField(null=True)
    lease_expires_at = models.DateTimeField(null=True, db_index=True)
    warm_on = models.CharField(max_length=255, blank=True, help_text="The worker that holds its runtime.")

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=("project", "identity_key"), condition=~models.Q(identity_key=""), name="one_thread_per_seat"
            ),
        )

    def __str__(self) -> str:
        return self.title

    @property
    def selection(self) -> Selection:
        return Selection.model_validate(self.chosen_model)

    @property
    def bound_selection(self) -> Selection:
        return Selection.model_validate(self.bound_model)


class Turn(models.Model):
    """One step in a session's queue. Compactions and switches queue too, so nothing overtakes anything."""

    class Kind(models.TextChoices):
        MESSAGE = "message"
        COMPACT = "compact"
        SWITCH = "switch"

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        COMPLETED = "completed"
        INTERRUPTED = "interrupted"
        FAILED = "failed"
        CANCELLED = "cancelled"

    OPEN = (Status.QUEUED, Status.RUNNING)
    RAN = (Status.COMPLETED, Status.INTERRUPTED, Status.FAILED)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    session = models.ForeignKey(Session, on_delete=models.CASCADE, related_name="turns")
    position = models.PositiveIntegerField()
    kind = models.CharField(max_length=16, choices=Kind)
    status = models.CharField(max_length=16, choices=Status, default=Status.QUEUED)
    author = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    origin = models.CharField(max_length=32, blank=True, help_text="Set when the product wrote the message.")
    text = models.TextField(blank=True)
    answer = models.JSONField(default=list, help_text="Its events, folded into assistant messages when it ends.")
    waited = models.BooleanField(default=False, help_text="It was announced as queued.")
    interrupt_requested = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ("position",)
        indexes = (models.Index(fields=("status", "session")),)
        constraints = (
            models.UniqueConstraint(fields=("session", "position"), name="turn_positions_are_unique"),
            models.UniqueConstraint(fields=("session",), condition=models.Q(status="running"), name="one_running_turn"),
        )

    @property
    def author_name(self) -> str:
        return self.author.username if self.author else ""


class Event(models.Model):
    session = models.ForeignKey(Session, on_delete=models.CASCADE, related_name="events", db_index=False)
    sequence = models.PositiveBigIntegerField()
    turn = models.ForeignKey(Turn, on_delete=models.CASCADE, related_name="events")
    type = models.CharField(max_length=32)
    item_id = models.CharField(max_length=32, blank=True, db_index=True)
    body = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ("sequence",)
        constraints = (models.UniqueConstraint(fields=("session", "sequence"), name="sequences_are_unique"),)


class ToolOutput(models.Model):
    """The whole of a result that was clipped."""

    id = models.CharField(primary_key=True, max_length=32)
    turn = models.ForeignKey(Turn, on_delete=models.CASCADE, related_name="+")
    text = models.TextField()


class PendingInput(models.Model):
    """Something that a turn needs from a person."""

    class Status(models.TextChoices):
        PENDING = "pending"
        ACCEPTED = "accepted"
        DECLINED = "declined"
        CANCELLED = "cancelled"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    turn = models.ForeignKey(Turn, on_delete=models.CASCADE, related_name="pending_inputs")
    item_id = models.CharField(max_length=32, unique=True)
    kind = models.CharField(max_length=32)
    description = models.TextField()
    status = models.CharField(max_length=16, choices=Status, default=Status.PENDING, db_index=True)
    answered_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ("created_at",)


class Heartbeat(models.Model):
    worker = models.CharField(primary_key=True, max_length=255)
    expires_at = models.DateTimeField()
