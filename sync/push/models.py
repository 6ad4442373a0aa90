from django.db import models
from django.utils import timezone

from adeproj.accounts.models import Device
from adeproj.core.background.jobs import Job


class Subscription(models.Model):
    """It ends with its device, so a browser that signs out or is revoked gets nothing more."""

    device = models.OneToOneField(Device, on_delete=models.CASCADE, related_name="+")
    endpoint = models.TextField(unique=True)
    keys = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)


class Delivery(Job):
    """It stays once it is sent, so that the same news is not pushed again."""

    task = "push.deliver"

    subscription = models.ForeignKey(Subscription, on_delete=models.CASCADE, related_name="deliveries")
    key = models.CharField(max_length=100)
    attempts = models.PositiveSmallIntegerField(default=0)

    class Meta:
        constraints = (models.UniqueConstraint(fields=("subscription", "key"), name="one_push_per_news"),)
