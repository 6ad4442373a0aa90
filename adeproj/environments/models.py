from django.db import models

from adeproj.projects.models import Project


class Provisions(models.Model):
    """What a project's owners hand to its lanes and checks."""

    project = models.OneToOneField(Project, primary_key=True, on_delete=models.CASCADE, related_name="+")
    variables = models.JSONField(default=dict)
    sealed_secrets = models.JSONField(default=dict, help_text="By name. Each value is encrypted.")
    copied_files = models.JSONField(default=list, help_text="Ignored files of the project's own folder.")
    services = models.JSONField(default=list)
    has_had_secrets = models.BooleanField(default=False, help_text="Or copied files. It is never cleared.")

    class Meta:
        verbose_name_plural = "provisions"
