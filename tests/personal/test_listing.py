"""The page's list holds a part of a user's chats, and the documented call all of them."""

from datetime import timedelta

import pytest
from django.utils import timezone

from adeproj.accounts import users
from adeproj.accounts.models import User
from adeproj.chat.models import Session
from personalchats.models import SURFACE, PersonalChat
from tests.personal.test_chats import call
from tests.support.product import ALPHA


@pytest.fixture
def chats(owner: User) -> list[Session]:
    """Ten chats, the latest first. The last two are archived."""
    about = {"surface": SURFACE, "owner": owner, "chosen_model": ALPHA, "bound_model": ALPHA}
    rows = []
    for number in range(10):
        at = timezone.now() - timedelta(days=number)
        times = {"last_activity_at": at, "archived_at": at if number > 7 else None}
        rows.append(Session.objects.create(title=str(number), permission_mode="default", **times, **about))
        marks = {"pinned": number == 4, "unread": number == 6, "preview": "Über alles" if number in (3, 9) else ""}
        PersonalChat.objects.create(session=rows[-1], **marks)
    return rows


def listed(user: User, **args: object) -> tuple[str, int, int]:
    page = call(user, "listPage", limit=1, **args)
    return "".join(each["title"] for each in page["sessions"]), page["currentCount"], page["archivedCount"]


def test_a_page_has_the_latest_the_pinned_and_the_unread(owner: User, chats: list[Session]) -> None:
    assert listed(owner) == ("0468", 8, 2)
    assert len(call(owner, "list", includeArchived=True)["sessions"]) == 10


def test_older_chats_come_by_their_words_or_ids_but_only_to_their_owner(owner: User, chats: list[Session]) -> None:
    assert listed(owner, query="alles über") == ("034689", 1, 1)
    assert listed(owner, include=[str(chats[7].pk)]) == ("04678", 8, 2)
    assert listed(users.add_user("other", admin=True), include=[str(chats[7].pk)], query="7") == ("", 0, 0)
