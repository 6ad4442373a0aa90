from django.db import models

from adeproj.projects.models import Project
from adeproj.providers.protocol import Selection


class FallbackModel(models.Model):
    """The model on which a project's chats go on while their own is down or out of quota."""

    project = models.OneToOneField(Project, primary_key=True, on_delete=models.CASCADE, related_name="+")
    chosen_model = models.JSONField()

    @property
    def selection(self) -> Selection:
        return Selection.model_validate(self.chosen_model)
