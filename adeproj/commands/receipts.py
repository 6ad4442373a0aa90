"""How long a repeated `commandId` gets its first reply."""

from datetime import timedelta

from django.utils import timezone

from adeproj.commands.models import Receipt

KEPT = timedelta(days=90)
"""A page's unsent messages go by themselves for less than this: see `templates/static/js/phone/unsent.js`."""
MOST_AT_ONCE = 250


def prune() -> None:
    """Delete some of the receipts that have had their time. Later sweeps take the rest."""
    old = Receipt.objects.filter(created_at__lt=timezone.now() - KEPT)
    if keys := list(old.values_list("pk", flat=True)[:MOST_AT_ONCE]):
        Receipt.objects.filter(pk__in=keys).delete()
