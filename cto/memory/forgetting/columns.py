"""The columns of a project from which forgetting only blots the words out.

Transcripts and memory need more than that, and have code of their own. A test holds every other text column of every
model to be listed here, or to be exempt for a reason.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import UUID

from django.apps import apps
from django.db.models import Model, QuerySet

from adeproj.core.db.steps import rewrite_in_steps
from adeproj.core.wire import Json
from adeproj.search.text.erasing import ERASED, Eraser
from cto.identity.schema import NOT_PROSE

Scrub = Callable[[Any, Eraser], Any]
ERASED_CHECK = {"kind": "command", "command": f"echo '{ERASED}'; false"}
_NOT_PROSE = frozenset(
    "kind type mode status outcome action decision id itemId sessionId laneId payloadHash scannedAt "  # noqa: SIM905
    "settingSources permissionPolicy".split()
)


def _prose(value: Any, words: Eraser) -> Any:
    return words.scrubbed(value, sparing=_NOT_PROSE)


def _identity(identity: Json, words: Eraser) -> Json:
    left: Json = words.scrubbed(identity, sparing=NOT_PROSE)
    if left == identity:
        return identity
    clipped = {key: value[: 60 if key == "name" else 8000] for key, value in left.items() if isinstance(value, str)}
    constraints = [each[:8000] for each in left.get("constraints", [])]
    # A new version, so that an older copy of identity.yaml is known for one.
    return left | clipped | {"constraints": constraints, "version": left.get("version", 1) + 1}


def _checks(checks: list[Json], words: Eraser) -> list[Json]:
    """With a word blotted out, a check could pass that proves nothing. So it becomes one that fails."""
    return [ERASED_CHECK if _prose(check, words) != check else check for check in checks]


def _command(command: str, words: Eraser) -> str:
    return ERASED_CHECK["command"] if words.finds(command) else command


def _results(results: list[Json], words: Eraser) -> list[Json]:
    return [
        _prose(each, words) | ({"check": _checks([each["check"]], words)[0]} if "check" in each else {})
        for each in results
    ]


def _tasks(tasks: list[Json], words: Eraser) -> list[Json]:
    """Return a plan's tasks without the words. Their keys stay, since they hold the plan together."""
    left = []
    for task in tasks:
        prose = {name: words.scrubbed(task[name])[:longest] for name, longest in (("title", 200), ("prompt", 50_000))}
        left.append(task | prose | {"checks": _checks(task["checks"], words)})
    return left


def _findings(findings: list[Json], words: Eraser) -> list[Json]:
    return [words.scrubbed(finding, sparing={"side"}) for finding in findings]


def _telegram_call(body: Json, words: Eraser) -> Json:
    """Its entities count characters, so they don't fit another text."""
    left = words.scrubbed(body.get("text"))
    return body if left == body.get("text") else body | {"text": left[:4096], "entities": []}


@dataclass(frozen=True)
class Table:
    label: str
    path: str
    """From a row to its project."""
    columns: tuple[str, ...]
    special: Mapping[str, Scrub] = field(default_factory=dict)

    @property
    def model(self) -> type[Model]:
        return apps.get_model(self.label)

    def rows_of(self, project_id: UUID) -> QuerySet[Any]:
        return self.model._base_manager.filter(**{self.path: project_id})

    def scrubbed(self, row: Json, words: Eraser) -> Json:
        """Return the row's values without the words. A copy of an older database may lack some of the columns."""
        values = {}
        for name in row.keys() & self.columns:
            value = self.special.get(name, _prose)(row[name], words)
            longest = getattr(self.model._meta.get_field(name), "max_length", None)
            values[name] = value[:longest] if longest else value
        return values


TABLES = (
    Table("chat.Session", "project", ("title", "outcome", "attention_note", "host_settings")),
    Table("chat.Attachment", "project", ("filename", "text")),
    Table("chat.Schedule", "session__project", ("prompt", "reason", "problem")),
    Table("chat.Terminal", "session__project", ("title",)),
    Table("cto.Seat", "project", ("identity", "scan"), {"identity": _identity}),
    Table("cto.Fact", "seat__project", ("credited_to",)),
    Table("cto.ArchivedLine", "seat__project", ("reason",)),
    Table("projects.Lane", "project", ("name", "description")),
    Table("projects.Invitation", "project", ("note",)),
    Table(
        "walls.Draft",
        "project",
        ("payload", "note", "problem"),
        {"payload": lambda value, words: words.scrubbed(value)},
    ),
    Table("linear.IssueLink", "lane__project", ("told", "problem")),
    Table("delegation.Environment", "project", ("reason", "cause", "output")),
    Table(
        "delegation.Delegation",
        "lane__project",
        ("checks", "test_command", "setup_problem", "problem"),
        {"checks": _checks, "test_command": _command},
    ),
    Table(
        "delegation.Verification",
        "delegation__lane__project",
        ("reason", "results", "diff", "flagged_tests", "uncommitted"),
        {"results": _results},
    ),
    Table("delegation.Review", "delegation__lane__project", ("findings", "unread", "problem"), {"findings": _findings}),
    Table("delegation.Plan", "project", ("title", "tasks", "start_problems"), {"tasks": _tasks}),
    Table("delegation.Landing", "queue__project", ("reason", "results", "output"), {"results": _results}),
    Table("delegation.TestRun", "lane__project", ("command", "summary", "output"), {"command": _command}),
    Table("previews.Preview", "lane__project", ("reason", "log")),
    Table("orchestration.Agent", "project", ("scope", "rules", "state", "status")),
    Table("orchestration.Alert", "project", ("text",)),
    Table("orchestration.Document", "project", ("text",)),
    Table("orchestration.Message", "project", ("text", "artifact_type", "answer", "problem")),
    Table("orchestration.OpenLoop", "project", ("title", "owner", "resolution")),
    Table(
        "orchestration.QueueItem",
        "project",
        ("title", "instruction", "diagnosis", "checks", "problem"),
        {"checks": _checks},
    ),
    Table("telegram.Card", "project", ("choices", "reply_args")),
    Table("telegram.Outgoing", "project", ("body",), {"body": _telegram_call}),
)


def prose_of(project_id: UUID) -> Iterator[Json]:
    return (row for _, row in _rows_of(project_id))


def count_holding(project_id: UUID, words: Eraser) -> int:
    return sum(table.scrubbed(row, words) != row for table, row in _rows_of(project_id))


def erase(project_id: UUID, words: Eraser) -> None:
    for table in TABLES:
        rows = table.rows_of(project_id)
        if table.label == "orchestration.QueueItem":
            rewrite_in_steps(rows, [*table.columns, "status", "approved_by"], partial(_scrubbed_item, table, words))
        else:
            rewrite_in_steps(rows, table.columns, partial(table.scrubbed, words=words), at_once=10)


def _scrubbed_item(table: Table, words: Eraser, row: Json) -> Json:
    """An item was approved in other words, so it is proposed again."""
    values = table.scrubbed(row, words)
    was_approved = row["status"] == "approved" and row | values != row
    return values | ({"status": "proposed", "approved_by": None} if was_approved else {})


def _rows_of(project_id: UUID) -> Iterator[tuple[Table, Json]]:
    for table in TABLES:
        for row in table.rows_of(project_id).values(*table.columns).iterator(10):
            yield table, row
