from typing import Annotated

from pydantic import Field, StringConstraints

from adeproj.accounts.roles import Role
from adeproj.core.wire import Args, Wire
from adeproj.environments import programs, provisions
from adeproj.environments.schema import Edits, Name, ServiceSetting, Settings, Value
from adeproj.projects.access import Member, project_command
from cto.delegation.environment import services
from cto.delegation.models import Environment


class EnvironmentState(Wire):
    status: Environment.Status
    """`red` means that the tests fail, and `broken` that the setup does."""
    is_detecting: bool
    """The repository is being read, so a proposal may follow."""
    setup_command: str
    test_command: str
    hosts: list[str]
    variables: dict[str, str]
    services: list[ServiceSetting]
    copied_files: list[str]
    """These six are what is in force, with the changes that a proposal would make."""
    changed: list[str]
    """The names of those that a yes would change."""
    settings_hash: str
    secrets: list[str]
    """Their names."""
    managers: list[str]
    notes: list[str]
    proposed_by: str | None
    reason: str
    cause: str
    """It and the next three are of the latest trial."""
    commit: str
    output: str
    refused_hosts: list[str]


class Accept(Edits):
    settings_hash: str | None = None
    """With it, the yes is refused if the settings are no longer those that were read."""


class Propose(Edits):
    reason: Annotated[str, StringConstraints(strip_whitespace=True, max_length=1000)] = ""


class SetSecret(Args):
    name: Name
    value: Value | None = Field(repr=False)
    """Null removes it."""


@project_command("work.getEnvironment", Role.VIEWER)
def get_environment(member: Member, args: Args) -> EnvironmentState:
    """The setup and test commands, hosts and services, and their trial."""
    row = Environment.of(member.project.pk)
    shown, found = services.shown_settings(row), row.found
    now, saved = shown.dump(), services.saved_settings(row.pk).dump()
    missing = [programs.how_to_get(name) for name in found.programs if not programs.is_installed(name)]
    notes = [*(note for note in missing if note not in row.cause), *found.notes]
    return EnvironmentState(
        **{name: getattr(shown, name) for name in Settings.model_fields},
        **{name: getattr(row, name) for name in ("status", "is_detecting", "reason", "cause", "commit", "output")},
        changed=[name for name in now if now[name] != saved[name]],
        settings_hash=services.hash_of(shown),
        secrets=sorted(provisions.provisions_of(row.pk).sealed_secrets),
        managers=found.managers,
        notes=notes if row.status != Environment.Status.GREEN else [],
        proposed_by=row.proposed_by or None if row.status == Environment.Status.PROPOSED else None,
        refused_hosts=row.refused_hosts,
    )


@project_command("work.acceptEnvironment", Role.OWNER, slow=True)
def accept_environment(member: Member, args: Accept) -> EnvironmentState:
    """Say yes to the environment, with any edits. It is saved, and then tried on the base branch."""
    services.accept(member, args, args.settings_hash)
    return get_environment(member, Args())


@project_command("work.proposeEnvironment", Role.MEMBER)
def propose_environment(member: Member, args: Propose) -> Wire:
    """Propose settings for an owner to accept. Hosts are added."""
    services.propose(member, args, args.reason)
    return Wire()


@project_command("work.detectEnvironment", Role.OWNER)
def detect_environment(member: Member, args: Args) -> EnvironmentState:
    """Read the repository again, and propose what it needs now."""
    services.detect_again(member)
    return get_environment(member, Args())


@project_command("work.dismissEnvironment", Role.OWNER)
def dismiss_environment(member: Member, args: Args) -> EnvironmentState:
    """Drop the proposal, stop the trial or put its result away. The settings stay as they are."""
    services.dismiss(member)
    return get_environment(member, Args())


@project_command("work.setSecret", Role.OWNER)
def set_secret(member: Member, args: SetSecret) -> EnvironmentState:
    """Save a variable that is encrypted, and masked in output. No command gives it back."""
    provisions.set_secret(member, args.name, args.value)
    return get_environment(member, Args())
