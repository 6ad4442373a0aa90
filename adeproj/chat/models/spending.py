from django.db import models
from django.utils import timezone

from adeproj.accounts.models import User
from adeproj.chat.models.transcript import Session, Turn
from adeproj.projects.models import Project


class Spend(models.Model):
    """Tokens that were paid for. It outlives its chat, so that deleting one frees nothing under a cap."""

    project = models.ForeignKey(Project, null=True, on_delete=models.SET_NULL, related_name="+", db_index=False)
    user = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+", db_index=False)
    session = models.ForeignKey(Session, null=True, on_delete=models.SET_NULL, related_name="spends")
    turn = models.ForeignKey(Turn, null=True, on_delete=models.SET_NULL, related_name="spends")
    provider = models.CharField(max_length=32)
    model = models.TextField()
    input_tokens = models.PositiveBigIntegerField()
    output_tokens = models.PositiveBigIntegerField()
    cache_read_tokens = models.PositiveBigIntegerField()
    cache_write_tokens = models.PositiveBigIntegerField()
    cost_usd = models.DecimalField(max_digits=14, decimal_places=8, null=True, help_text="Null if it is unknown.")
    estimated = models.BooleanField(default=False, help_text="The vendor did not report it all.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = (models.Index(fields=("project", "created_at")), models.Index(fields=("user", "created_at")))


class ChatTotal(models.Model):
    """The sums of a chat's spends, which grow with each one, so that opening a chat need not add them up."""

    session = models.OneToOneField(Session, primary_key=True, on_delete=models.CASCADE, related_name="+")
    inputs = models.PositiveBigIntegerField(default=0)
    outputs = models.PositiveBigIntegerField(default=0)
    cost = models.DecimalField(max_digits=20, decimal_places=8, null=True, help_text="Null if no price was known.")
    unpriced = models.PositiveBigIntegerField(default=0)
    estimates = models.PositiveBigIntegerField(default=0)


class Cap(models.Model):
    """A limit on a project, on one user within it, or on one user across the server."""

    class Period(models.TextChoices):
        DAY = "day"
        MONTH = "month"

    project = models.ForeignKey(Project, null=True, on_delete=models.CASCADE, related_name="caps")
    user = models.ForeignKey(User, null=True, on_delete=models.CASCADE, related_name="caps")
    period = models.CharField(max_length=8, choices=Period)
    usd = models.DecimalField(max_digits=12, decimal_places=2, null=True)
    tokens = models.PositiveBigIntegerField(null=True)
    warned_for = models.DateTimeField(null=True, help_text="The start of the period whose warning was given.")

    class Meta:
        ordering = ("period", "id")
        constraints = (
            models.UniqueConstraint(fields=("project", "user", "period"), name="one_cap_per_member"),
            models.UniqueConstraint(
                fields=("project", "period"), condition=models.Q(user=None), name="one_project_cap"
            ),
            models.UniqueConstraint(fields=("user", "period"), condition=models.Q(project=None), name="one_user_cap"),
        )
