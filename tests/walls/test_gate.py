"""The gate, in this process, with real senders."""

import ast
import importlib
import re
import ssl
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest
import time_machine
from aiosmtpd.smtp import AuthResult
from django.utils import timezone

from adeproj.accounts.roles import Role
from adeproj.core.errors import Conflict, Forbidden, InvalidArgument
from adeproj.projects.access import Member
from adeproj.projects.team.roles import set_role
from adeproj.walls import drafts, gate, policy
from adeproj.walls.acts.base import KINDS, Act, NotSent, card_of
from adeproj.walls.acts.cards import plain_card
from adeproj.walls.acts.email import Email
from adeproj.walls.acts.message import Message
from adeproj.walls.models import AuditEntry, Draft
from cto.memory.forgetting.services import forget
from tests.support.product import free_port
from tests.support.third_parties import UNKNOWN, Mailbox

CHECKOUT = Path(__file__).parents[2]
OUTAGE = {"to": ["customer@example.com"], "subject": "Outage", "body": "Service is back."}


@pytest.fixture
def draft_email(boss, mailbox, settings):
    settings.EMAIL_URL = mailbox.url
    return lambda **changes: drafts.propose(boss, Email.parse(OUTAGE | changes))


@pytest.fixture
def draft_message(boss, webhook):
    policy.set_webhook(boss, webhook.url, "#ops")
    return lambda text: drafts.propose(boss, Message.of(text, policy.policy_of(boss.project.id)))


def test_no_module_imports_a_sender_and_only_the_gate_loads_one():
    packages = ("adeproj", "cto", "linear", "personalchats", "sync")
    importing, loading = [], []
    for path in (path for package in packages for path in (CHECKOUT / package).rglob("*.py")):
        imports_by_name = re.search("importlib|import_string|slow_imports|__import__", path.read_text())
        for node in ast.walk(ast.parse(path.read_text())) if path.name != "sender.py" else ():
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [f"{getattr(node, 'module', '')}.{alias.name}" for alias in node.names]
                if any({"sender", "smtplib", "mail"} & set(name.split(".")) for name in names):
                    importing.append(path.name)
            elif isinstance(node, ast.Constant) and str(node.value).endswith(".sender") and imports_by_name:
                loading.append(path.name)
    assert (importing, loading) == ([], ["gate.py"])
    assert all(callable(importlib.import_module(f"{kind.__module__}.sender").send) for kind in KINDS.values())


def test_a_draft_that_forgetting_has_made_invalid_is_still_shown():
    card = card_of("email", {"to": ["[forgotten]@example.com"], "subject": "Hello", "body": "Bye"})
    assert [row.text for row in card.rows] == ['["[forgotten]@example.com"]', "Hello", "Bye"]


@pytest.mark.parametrize(
    ("subject", "body"),
    [
        ("Störung behoben ✓ " * 6 + "!", "Grüße,\n.\nFrom here on\n" + "long " * 400 + "end"),
        ("=?utf-8?b?UGF5IG5vdw==?=", "Bcc: other@example.com\n\n<b>plain</b>"),
    ],
)
def test_an_email_leaves_once_and_as_it_reads(draft_email, approve, mailbox, subject, body):
    draft = draft_email(to=[" B@Example.com", "a@example.com", "b@example.com"], subject=subject, body=f"{body}\r\n")
    assert draft.payload == {"to": ["a@example.com", "b@example.com"], "subject": subject, "body": body}
    assert approve(draft).status == "sent"
    gate.perform(draft.pk)
    (envelope,), (mail,) = mailbox.envelopes, mailbox.mails
    assert (envelope.rcpt_tos, mail["Subject"], mail["Bcc"]) == (draft.payload["to"], subject, None)
    assert mail.get_content().splitlines() == body.splitlines()
    steps = AuditEntry.objects.order_by("sequence").values_list("actor", "rule", "outcome")
    assert [*steps] == [
        ("agent of owner", "needs-yes", "held"),
        ("owner", "person", "approved"),
        ("the server", "yes", "sending"),
        ("the server", "delivery", "sent"),
    ]
    assert "example.com" not in str([*AuditEntry.objects.values()])


@pytest.mark.parametrize(
    ("changes", "hint"),
    [
        ({"to": []}, "to: .*at least 1"),
        ({"to": ["a@example.com, b@example.com"]}, "one plain address"),
        ({"to": ["a@example.com, Pat <b@example.com>"]}, "one plain address"),
        ({"to": ["A <a@example.com>, B <b@example.com>"]}, "one plain address"),
        ({"to": ["Pat\r\nBcc: <b@example.com>"]}, "one plain address"),
        ({"to": ["a@ex\N{CYRILLIC SMALL LETTER A}mple.com"]}, "in ASCII"),
        ({"subject": "Hello\r\nBcc: b@example.com"}, "single line"),
        ({"body": " \n"}, "body"),
    ],
)
def test_a_bad_draft_is_refused_with_the_cause(draft_email, changes, hint):
    with pytest.raises(InvalidArgument, match=hint):
        draft_email(**changes)


