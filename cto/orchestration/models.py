import uuid

from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from adeproj.accounts.models import User
from adeproj.chat.models import Session, Turn
from adeproj.core.background.jobs import Job
from adeproj.projects.models import Project
from cto.delegation.models import Delegation

AGENT = "agent"
"""The surface of a domain agent's or an expert's chat."""


class Orchestration(Job):
    """Set by owners. Its row is the lock under which things are counted, and its job is the work queue's clock."""

    task = "orchestration.take_item"

    project = models.OneToOneField(Project, primary_key=True, on_delete=models.CASCADE, related_name="+")
    enabled = models.BooleanField(default=False)
    max_fan_outs = models.PositiveSmallIntegerField(default=4)
    max_depth = models.PositiveSmallIntegerField(default=2)
    queue_paused = models.BooleanField(default=True)
    interval_minutes = models.PositiveIntegerField(default=120)
    last_taken_at = models.DateTimeField(null=True)


class Document(models.Model):
    class Kind(models.TextChoices):
        WHO_WE_ARE = "whoWeAre", "Who we are"
        HOW_WE_DECIDE = "howWeDecide", "How we decide"
        HARD_RULES = "hardRules", "Hard rules"
        HOW_WE_WRITE = "howWeWrite", "How we write"
        CHARTER = "charter", "Charter"

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="+")
    kind = models.CharField(max_length=16, choices=Kind)
    text = models.TextField()

    class Meta:
        constraints = (models.UniqueConstraint(fields=("project", "kind"), name="one_document_of_each_kind"),)


class Agent(models.Model):
    class Kind(models.TextChoices):
        DOMAIN = "domain", "Domain agent"
        EXPERT = "expert", "Expert"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="+")
    chat = models.OneToOneField(Session, null=True, on_delete=models.PROTECT, related_name="agent")
    kind = models.CharField(max_length=8, choices=Kind, default=Kind.DOMAIN)
    name = models.CharField(max_length=40)
    scope = models.CharField(max_length=300, help_text="What it owns. For an expert, its topics, with commas between.")
    rules = models.TextField(blank=True)
    state = models.TextField(blank=True, help_text="A domain agent's own notes.")
    status = models.TextField(blank=True)
    status_at = models.DateTimeField(null=True)
    enabled = models.BooleanField("switched on", default=True)
    proposed = models.BooleanField(default=False, help_text="By the CTO, and no owner has switched it on yet.")
    own_model = models.JSONField(null=True, help_text="Without one, it follows the CTO's.")

    class Meta:
        ordering = ("kind", "name")
        constraints = (models.UniqueConstraint("project", Lower("name"), name="agents_have_their_own_names"),)

    def __str__(self) -> str:
        return self.name


class SideChat(models.Model):
    """A pane or a fan-out. Its chat's surface says which."""

    chat = models.OneToOneField(Session, primary_key=True, on_delete=models.CASCADE, related_name="side_chat")
    depth = models.PositiveSmallIntegerField(help_text="Of a fan-out: 1, unless a fan-out started it.")
    closing = models.BooleanField(default=False, help_text="From then on, what comes for it goes to the thread.")
    closed_at = models.DateTimeField(null=True)


