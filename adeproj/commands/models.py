from django.db import models
from django.utils import timezone

from adeproj.accounts.models import User


class Receipt(models.Model):
    """The reply that a `commandId` got, kept so that a repeat gets it too."""

    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="+")
    command_id = models.CharField(max_length=200)
    action = models.CharField(max_length=200)
    project_id = models.CharField(max_length=64, blank=True, help_text="As the request gave it.")
    status = models.PositiveSmallIntegerField(default=0)
    body = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=("user", "command_id"), name="one_reply_per_command_id"),)
