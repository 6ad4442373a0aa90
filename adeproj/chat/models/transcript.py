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
    owner = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="chats", help_text="If personal.")
    lane = models.ForeignKey(Lane, null=True, on_delete=models.PROTECT, related_name="sessions")
    identity_key = models.CharField(max_length=32, blank=True, help_text="Names a standing seat. Rosters hide those.")
    title = models.CharField(max_length=200)
    permission_mode = models.CharField(max_length=32)
    host_settings = models.JSONField(default=dict, help_text="As its creator gave them, less the MCP servers.")
    sealed_mcp_servers = models.TextField(blank=True, help_text="Encrypted, since they hold tokens.")
    created_at = models.DateTimeField(default=timezone.now)
    last_activity_at = models.DateTimeField(default=timezone.now)
    archived_at = models.DateTimeField(null=True)
    deleted_at = models.DateTimeField(null=True, db_index=True, help_text="Nobody sees it, and a sweep will purge it.")
    schedules_paused = models.BooleanField(default=False)
    last_sequence = models.PositiveBigIntegerField(default=0)
    last_position = models.PositiveIntegerField(default=0)

    chosen_model = models.JSONField(help_text="What the next turn will use.")
    bound_model = models.JSONField(help_text="What the context was last given to.")
    fallback_until = models.DateTimeField(null=True, help_text="Set while it is bound to the project's fallback.")
    context_from = models.PositiveIntegerField(default=0, help_text="The first turn that the model still sees.")
    context_tokens = models.PositiveIntegerField(default=0, help_text="As the runtime last reported.")
    context_window = models.PositiveIntegerField(null=True, help_text="Of the model that last answered.")
    summary = models.TextField(blank=True, help_text="The model's own, of the turns that it no longer sees.")
    summarized_before = models.PositiveIntegerField(default=0, help_text="The first turn that the summary leaves out.")
    resume_token = models.TextField(blank=True)
    blind_model = models.TextField(blank=True, help_text="The model that last refused images.")

    lease_token = models.UUIDField(null=True)
    lease_expires_at = models.DateTimeField(null=True, db_index=True)
    warm_on = models.CharField(max_length=255, blank=True, help_text="The worker that holds its runtime.")

    settled_at = models.DateTimeField(null=True)
    settled_by = models.CharField(max_length=16, blank=True, help_text="A user, the operator or the server.")
    outcome = models.CharField(max_length=200, blank=True)
    settle_override = models.CharField(max_length=8, blank=True)
    snoozed_at = models.DateTimeField(null=True)
    snoozed_until = models.DateTimeField(null=True)
    woke_at = models.DateTimeField(null=True)
    woke_reason = models.CharField(max_length=16, blank=True)
    attention_requested_at = models.DateTimeField(null=True)
    attention_note = models.CharField(max_length=500, blank=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=("project", "identity_key"), condition=~models.Q(identity_key=""), name="one_thread_per_seat"
            ),
            models.CheckConstraint(
                condition=models.Q(project__isnull=True) ^ models.Q(owner__isnull=True), name="a_project_or_an_owner"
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

    @property
    def is_on_fallback(self) -> bool:
        return bool(self.fallback_until and self.fallback_until > timezone.now())

    @property
    def next_selection(self) -> Selection:
        """Return the model on which a turn would start now."""
        return self.bound_selection if self.is_on_fallback else self.selection


class Turn(models.Model):
    """One step in a session's queue. Compactions and switches queue too, so nothing overtakes anything."""

    class Kind(models.TextChoices):
        MESSAGE = "message"
        COMPACT = "compact"
        SWITCH = "switch"
        RESET = "reset"  # the runtimes drop their own copies of the chat

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        COMPLETED = "completed"
        INTERRUPTED = "interrupted"
        FAILED = "failed"
        CANCELLED = "cancelled"
        HELD = "held"  # by a spending cap
        HANDED = "handed"  # to the running turn, as a steer
        JOINED = "joined"  # and read by its model
        UNPROCESSED = "unprocessed"  # handed to a turn that was cut off before its model read it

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
    attachments = models.JSONField(default=list, help_text="As its event describes them.")
    recalled = models.TextField(blank=True, help_text="What the model was shown before the message.")
    answer = models.JSONField(default=list, help_text="Its events, folded into messages when it ends.")
    steers = models.ForeignKey("self", null=True, on_delete=models.CASCADE, related_name="steered_by")
    resumes = models.ForeignKey(
        "self", null=True, on_delete=models.SET_NULL, related_name="resumed_by", help_text="The first of its tries."
    )
    recovery_id = models.UUIDField(null=True, help_text="Shared by the messages that one stop cancelled.")
    fresh_runtime = models.BooleanField(default=False, help_text="The runtime's own session is not to be used.")
    waited = models.BooleanField(default=False, help_text="It was announced as queued.")
    refused = models.BooleanField(default=False, help_text="No model is shown it again.")
    interrupt_requested = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ("position",)
        indexes = (
            models.Index(fields=("status", "session", "position")),
            models.Index(fields=("session",), condition=models.Q(refused=True), name="refused_turns"),
        )
        constraints = (
            models.UniqueConstraint(fields=("session", "position"), name="turn_positions_are_unique"),
            models.UniqueConstraint(fields=("session",), condition=models.Q(status="running"), name="one_running_turn"),
        )

    @property
    def ids(self) -> dict[str, str]:
        """For the log."""
        return {"sessionId": str(self.session_id), "turnId": str(self.pk)}

    @property
    def author_name(self) -> str:
        return self.author.username if self.author else ""

    def with_steers(self) -> list["Turn"]:
        """All the messages that its answer replies to."""
        return [self, *(steer for steer in self.steered_by.all() if steer.status == Turn.Status.JOINED)]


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
    card = models.JSONField(default=dict, help_text="The event that asked.")
    fingerprint = models.CharField(max_length=64, blank=True, help_text="Of the exact call.")
    scope = models.TextField(blank=True, help_text="What accepting it for the session covers.")
    status = models.CharField(max_length=16, choices=Status, default=Status.PENDING, db_index=True)
    answered_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    for_session = models.BooleanField(default=False)
    answer = models.JSONField(default=dict, help_text="To a question, as the model is told it.")
    taken = models.BooleanField(default=False, help_text="A runtime has been given the outcome, so it is spent.")
    continued_in = models.ForeignKey(Turn, null=True, on_delete=models.CASCADE, related_name="grants")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ("created_at",)


class Heartbeat(models.Model):
    worker = models.CharField(primary_key=True, max_length=255)
    expires_at = models.DateTimeField()