class Message(Job):
    """On the bus. It is stored before it is delivered, as a turn of its recipient's chat."""

    task = "orchestration.deliver"

    class Kind(models.TextChoices):
        ASK = "ask"
        TELL = "tell"
        ARTIFACT = "artifact"
        TASK = "task"  # a fan-out's one
        CLOSING = "closing"  # a pane's last

    class Status(models.TextChoices):
        PENDING = "pending"
        PROCESSING = "processing"
        FAILED = "failed"  # and will be tried again
        DONE = "done"
        DEAD = "dead"

    ANSWERED = (Kind.ASK, Kind.TASK, Kind.CLOSING)
    ENDED = (Status.DONE, Status.DEAD)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="+")
    kind = models.CharField(max_length=16, choices=Kind)
    author = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+", help_text="It runs with their rights.")
    sender = models.ForeignKey(Session, null=True, on_delete=models.CASCADE, related_name="+", help_text="Or a person.")
    recipient = models.ForeignKey(Session, on_delete=models.CASCADE, related_name="+")
    text = models.TextField()
    artifact_type = models.CharField(max_length=60, blank=True)
    parent = models.ForeignKey(
        "self", null=True, on_delete=models.CASCADE, related_name="children", help_text="What its sender was handling."
    )
    root = models.UUIDField(db_index=True, help_text="Shared by all the messages that one turn has led to.")

    status = models.CharField(max_length=16, choices=Status, default=Status.PENDING)
    turn = models.ForeignKey(Turn, null=True, on_delete=models.SET_NULL, related_name="+", help_text="The latest try.")
    told_in = models.ForeignKey(Turn, null=True, on_delete=models.SET_NULL, related_name="+", help_text="In full.")
    failures = models.PositiveSmallIntegerField(default=0)
    not_before = models.DateTimeField(default=timezone.now)
    waiting_since = models.DateTimeField(default=timezone.now, help_text="Time that its agent was off does not count.")
    problem = models.TextField(blank=True)
    answer = models.TextField(blank=True)
    sent_again = models.BooleanField(default=False)
    reply_owed = models.BooleanField(default=False)
    reply_turn = models.ForeignKey(Turn, null=True, on_delete=models.SET_NULL, related_name="+")

    class Meta:
        ordering = ("-created_at",)
        verbose_name = "bus message"

    def __str__(self) -> str:
        return f"{self.kind} for {self.recipient}"


class OpenLoop(Job):
    """Its job is its next escalation."""

    task = "orchestration.escalate"

    class Priority(models.TextChoices):
        P0 = "P0", "P0"
        P1 = "P1", "P1"
        P2 = "P2", "P2"
        P3 = "P3", "P3"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="+")
    title = models.TextField()
    priority = models.CharField(max_length=2, choices=Priority)
    owner = models.TextField(blank=True, help_text="The name of a person or an agent.")
    due = models.DateField(null=True)
    added_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    by_agent = models.BooleanField(default=False)
    escalates_at = models.DateTimeField(null=True)
    escalated = models.BooleanField(default=False, help_text="Since its priority or its date was last set.")
    closed_at = models.DateTimeField(null=True)
    resolution = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.title


class QueueItem(Job):
    task = "orchestration.advance_item"

    class Status(models.TextChoices):
        PROPOSED = "proposed"
        APPROVED = "approved"
        RUNNING = "running"
        RETRYING = "retrying"
        VERIFIED = "verified"
        PARKED = "parked"
        DENIED = "denied"
        ESCALATED = "escalated"
        WITHDRAWN = "withdrawn"

    TAKEN = (Status.RUNNING, Status.RETRYING)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="+")
    title = models.TextField()
    instruction = models.TextField()
    diagnosis = models.TextField(blank=True)
    checks = models.JSONField(default=list)
    revision = models.PositiveIntegerField(default=1)
    proposed_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    by_agent = models.BooleanField(default=False)
    status = models.CharField(max_length=16, choices=Status, default=Status.PROPOSED)
    approved_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    approved_at = models.DateTimeField(null=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    retry_at = models.DateTimeField(null=True)
    problem = models.TextField(blank=True)
    delegation = models.ForeignKey(Delegation, null=True, on_delete=models.SET_NULL, related_name="+")
    delegations = models.ManyToManyField(Delegation, related_name="+", help_text="One for each approval that ran.")

    def __str__(self) -> str:
        return self.title


class Alert(models.Model):
    """Something that people are told once. It shows until one of them dismisses it, or its cause is dealt with."""

    class Topic(models.TextChoices):
        AGENTS = "agents"
        BUS = "bus"
        LOOPS = "loops"
        QUEUE = "queue"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="+")
    topic = models.CharField(max_length=8, choices=Topic)
    subject = models.UUIDField(db_index=True, help_text="The row that it is about.")
    text = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    dismissed_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ("created_at",)
