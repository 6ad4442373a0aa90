"""Every text or JSON column of every model is erased by forgetting, or is exempt by name.

The words are planted in each column that is not exempt, and then looked for in the database and in a copy of it.
"""

import sqlite3
import uuid
from contextlib import closing
from datetime import date

import pytest
from django.apps import apps
from django.db import connection, models
from django.utils import timezone

from adeproj.chat.models import Turn
from cto import seats
from cto.identity.schema import Identity
from cto.memory.compaction import session_log
from cto.memory.search import indexing
from cto.memory.search.reindex import reindex

WORD = "Zanzibarium"
SAID = f"We buy {WORD}"
EXEMPT = {
    "It belongs to the server or to an account, and to no project": """
        auth.Permission auth.Group contenttypes.ContentType sessions.Session accounts.User accounts.Device
        axes.AccessFailureLog axes.AccessAttempt axes.AccessLog accounts.PairingCode accounts.WrongPairingCode
        accounts.SignInLink accounts.Secret chat.Heartbeat push.Subscription push.Delivery telegram.Bot
        telegram.LinkCode telegram.Link""",
    "Personal chats are private": "personalchats.PersonalChat",
    "It is a message on its way in, which is deleted once it is acted on": "telegram.Update",
    "The audit log can't be changed, and holds only names, rules and hashes": """
        walls.AuditEntry walls.AuditHead walls.UnchainedEntry""",
    "It is a credential, or tells which account one is for": """
        projects.GitHubToken linear.Setup linear.Credential linear.SignIn chat.Session.sealed_mcp_servers
        projects.Invitation.digest previews.Grant""",
    "It is a setting that is run or obeyed as an owner wrote it, or a proposal for one": """
        walls.Policy environments.Provisions delegation.WorkSettings delegation.Environment.detected
        delegation.Environment.edits delegation.Environment.refused_hosts previews.PreviewSettings""",
    "It names something in git or elsewhere, which forgetting does not change": """
        projects.Project.root projects.Lane.path projects.Lane.base_branch projects.PullRequest
        delegation.LandingQueue.branch delegation.BaseHealth.branch delegation.Plan.base_branch
        linear.IssueLink.workspace_id linear.IssueLink.issue_id linear.IssueLink.identifier linear.IssueLink.branch""",
    "It is the name by which a project, a user or an agent is addressed": """
        projects.Project.name orchestration.Agent.name delegation.Environment.proposed_by
        admin.LogEntry.object_repr""",
    "It is an id or a hash": """
        admin.LogEntry.object_id commands.Receipt.command_id commands.Receipt.project_id projects.Lane.base_commit
        projects.Lane.landed_commit projects.Lane.merge_commit walls.Draft.payload_hash walls.Yes.payload_hash
        search.Index.scope search.Passage.key chat.Event.item_id chat.ToolOutput.id chat.PendingInput.item_id
        chat.PendingInput.fingerprint cto.ImportedMessage.source_id cto.NotesVersion cto.MirrorFile.signature
        cto.ForgottenPhrase.digest cto.ForgottenPhrase.last_word_tag
        cto.MirrorFile.forgotten cto.NotedDecision.source_id cto.ArchivedLine.stated_in
        search.Index.embedded_by cto.RepositoryReading cto.RepositoryText.key cto.RepositoryText.file_digest
        delegation.Environment.commit delegation.Delegation.start_commit delegation.Verification.commit
        delegation.Verification.base delegation.TestRun.commit telegram.Card.key chat.Session.warm_on
        previews.Preview.name previews.Preview.socket previews.Preview.setup_key
        delegation.CheckedTree.key delegation.BaseHealth.red_commit delegation.BaseHealth.red_since
        delegation.Landing.commit delegation.Landing.tip delegation.Landing.fork delegation.Landing.merged
        delegation.Landing.sent_back_for delegation.Plan.task_hashes delegation.Plan.reported
        delegation.Delegation.task_key delegation.Review.commit delegation.ReviewedCommit""",
    "It holds one of the server's own words, or the name of a model or a time zone": """
        admin.LogEntry.change_message commands.Receipt.action projects.Project.time_zone walls.Draft.kind walls.Yes.kind
        search.Index.kinds search.Passage.kind chat.Session.surface chat.Session.identity_key
        chat.Session.permission_mode chat.Session.chosen_model chat.Session.bound_model chat.Session.blind_model
        chat.Session.settled_by chat.Session.settle_override chat.Session.woke_reason chat.Turn.origin chat.Event.type
        chat.PendingInput.kind chat.Attachment.media_type chat.Attachment.rendition_type chat.Schedule.cron
        chat.FallbackModel search.Index.languages search.Passage.language
        chat.Schedule.time_zone chat.Spend cto.Seat.thread_state_reason cto.Fact.archived_because cto.MirrorFile.name
        orchestration.Agent.own_model telegram.Card.action telegram.Outgoing.method delegation.Review.model""",
    "It holds only numbers": "chat.Attachment.piece_sizes",
    "Forgetting is refused while a file has a problem": "cto.MirrorFile.problem",
}
EXEMPT_NAMES = {name for names in EXEMPT.values() for name in names.split()}
CHECK = {"kind": "command", "command": f"grep {WORD} README.md"}
LINE = [{"text": text, "fg": None, "bg": None, "styles": []} for text in ("Zanzi", f"barium {WORD}")]
SHAPES = {
    "chat.Session.host_settings": {"instructions": {"mode": "append", "text": SAID}},
    "chat.Session.surface": "work",
    "chat.Session.last_position": 1,
    "chat.Session.last_sequence": 1,
    "chat.Session.chosen_model": {"provider": "api", "model": "local/alpha"},
    "chat.Turn.status": "completed",
    "chat.Attachment.original": SAID.encode(),
    "chat.Turn.attachments": [{"path": f"attachments/{uuid.uuid4()}", "filename": SAID}],
    "chat.Turn.answer": [{"role": "assistant", "text": SAID}],
    "chat.Event.type": "user_message",
    "chat.PendingInput.answer": {"note": SAID},
    "chat.Terminal.screen": {"lines": [LINE], "scrolled": 1},
    "chat.Terminal.scrollback": [LINE],
    "commands.Receipt.status": 200,
    "walls.Draft.status": "denied",
    "cto.Seat.identity": Identity(name=WORD, persona=SAID, constraints=[SAID]).dump(),
    "cto.Seat.thread_state_lines": {"1": {"now": SAID}},
    "cto.MirrorFile.name": seats.MEMORY_FILE,
    "cto.MirrorFile.problem": "",
    "cto.SessionLogEntry.entry": {"sessionId": "1", "createdAt": "2024", "summary": SAID, "prevHash": "genesis"},
    "delegation.Delegation.checks": [CHECK],
    "delegation.Verification.results": [{"check": CHECK, "outcome": "passed", "summary": SAID}],
    "delegation.Landing.results": [{"check": CHECK, "outcome": "passed", "summary": SAID}],
    "delegation.Plan.tasks": [{"key": "one", "title": SAID, "prompt": SAID, "checks": [CHECK]}],
    "delegation.Review.findings": [{"path": WORD, "side": "after", "text": SAID, "decision": SAID}],
    "orchestration.QueueItem.checks": [CHECK],
    "telegram.Outgoing.body": {"text": SAID, "entities": []},
}
DERIVED = {"search.Index", "search.Passage"}
"""They get the words from the rows that they index."""


