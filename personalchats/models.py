from django.db import models

from adeproj.chat.models import Session

SURFACE = "personal"


class PersonalChat(models.Model):
    session = models.OneToOneField(Session, primary_key=True, on_delete=models.CASCADE, related_name="personal")
    requested_cwd = models.TextField(blank=True, help_text="Canonical. It takes the scratch workspace's place.")
    has_repository = models.BooleanField(default=False, help_text="That folder had one before any agent wrote there.")
    manually_named = models.BooleanField(default=False)
    pinned = models.BooleanField(default=False)
    unread = models.BooleanField(default=False)
    preview = models.TextField(blank=True, help_text="The start of its last answer.")
