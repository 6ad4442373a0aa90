"""A file that goes with a message."""

import uuid
from itertools import accumulate, pairwise

from django.db import models
from django.utils import timezone

from adeproj.accounts.models import User
from adeproj.chat.models.transcript import Session
from adeproj.projects.models import Project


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