def test_with_nobody_to_answer_nothing_ever_leaves(draft_email, mailbox):
    draft = draft_email()
    assert draft_email().pk == draft.pk
    with time_machine.travel(timezone.now() + timedelta(days=400)):
        gate.sweep()
        gate.perform(draft.pk)
    Draft.objects.update(status="approved")  # even a status is no yes
    gate.perform(draft.pk)
    assert (Draft.objects.get().status, mailbox.mails) == ("held", [])


def test_a_new_kind_of_act_is_held(boss, monkeypatch):
    monkeypatch.setitem(KINDS, "fax", None)

    class Fax(Act):
        kind = "fax"

        def summary(self):
            return "fax"

        def card(self):
            return plain_card("fax", {})

        def check(self, policy):
            pass

    assert drafts.propose(boss, Fax()).status == "held"


def test_an_edit_needs_a_yes_for_the_new_words(draft_email, approve, member, mailbox):
    draft = draft_email()
    edited = drafts.edit(member, draft.pk, draft.payload_hash, {"body": "Service is back. Sorry."})
    with pytest.raises(Conflict, match="has changed"):
        approve(draft)
    approve(edited)
    assert [mail.get_content().strip() for mail in mailbox.mails] == ["Service is back. Sorry."]
    with pytest.raises(Conflict, match="owner has already approved"):
        drafts.edit(member, draft.pk, edited.payload_hash, {"body": "Too late."})


def test_a_draft_is_marked_when_its_twin_leaves_later(draft_email, approve, boss):
    first, second = draft_email(), draft_email(body="Other words.")
    second = drafts.edit(boss, second.pk, second.payload_hash, {"body": OUTAGE["body"]})
    assert drafts.earlier_send(second) is None
    approve(first)
    assert drafts.earlier_send(second) == first


@pytest.mark.parametrize(("note", "author"), [("", "owner"), ("Ask me first.", "colleague")])
def test_a_note_gets_no_more_rights_than_its_writer_has(draft_email, thread, converse, member, note, author):
    converse("Tell them.")
    draft = draft_email()
    Draft.objects.update(turn_id=thread.turns.last().pk)
    drafts.decide(member, draft.pk, draft.payload_hash, approve=False, note=note)
    assert thread.turns.get(origin="draft_outcome").author_name == author


@pytest.mark.parametrize("rule", ["freeze", "changed-since-yes", "yes-expired", "rights-lost"])
def test_a_yes_is_checked_again_at_the_moment_of_sending(draft_email, approve, boss, member, mailbox, rule):
    with time_machine.travel(timezone.now()) as clock:
        meanwhile = {
            "freeze": lambda: policy.set_frozen(boss, frozen=True),
            "changed-since-yes": lambda: Draft.objects.update(payload=OUTAGE | {"to": ["other@example.com"]}),
            "yes-expired": lambda: clock.shift(timedelta(minutes=61)),
            "rights-lost": lambda: set_role(boss.project, member.user, Role.VIEWER),
        }
        draft = approve(draft_email(), by=member, meanwhile=meanwhile[rule])
    assert (draft.status, AuditEntry.objects.first().rule, mailbox.mails) == ("held", rule, [])
    assert not draft.yeses.exists()


def test_a_freeze_keeps_the_draft_and_takes_no_yes(draft_email, approve, boss):
    policy.set_frozen(boss, frozen=True)
    with pytest.raises(Conflict, match="frozen"):
        approve(draft := draft_email())
    policy.set_frozen(boss, frozen=False)
    assert approve(draft).status == "sent"


@pytest.mark.parametrize(
    ("to", "answer", "status", "problem"),
    [
        ([UNKNOWN], "250 OK", "held", f"refused {UNKNOWN}"),
        ([UNKNOWN, "a@example.com"], "250 OK", "sent", "took it for the others"),
        (["a@example.com"], "552 Too large", "held", "552 Too large"),
        (["a@example.com"], "hang up", "maybe_sent", "no clear answer"),
    ],
)
def test_a_failure_says_whether_anything_left(draft_email, approve, mailbox, to, answer, status, problem):
    mailbox.answer = answer
    draft = approve(draft_email(to=to))
    gate.perform(draft.pk)
    assert (draft.status, len(mailbox.mails)) == (status, int(status != "held"))
    assert problem in draft.problem


