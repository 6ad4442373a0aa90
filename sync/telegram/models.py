from django.db import models
from django.utils import timezone

from adeproj.accounts.models import User
from adeproj.core.background.jobs import Claimable
from adeproj.projects.models import Project


class Bot(Claimable):
    """The server's one bot. The process that has claimed its row runs it."""

    id = models.BigIntegerField(primary_key=True, help_text="Telegram's.")
    username = models.CharField(max_length=64)
    sealed_token = models.TextField()
    offset = models.BigIntegerField(null=True, help_text="What the next poll confirms.")
    problem = models.TextField(blank=True)


class Update(models.Model):
    """From when Telegram hands it over until it has been acted on."""

    bot = models.ForeignKey(Bot, on_delete=models.CASCADE, related_name="updates")
    body = models.JSONField()

    class Meta:
        ordering = ("id",)


class LinkCode(models.Model):
    user = models.OneToOneField(User, on_delete=models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()


class Link(models.Model):
    """A user's private chat with the bot."""

    bot = models.ForeignKey(Bot, on_delete=models.CASCADE, related_name="links")
    user = models.OneToOneField(User, on_delete=models.CASCADE, related_name="+")
    chat_id = models.BigIntegerField(unique=True, help_text="Also the person's id on Telegram.")
    name = models.CharField(max_length=200)
    project = models.ForeignKey(Project, null=True, on_delete=models.SET_NULL, related_name="+")
    seen_through = models.PositiveBigIntegerField(default=0, help_text="A sequence of that project's thread.")


class Awaited(models.Model):
    """A turn that came from Telegram, so its answer goes there. The row stays, for a turn that carries it on."""

    link = models.ForeignKey(Link, on_delete=models.CASCADE, related_name="awaited")
    turn = models.OneToOneField("chat.Turn", on_delete=models.CASCADE, related_name="+")
    answered = models.BooleanField(default=False)


class Card(models.Model):
    """Something that waits, as it was shown. A button holds only this row's id and the number of a choice."""

    link = models.ForeignKey(Link, on_delete=models.CASCADE, related_name="cards")
    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="+")
    key = models.CharField(max_length=200)
    action = models.CharField(max_length=64)
    choices = models.JSONField(help_text="The action's arguments, for each button.")
    reply_args = models.JSONField(null=True, help_text="Those for an answer in words, if it takes one.")
    message_id = models.BigIntegerField(null=True)
    closed = models.BooleanField(default=False, help_text="It waits no more, but can still be replied to.")


class Outgoing(models.Model):
    """A call to Telegram that has yet to be made. A chat's are made in order."""

    link = models.ForeignKey(Link, on_delete=models.CASCADE, related_name="outgoing")
    project = models.ForeignKey(Project, null=True, on_delete=models.CASCADE, related_name="+")
    card = models.ForeignKey(Card, null=True, on_delete=models.CASCADE, related_name="+")
    method = models.CharField(max_length=32, default="sendMessage")
    body = models.JSONField()
    not_before = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ("id",)
