"""Proposing an environment and accepting one. A proposal changes nothing until an owner says yes."""

from pathlib import Path
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from adeproj.core.background import jobs
from adeproj.core.errors import Conflict
from adeproj.environments import provisions
from adeproj.environments.schema import Edits, Settings
from adeproj.projects.access import Member
from adeproj.projects.git import commit_of
from adeproj.projects.lanes import reading
from adeproj.projects.models import Project
from adeproj.projects.topics import announce_project
from adeproj.sandbox.network.hosts import checked_host
from adeproj.walls import audit, policy
from cto.delegation import work_settings
from cto.delegation.models import Environment, WorkSettings

Status = Environment.Status


def base_commit_of(project: Project) -> str:
    """Return the commit from which a new lane would start, or nothing if there is none."""
    root = Path(project.root)
    return reading.tip_of(root, reading.current_branch(root)) or commit_of(root, "HEAD")


def saved_settings(project_id: UUID) -> Settings:
    """Return the settings that are in force, however they were made."""
    work, provided = WorkSettings.of(project_id), provisions.provisions_of(project_id)
    return Settings(
        setup_command=work.setup_command,
        test_command=work.test_command,
        hosts=policy.allowed_hosts_of(project_id),
        variables=provided.variables,
        services=provided.services,
        copied_files=provided.copied_files,
    )


def shown_settings(row: Environment) -> Settings:
    """Return what a yes would save: the settings in force, with what is proposed."""
    saved = saved_settings(row.pk)
    if row.status != Status.PROPOSED:
        return saved
    if row.proposed_by:
        return _with_hosts_of(saved, Edits.parse(row.edits).applied_to(saved))
    found = row.found.settings
    return found.model_copy(
        update={
            "setup_command": saved.setup_command or found.setup_command,
            "test_command": saved.test_command or found.test_command,
            "hosts": _with_hosts_of(saved, found).hosts,
            "variables": found.variables | saved.variables,
            "services": saved.services or found.services,
            "copied_files": saved.copied_files,
        }
    )


def hash_of(settings: Settings) -> str:
    return audit.digest(settings.dump())


def detect_until_found(project: Project, *, by_an_admin: bool = False, **signal: object) -> None:
    """Read a repository that is new or has changed, unless something was proposed for it before."""
    row, _ = Environment.objects.get_or_create(project=project)
    if row.status == Status.NONE and not row.found.settings.test_command:
        jobs.make_due(Environment, project.pk, is_detecting=True, **({"is_vouched_for": True} if by_an_admin else {}))


@transaction.atomic
def detect_again(owner: Member) -> None:
    """Read the repository anew. What it finds is proposed in the place of the present settings."""
    _refuse_during_trial(locked(owner.project.pk))
    asked = {"proposed_by": owner.user.username, "is_vouched_for": owner.user.is_admin}
    jobs.make_due(Environment, owner.project.pk, is_detecting=True, **asked)
    announce_project(owner.project.pk)


@transaction.atomic
def propose(member: Member, edits: Edits, reason: str) -> None:
    """Put changes before the owners, on top of any that wait already."""
    row = locked(member.project.pk)
    _refuse_during_trial(row)
    shown = shown_settings(row)
    wanted = _with_hosts_of(shown, edits.applied_to(shown))
    if wanted == saved_settings(row.pk):
        raise Conflict("Those are the present settings. Name what is to change.")
    put_before_owners(row, wanted, by="the CTO" if member.turn_id else member.user.username, reason=reason)


def put_before_owners(row: Environment, wanted: Settings, *, by: str, reason: str) -> None:
    """Only what differs is kept, so that a setting which is made by hand meanwhile stands."""
    saved = saved_settings(row.pk).dump()
    row.edits = {name: value for name, value in wanted.dump().items() if value != saved[name]}
    row.status, row.proposed_by, row.reason = Status.PROPOSED, by, reason
    row.save(update_fields=("edits", "status", "proposed_by", "reason"))
    announce_project(row.pk)


def accept(owner: Member, edits: Edits, shown_hash: str | None) -> None:
    """Save the settings, and start their trial. One that is under way is ended."""
    project = owner.project
    wanted = edits.applied_to(before := shown_settings(Environment.of(project.pk)))
    if not (wanted.setup_command or wanted.test_command):
        raise Conflict("There is nothing to try. Give a setupCommand or a testCommand.")
    provisions.check(Path(project.root), wanted)
    with transaction.atomic():
        policy.locked_policy(project.pk)
        row = locked(project.pk)
        if hash_of(shown_settings(row)) != (shown_hash or hash_of(before)):
            raise Conflict("The environment has changed since you read it. Read it again.")
        provisions.save(owner, wanted)
        policy.set_allowed_hosts(owner, wanted.hosts)
        work_settings.update(owner, {"setup_command": wanted.setup_command, "test_command": wanted.test_command})
        fresh = {
            "cause": "",
            "output": "",
            "refused_hosts": [],
            "commit": "",
            "edits": {},
            "proposed_by": "",
            "reason": "",
        }
        ended = {"claim": None, "claimed_until": timezone.now(), "is_detecting": False}
        jobs.make_due(Environment, row.pk, status=Status.TRYING, accepted_by=owner.user, **fresh, **ended)


@transaction.atomic
def dismiss(owner: Member) -> None:
    """Drop a proposal, or stop a trial. The settings stay as they are."""
    row = locked(owner.project.pk)
    status = row.outcome if row.status == Status.PROPOSED and row.outcome else Status.NONE
    stopped = {"claim": None, "claimed_until": timezone.now(), "due_at": None, "is_detecting": False}
    Environment.objects.filter(pk=row.pk).update(status=status, edits={}, proposed_by="", reason="", **stopped)
    announce_project(row.pk)


def locked(project_id: UUID) -> Environment:
    Environment.objects.get_or_create(pk=project_id)
    return Environment.objects.select_for_update(no_key=True).get(pk=project_id)


def _refuse_during_trial(row: Environment) -> None:
    if row.status == Status.TRYING:
        raise Conflict("The environment is being tried. Wait for the result.")


def _with_hosts_of(saved: Settings, proposed: Settings) -> Settings:
    """A proposal only adds hosts."""
    return proposed.model_copy(
        update={"hosts": list(dict.fromkeys([*saved.hosts, *map(checked_host, proposed.hosts)]))}
    )
