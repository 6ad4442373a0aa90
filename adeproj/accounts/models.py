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


class Token(models.Model):
    """A bearer token. Only its hash is kept."""

    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="tokens")
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)


class SignInLink(models.Model):
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()


class Secret(models.Model):
    name = models.CharField(max_length=200, unique=True)
    ciphertext = models.TextField()
