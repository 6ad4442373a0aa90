import re
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest
from django.contrib import admin
from django.urls import reverse
from django.utils import timezone

from adeproj.accounts import users
from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.projects.services import add_project
from adeproj.projects.team.roles import set_role
from adeproj.walls import audit
from cto import seats
from cto.identity.services import identity_of, update_identity
from cto.memory.archive import render_archive
from cto.memory.compaction.flush import flush
from cto.memory.facts import services as facts
from cto.models import ArchivedLine, Fact, ImportedMessage, JournalEntry, Revision, Seat
from cto.orchestration.models import Agent, Message
from tests.support.repos import make_repo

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
    seat, secret = Seat.objects.get(), {"text": "Secret <b>past</b>"}
    ArchivedLine.objects.create(seat=seat, **secret)
    ImportedMessage.objects.create(seat=seat, source_id="1", at=timezone.now(), imported_in=1, **secret)
    audit.record(seat.pk, "Secret <b>agent</b>", kind="email", rule="person", outcome="denied", payload_hash="0")
    Agent.objects.create(project=seat.project, name="Secret <b>agent</b>", scope="bells")
    sent = {"kind": "tell", "author": User.objects.first(), "recipient": seats.thread_of(seat.pk), "root": seat.pk}
    Message.objects.create(project=seat.project, **sent, **secret)
    for model in admin.site._registry:
        yield model, url(model, "changelist")
        yield model, url(model, "change", model.objects.first().pk)


@pytest.mark.parametrize("role", ["owner", "member", "viewer"])
@pytest.mark.slow
def test_members_see_every_page_but_the_users(client, fact, sign_in, role):
    sign_in(role)
    for model, page in pages():
        response = client.get(page)
        assert response.status_code == (403 if model is User else 200), page
        assert b"Secret <b>" not in response.content


def test_a_row_of_memory_names_its_project(client, fact, sign_in):
    sign_in("viewer")
    assert re.findall(r'<td class="field-seat[^>]*>(.*?)</td>', client.get(url(Fact, "changelist")).text) == ["shop"]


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
    refused = client.post(url(Fact, "change", fact.pk), {"text": "x" * 2001, **NO_INLINES})
    assert b"the limit is 2000" in refused.content
    assert client.post(url(Fact, "delete", fact.pk), {"post": "yes"}).status_code == 302
    assert facts.document_of(seats.seat_of(project.id)).facts == ["New fact"]
    assert list(fact.revisions.values_list("author", "after"))[1:] == [(member.id, "Open bells"), (member.id, "")]


def test_what_is_only_archived_is_shown_and_never_called_deleted(client, fact, sign_in):
    sign_in("member")
    for row, words in ((fact, "bells"), (JournalEntry.objects.get(), "plans")):
        name, page = row._meta.verbose_name, url(type(row), "delete", row.pk)
        form = client.get(url(type(row), "change", row.pk)).text
        assert f"Archive {name}" in form
        assert f"Delete {name}" not in form
        question = client.get(page).text
        assert f"Secret &lt;b&gt;{words}" in question
        assert "deleted" not in question
        done = client.post(page, {"post": "yes"}, follow=True).text
        assert f"The {name} was archived." in done
        assert "deleted" not in done
    assert "Archive fact" not in client.get(url(Fact, "change", fact.pk)).text


def test_a_refused_value_is_shown_at_its_field(client, project, sign_in):
    sign_in("member")
    page = url(Seat, "change", seats.seat_of(project.id).pk)
    refused = client.post(page, IDENTITY | {"custom_personality": "x" * 8001})
    assert list(refused.context["adminform"].form.errors) == ["custom_personality"]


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
    change, stays = url(User, "change", owner.pk), {"is_active": "on", "is_superuser": "on"}
    assert b"at least one active admin" in client.post(change, {"username": "owner", "is_active": "on"}).content
    assert b"already exists" in client.post(change, stays | {"username": "teammate"}).content
    assert client.post(change, stays | {"username": "lead"}).status_code == 302
    assert User.objects.get(pk=owner.pk).username == "lead"
    membership = project.memberships.get()
    page = client.post(url(type(membership), "delete", membership.pk), {"post": "yes"}, follow=True)
    assert b"at least one owner" in page.content
    assert project.memberships.get().role == "owner"


