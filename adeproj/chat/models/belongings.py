"""What a chat owns beside its transcript."""

import uuid
from itertools import accumulate, pairwise

from django.db import models
from django.utils import timezone

from adeproj.accounts.models import User
from adeproj.chat.models.transcript import Session
from adeproj.projects.models import Lane, Project


class Attachment(models.Model):
    """It is its uploader's alone until it is sent. From then on it belongs to that chat."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    uploader = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    project = models.ForeignKey(Project, null=True, on_delete=models.CASCADE, related_name="+")
    session = models.ForeignKey(Session, null=True, on_delete=models.CASCADE, related_name="attachments")
    filename = models.CharField(max_length=200)
    media_type = models.CharField(max_length=100)
    size = models.PositiveIntegerField()
    text = models.TextField(blank=True)
    original = models.BinaryField(default=b"", help_text="An image or a document, as it was uploaded.")
    rendition = models.BinaryField(default=b"", help_text="What models get, where the image itself won't do.")
    rendition_type = models.CharField(max_length=32, blank=True)
    piece_sizes = models.JSONField(default=list, help_text="Of the pictures that follow one another in the rendition.")
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def is_image(self) -> bool:
        return self.media_type.startswith("image/")

    @property
    def pictures(self) -> list[bytes]:
        """Return the image as models get it: one picture, or the pieces of a long one."""
        whole = bytes(self.rendition or self.original)
        bounds = accumulate(self.piece_sizes or [len(whole)], initial=0)
        return [whole[start:end] for start, end in pairwise(bounds)]


class Schedule(models.Model):
    class Status(models.TextChoices):
        SCHEDULED = "scheduled"
        COMPLETED = "completed"
        CANCELLED = "cancelled"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    session = models.ForeignKey(Session, on_delete=models.CASCADE, related_name="schedules")
    creator = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    prompt = models.TextField()
    reason = models.CharField(max_length=200, blank=True)
    cron = models.CharField(max_length=200, blank=True, help_text="Empty for a delay.")
    time_zone = models.CharField(max_length=64)
    recurring = models.BooleanField()
    status = models.CharField(max_length=16, choices=Status, default=Status.SCHEDULED)
    next_at = models.DateTimeField(null=True, db_index=True)
    last_at = models.DateTimeField(null=True)
    last_turn_id = models.UUIDField(null=True)
    problem = models.TextField(blank=True, help_text="Why the server cancelled it.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ("created_at",)


class Terminal(models.Model):
    """The process that runs its shell keeps the row current, and ends the shell once the row is gone."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    session = models.ForeignKey(Session, on_delete=models.CASCADE, related_name="terminals")
    lane = models.ForeignKey(Lane, null=True, on_delete=models.CASCADE, related_name="+")
    opener = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    title = models.CharField(max_length=200)
    alive_until = models.DateTimeField()
    exit_code = models.IntegerField(null=True)
    version = models.PositiveBigIntegerField(default=0, help_text="Of the screen.")
    screen = models.JSONField(null=True)
    scrollback = models.JSONField(default=list)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ("created_at",)
