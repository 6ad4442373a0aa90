from datetime import timedelta

from django.utils import timezone

from adeproj.accounts.models import User
from adeproj.chat.sessions import removal
from adeproj.commands.dispatch import dispatch
from adeproj.commands.models import Receipt
from tests.support.product import ALPHA


def test_a_repeat_gets_the_first_reply_for_ninety_days(owner: User) -> None:
    def create(days: int) -> object:
        return dispatch(owner, "personalChats.create", {"args": ALPHA, "commandId": str(days)}).body["result"]

    first = {days: create(days) for days in (89, 91)}
    for days in first:
        Receipt.objects.filter(command_id=days).update(created_at=timezone.now() - timedelta(days=days))
    removal.sweep()
    assert [*Receipt.objects.values_list("command_id", flat=True)] == ["89"]
    assert create(89) == first[89]
