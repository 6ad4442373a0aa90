from uuid import UUID

from pydantic import Field

from adeproj.accounts.roles import Role
from adeproj.core.wire import Args, Timestamp, Wire
from adeproj.projects.access import Member, project_command
from cto.orchestration import alerts, setup
from cto.orchestration.models import Alert, Document
from cto.orchestration.prompt import documents
from cto.orchestration.prompt.allowances import ALLOWANCES
from cto.orchestration.prompt.drafting import runbooks_of
from cto.orchestration.prompt.sources import USE_A_RUNBOOK

MOST_ALERTS = 100


class AlertSummary(Wire):
    id: UUID
    topic: Alert.Topic
    subject: UUID
    text: str
    created_at: Timestamp


class Status(Wire):
    enabled: bool
    max_fan_outs: int
    max_depth: int
    queue_paused: bool
    interval_minutes: int
    alerts: list[AlertSummary]
    """The latest 100 that are not dismissed."""


class Update(Args):
    """Fields that are left out stay as they are."""

    enabled: bool | None = Field(None, strict=True)
    max_fan_outs: int | None = Field(None, ge=1, le=16)
    max_depth: int | None = Field(None, ge=1, le=4)
    queue_paused: bool | None = Field(None, strict=True)
    interval_minutes: int | None = Field(None, ge=1, le=7 * 24 * 60)


class Dismiss(Args):
    ids: list[UUID] = Field(max_length=MOST_ALERTS)


class DocumentText(Wire):
    kind: Document.Kind
    title: str
    text: str
    budget: int
    """Bytes of it that reach the prompt, at most."""


class Documents(Wire):
    documents: list[DocumentText]


class SetDocument(Args):
    kind: Document.Kind
    text: str = Field(max_length=100_000)
    based_on: str | None = None
    """The text that was edited. If it has changed since, nothing is saved."""


class DraftKit(Wire):
    how_we_write: str | None
    runbooks: list[str]
    note: str | None


@project_command("orchestration.getStatus", Role.VIEWER)
def get_status(member: Member, args: Args) -> Status:
    """Whether it is on, its bounds, and the alerts that wait."""
    settings, latest = setup.settings_of(member.project.pk), alerts.open_in(member.project.pk).reverse()[:MOST_ALERTS]
    return Status(
        **{name: getattr(settings, name) for name in Update.model_fields},
        alerts=[AlertSummary.model_validate(each, from_attributes=True) for each in latest],
    )


@project_command("orchestration.updateSettings", Role.OWNER)
def update_settings(member: Member, args: Update) -> Status:
    """Turn it on or off, bound the fan-outs, or pause or resume the work queue."""
    setup.update(member, args.model_dump(by_alias=False, exclude_none=True))
    return get_status(member, Args())


@project_command("orchestration.dismissAlerts", Role.MEMBER, people_only=True)
def dismiss_alerts(member: Member, args: Dismiss) -> Status:
    """For the whole team."""
    alerts.dismiss(member.project.pk, alerts.open_in(member.project.pk).filter(pk__in=args.ids))
    return get_status(member, Args())


@project_command("orchestration.getDocuments", Role.VIEWER)
def get_documents(member: Member, args: Args) -> Documents:
    """The owners' context documents and the charter, in full."""
    texts = documents.texts_of(member.project.pk)
    return Documents(
        documents=[
            DocumentText(kind=kind, title=kind.label, text=texts.get(kind, ""), budget=ALLOWANCES[kind])
            for kind in Document.Kind
        ]
    )


@project_command("orchestration.setDocument", Role.OWNER)
def set_document(member: Member, args: SetDocument) -> Documents:
    """Replace one of them. An empty one is left out of the prompt."""
    documents.save(member, args.kind, args.text, based_on=args.based_on)
    return get_documents(member, Args())


@project_command("cto.prepareDraft", Role.VIEWER)
def prepare_draft(member: Member, args: Args) -> DraftKit:
    """How this team writes, and the project's runbooks. Call it before you write a report or a message."""
    runbooks, style = runbooks_of(member.project), documents.texts_of(member.project.pk).get(Document.Kind.HOW_WE_WRITE)
    return DraftKit(how_we_write=style or None, runbooks=runbooks, note=USE_A_RUNBOOK if runbooks else None)
