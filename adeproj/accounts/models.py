from zoneinfo import ZoneInfo

from django.conf import settings
from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone


class User(AbstractUser):
    time_zone = models.CharField(max_length=64, blank=True, help_text="The server's, until one is chosen.")

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone or settings.TIME_ZONE)

    @property
    def is_admin(self) -> bool:
        """Admins hold the powers over the host. Rights in a project come from membership alone."""
        return self.is_superuser


class Device(models.Model):
    """Something that acts as a user until it is revoked."""

    class Kind(models.TextChoices):
        TOKEN = "token"
        BROWSER = "browser"
        PHONE = "phone"

    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="devices")
    kind = models.CharField(max_length=8, choices=Kind, default=Kind.TOKEN)
    name = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True, null=True, help_text="Of a token, or of an app's secret.")
    session_key = models.CharField(max_length=40, unique=True, null=True, help_text="A browser's.")
    peer_id = models.CharField(max_length=200, blank=True, help_text="What a paired app calls itself.")
    created_at = models.DateTimeField(default=timezone.now)
    last_seen_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ("id",)


class PairingCode(models.Model):
    user = models.OneToOneField(User, on_delete=models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()


class WrongPairingCode(models.Model):
    address = models.CharField(max_length=64)
    tried_at = models.DateTimeField(default=timezone.now)


class SignInLink(models.Model):
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()


class Secret(models.Model):
    name = models.CharField(max_length=200, unique=True)
    ciphertext = models.TextField()