class FormValues(HTMLParser):
    """What a browser would submit from a page that nobody touched."""

    def __init__(self, response):
        super().__init__()
        self.values, self.open = {}, None
        self.feed(response.text)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if tag in ("textarea", "select"):
            self.open = attributes.get("name")
        elif tag == "option" and "selected" in attributes:
            self.values[self.open] = attributes["value"]
        elif tag == "input" and "name" in attributes:
            if attributes.get("type") != "checkbox":
                self.values[attributes["name"]] = attributes.get("value", "")
            elif "checked" in attributes:
                self.values[attributes["name"]] = "on"

    def handle_data(self, data):
        if self.lasttag == "textarea" and self.open:
            self.values[self.open] = data.removeprefix("\n")

    def handle_endtag(self, tag):
        if tag == "textarea":
            self.open = None


def test_a_form_saves_only_what_was_changed_in_it(client, project, owner):
    client.force_login(owner)
    update_identity(project.id, {"constraints": ["No new services", "No Fridays"]}, None)
    page = url(seats.Seat, "change", project.id)
    form = FormValues(client.get(page)).values
    meanwhile = {"personality": "casual", "constraints": ["One\nthat wraps"], "customPersonality": "Rhyme."}
    update_identity(project.id, meanwhile | {"modelPreferences": {"provider": "api", "model": "local/beta"}}, None)
    assert client.post(page, form | {"name": "Compass"}).status_code == 302
    identity = identity_of(seats.seat_of(project.id))
    assert identity.dump().items() >= (meanwhile | {"name": "Compass"}).items()
    assert identity.model_preferences.model == "local/beta"

    teammate = users.add_user("teammate")
    page = url(User, "change", teammate.pk)
    form = FormValues(client.get(page)).values
    users.update_user(teammate, admin=False, active=False)
    assert client.post(page, form | {"is_superuser": "on"}).status_code == 302
    teammate.refresh_from_db()
    assert (teammate.is_admin, teammate.is_active) == (True, False)


def test_the_user_pages_say_how_to_sign_in_with_a_command_that_exists(client, owner, monkeypatch, tmp_path):
    checkout = tmp_path / "checkout"
    (checkout / ".venv/bin").mkdir(parents=True)
    (checkout / "manage.py").touch()
    (checkout / ".venv/bin/ade").touch(mode=0o700)
    monkeypatch.setattr(sys, "prefix", str(checkout / ".venv"))
    monkeypatch.setattr(sys, "executable", str(checkout / ".venv/bin/python"))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert client.get("/sign-in/used").context["ade_command"] == ".venv/bin/ade"
    client.force_login(owner)
    assert "<code>.venv/bin/ade user link owner</code>" in client.get(url(User, "change", owner.pk)).text
    monkeypatch.setenv("PATH", str(checkout / ".venv/bin"))
    assert "<code>ade user link NAME</code>" in client.get(url(User, "add")).text
    assert ">True<" not in client.get(url(User, "changelist")).text


def test_facts_are_searched_filtered_archived_restored_and_undone_in_bulk(client, project, fact, sign_in):
    def listed(model=Fact, **params):
        return list(client.get(url(model, "changelist"), params).context["cl"].queryset)

    def act(action, rows):
        form = {"action": action, "_selected_action": [row.pk for row in rows]}
        return client.post(url(type(rows[0]), "changelist"), form, follow=True).content

    both = [facts.save_fact(project.id, "<b>Frames</b> are steel", seats.BY_SERVER)[0], fact]
    viewer = sign_in("viewer")
    set_role(add_project(make_repo(Path(project.root).with_name("own")), viewer), viewer, Role.OWNER)
    assert b"Nothing was changed" in act("archive", both)
    sign_in("member")
    assert listed(q="steel") == both[:1]
    act("archive", both)
    assert (listed(state="archived"), listed(state="active"), len(listed(ArchivedLine))) == (both, [], 2)
    act("restore", both)
    assert listed(state="active") == both
    assert b"<ins>&lt;b&gt;Frames&lt;/b&gt; are steel</ins>" in act("undo", listed(Revision)[:1])
    assert listed(state="active") == []


def test_an_owner_defines_an_agent_and_a_member_does_not(client, project, sign_in):
    agent = {"project": project.pk, "kind": "expert", "name": "Tax", "scope": "VAT", "enabled": "on"}
    sign_in("member")
    assert client.post(url(Agent, "add"), agent).status_code == 403
    sign_in("owner")
    assert client.post(url(Agent, "add"), agent).status_code == 302
    assert "already an agent" in client.post(url(Agent, "add"), agent).text
    assert (Agent.objects.get().kind, Agent.objects.get().chat.title) == ("expert", "Tax")