def prose_columns(model):
    """A column with choices holds only those."""
    texts = (models.CharField, models.TextField, models.JSONField)
    fields = (field for field in model._meta.concrete_fields if isinstance(field, texts) and not field.choices)
    return [field for field in fields if EXEMPT_NAMES.isdisjoint((model._meta.label, name_of(field)))]


def name_of(field):
    return f"{field.model._meta.label}.{field.name}"


class Planter:
    """Makes one row of a model in the project, with the words in each of its prose columns."""

    def __init__(self, project, owner):
        self.project = project
        self.rows = {type(project): project, type(owner): owner}

    def row_of(self, model):
        if model not in self.rows:
            values = {
                field.name: self._filler(field) for field in model._meta.concrete_fields if self._is_needed(field)
            }
            values |= {
                field.name: {"text": SAID} if isinstance(field, models.JSONField) else SAID
                for field in prose_columns(model)
            }
            values |= {
                field.name: SHAPES[name] for field in model._meta.concrete_fields if (name := name_of(field)) in SHAPES
            }
            values |= {"project_id": str(self.project.pk)} if model._meta.label == "commands.Receipt" else {}
            model.objects.filter(pk=self.project.pk).delete() if model._meta.pk.name == "project" else None
            self.rows[model] = model.objects.create(**values)
        return self.rows[model]

    def _is_needed(self, field):
        has_value = field.has_default() or field.null or isinstance(field, models.AutoField)
        return field.name == "project" or not has_value

    def _filler(self, field):
        if field.is_relation:
            return self.row_of(field.related_model)
        if field.choices:
            return field.choices[0][0]
        fillers = {
            "JSONField": {},
            "DateTimeField": timezone.now(),
            "DateField": date(2024, 1, 1),
            "UUIDField": uuid.uuid4(),
        }
        return fillers.get(field.get_internal_type(), "1")


def holding(database):
    """Return the name of every column that has the word, whether it is exempt or not."""
    found = set()
    for field in (field for model in apps.get_models() for field in model._meta.local_concrete_fields):
        query = f'SELECT 1 FROM {field.model._meta.db_table} WHERE CAST("{field.column}" AS TEXT) LIKE ?'
        if database.execute(query, [f"%{WORD}%"]).fetchone():
            found.add(name_of(field))
    return found


def test_every_exemption_names_something():
    known = {name for model in apps.get_models() for name in (model._meta.label, *map(name_of, model._meta.fields))}
    assert EXEMPT_NAMES - known == set()


@pytest.mark.django_db(transaction=True)
def test_no_column_keeps_what_was_forgotten(call, owner, project, settings, tmp_path):
    wanted = {model: columns for model in apps.get_models() if (columns := prose_columns(model))}
    planter = Planter(project, owner)
    for model in wanted:
        if model._meta.label not in DERIVED:
            planter.row_of(model)
    Turn.objects.update(ended_at=timezone.now())
    reindex(project.pk)
    assert holding(connection.connection) >= {name_of(field) for columns in wanted.values() for field in columns}
    settings.ADE_HOME = tmp_path
    (tmp_path / "before-migration").mkdir()
    with closing(sqlite3.connect(copy := tmp_path / "before-migration/ade-0001.sqlite3")) as database:
        connection.connection.backup(database)

    assert call("cto.forget", text=WORD, eraseMessages=True) == {"revision": 1}
    assert holding(connection.connection) == set()
    assert WORD.lower().encode() not in copy.read_bytes().lower()
    with closing(sqlite3.connect(copy)) as database:
        assert database.execute("PRAGMA foreign_key_check").fetchall() == []
        query = "SELECT format FROM search_index WHERE scope = ?"
        assert database.execute(query, [indexing.scope_of(project.pk)]).fetchall() == [(0,)]
    assert session_log.first_break(session_log.all_entries(seats.seat_of(project.pk))) is None
