"""A shell that belongs to a chat."""

import uuid

from django.db import models
from django.utils import timezone

from adeproj.accounts.models import User
from adeproj.chat.models.transcript import Session
from adeproj.projects.models import Lane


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
