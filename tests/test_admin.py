import pytest
from django.contrib import admin
from django.urls import reverse

from adeproj.accounts import users
from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.projects.services import set_role
from cto import seats
from cto.identity.services import identity_of
from cto.memory import facts
from cto.memory.archive import render_archive
from cto.memory.flush import flush
from cto.models import Fact, JournalEntry

IDENTITY = {"name": "Compass", "personality": "casual", "provider": "api", "model": "local/beta"}
NO_INLINES = {"revisions-TOTAL_FORMS": 0, "revisions-INITIAL_FORMS": 0}


@pytest.fixture
def fact(project, thread, converse):
    converse("Secret <b>plans</b>")
    flush(project.id, thread, "test")
    return facts.save_fact(project.id, "Secret <b>bells</b>", seats.BY_SERVER)[0]


@pytest.fixture
def sign_in(client, project):
    def sign_in(role):
        user = users.add_user(f"a-{role}")
        if role:
            set_role(project, user, Role(role))
        client.force_login(user)
        return user

    return sign_in


def url(model, page, *args):
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{page}", args=args)


def pages():
    for model in admin.site._registry:
        yield model, url(model, "changelist")
        yield model, url(model, "change", model.objects.first().pk)


@pytest.mark.parametrize("role", ["owner", "member", "viewer"])
def test_members_see_every_page_but_the_users(client, fact, sign_in, role):
    sign_in(role)
    for model, page in pages():
        response = client.get(page)
        assert response.status_code == (403 if model is User else 200), page
        assert b"Secret <b>" not in response.content


def test_an_outsider_sees_nothing_of_the_project(client, fact, sign_in):
    assert client.get("/admin/", follow=True).request["PATH_INFO"] == "/sign-in"
    sign_in(None)
    for _, page in pages():
        content = client.get(page, follow=True).content
        assert b"Secret" not in content, page
        assert b"shop" not in content, page


def test_a_viewer_changes_nothing(client, project, thread, fact, sign_in):
    sign_in("viewer")
    rows = (fact, seats.seat_of(project.id), thread, JournalEntry.objects.get(), project.memberships.first())
    for row in rows:
        for page in (url(type(row), "change", row.pk), url(type(row), "delete", row.pk), url(type(row), "add")):
            assert client.post(page, {"post": "yes"}).status_code == 403, page


def test_facts_are_written_through_the_service(client, project, fact, sign_in):
    member = sign_in("member")
    assert client.post(url(Fact, "add"), {"seat": project.id, "text": "New\r\nfact", **NO_INLINES}).status_code == 302
    assert client.post(url(Fact, "change", fact.pk), {"text": "Open bells", **NO_INLINES}).status_code == 302
    refused = client.post(url(Fact, "change", fact.pk), {"text": "New fact", **NO_INLINES})
    assert b"Memory already holds this fact." in refused.content
    assert client.post(url(Fact, "delete", fact.pk), {"post": "yes"}).status_code == 302
    assert facts.document_of(seats.seat_of(project.id)).facts == ["New fact"]
    assert list(fact.revisions.values_list("author", "after"))[1:] == [(member.id, "Open bells"), (member.id, "")]


def test_a_deleted_journal_line_is_archived(client, project, fact, sign_in):
    sign_in("member")
    client.post(url(JournalEntry, "delete", JournalEntry.objects.get().pk), {"post": "yes"})
    assert not JournalEntry.objects.exists()
    assert "plans" in render_archive(seats.seat_of(project.id))


def test_a_change_of_identity_moves_the_thread(client, project, thread, sign_in):
    sign_in("member")
    page = url(seats.Seat, "change", project.id)
    assert b"Choose from: claude, codex, api" in client.post(page, IDENTITY | {"provider": "nope"}).content
    assert client.post(page, IDENTITY).status_code == 302
    thread.refresh_from_db()
    assert (identity_of(seats.seat_of(project.id)).name, thread.selection.model) == ("Compass", "local/beta")


def test_admins_manage_users_and_the_last_admin_and_owner_stay(client, owner, project):
    client.force_login(owner)
    assert client.post(url(User, "add"), {"username": "teammate", "is_active": "on"}).status_code == 302
    assert not User.objects.get(username="teammate").has_usable_password()
    assert b"at least one active admin" in client.post(url(User, "change", owner.pk), {"is_active": "on"}).content
    membership = project.memberships.get()
    page = client.post(url(type(membership), "delete", membership.pk), {"post": "yes"}, follow=True)
    assert b"at least one owner" in page.content
    assert project.memberships.get().role == "owner"