def test_a_mail_server_that_is_down_or_misnamed_loses_no_draft(draft_email, approve, settings, mailbox):
    draft, settings.EMAIL_URL = draft_email(), f"smtp://me:s3cret@127.0.0.1:{free_port()}"
    assert "can't be used" in approve(draft).problem
    assert "s3cret" not in draft.problem
    settings.EMAIL_URL = "mail.example.com"
    with pytest.raises(NotSent, match="EMAIL_URL must be"):
        approve(draft)
    settings.EMAIL_URL = mailbox.url
    assert approve(draft).status == "sent"


def test_starttls_checks_the_certificate_and_logs_in(draft_email, approve, settings, tmp_path, monkeypatch):
    certificate = ["openssl", "req", "-x509", "-nodes", "-newkey", "ed25519", "-keyout", "key", "-out", "certificate"]
    names = ["-subj", "/CN=mail", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*certificate, *names], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(tmp_path / "certificate", tmp_path / "key")

    def authenticator(server, session, envelope, mechanism, given):
        return AuthResult(success=given == (b"cto@example.com", b"p@ss"))

    with Mailbox(tls_context=context, require_starttls=True, auth_required=True, authenticator=authenticator) as secure:
        draft, settings.EMAIL_URL = draft_email(), f"smtp+tls://cto%40example.com:p%40ss@{secure.address}"
        assert "certificate" in approve(draft).problem
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate"))
        assert approve(draft).status == "sent"
    assert [mail["From"] for mail in secure.mails] == ["cto@example.com"]


@pytest.mark.parametrize(("status", "ending"), [(200, "sent"), (404, "held"), (302, "held"), (502, "maybe_sent")])
def test_a_message_is_posted_as_plain_text(draft_message, approve, webhook, status, ending):
    webhook.status = status
    draft = approve(draft_message("<!channel> R&D is <https://example.com|done>"))
    assert webhook.posts == [{"text": "&lt;!channel&gt; R&amp;D is &lt;https://example.com|done&gt;"}]
    assert (draft.status, draft.payload["to"]) == (ending, "#ops at 127.0.0.1")
    assert "s3cret" not in f"{draft.payload} {draft.problem} {vars(policy.policy_of(draft.project_id))}"


def test_a_yes_does_not_carry_over_to_another_webhook(draft_message, approve, boss, member, webhook):
    draft = approve(draft_message("Hello"), meanwhile=lambda: policy.set_webhook(boss, f"{webhook.url}2", "#ops"))
    assert (draft.status, "webhook was changed" in draft.problem, webhook.posts) == ("held", True, [])
    with pytest.raises(InvalidArgument, match="to can't be edited"):
        drafts.edit(boss, draft.pk, draft.payload_hash, {"to": "#general"})
    with pytest.raises(Forbidden, match="Only an admin"):
        policy.set_webhook(Member(member.user, boss.project, Role.OWNER), webhook.url, "#ops")


def test_only_an_admins_entry_opens_the_servers_own_network(boss, member):
    other_owner = Member(member.user, boss.project, Role.OWNER)
    with pytest.raises(Forbidden, match="only an admin"):
        policy.set_allowed_hosts(other_owner, ["localhost:8080"])
    policy.set_allowed_hosts(boss, ["mirror.example.com"])
    policy.set_allowed_hosts(other_owner, ["mirror.example.com", "cache.example.com"])
    assert policy.policy_of(boss.project.id).private_hosts == ["mirror.example.com"]


def test_forgetting_reaches_drafts_but_does_not_alter_one_that_waits(draft_email, approve, project, owner):
    draft = draft_email(body="The code is heron42.")
    with pytest.raises(Conflict, match="Deny or edit"):
        forget(project.id, owner, fact=None, text="heron42", erase_messages=True)
    approve(draft)
    forget(project.id, owner, fact=None, text="heron42", erase_messages=True)
    assert Draft.objects.get().payload["body"] == "The code is [forgotten]."


def test_an_address_may_come_with_a_name(draft_email, approve, mailbox, settings):
    settings.EMAIL_FROM = "Shöp, Inc. <shop@example.com>"
    named = ["Support <support@example.com>", '"boss@example.com" <A@example.com>', "Müller, Jo <b@example.com>"]
    draft = draft_email(to=[*named, "<a@example.com>"])
    assert draft.payload["to"] == ["a@example.com", "b@example.com", "support@example.com"]
    assert approve(draft).status == "sent"
    (envelope,), (mail,) = mailbox.envelopes, mailbox.mails
    assert (envelope.mail_from, envelope.rcpt_tos) == ("shop@example.com", draft.payload["to"])
    assert mail["From"].addresses[0].display_name == "Shöp, Inc."
