"""A message that is sent later."""

import uuid

from django.db import models
from django.utils import timezone

from adeproj.accounts.models import User
from adeproj.chat.models.transcript import Session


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
