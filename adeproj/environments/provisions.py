"""Reading and changing what a project provides: variables, secrets, services and copied files."""

from pathlib import Path
from uuid import UUID

from django.db import transaction

from adeproj.accounts import vault
from adeproj.core.db.query_cache import cached_query
from adeproj.core.errors import Conflict, InvalidArgument
from adeproj.environments import recipes
from adeproj.environments.models import Provisions
from adeproj.environments.schema import MOST_VARIABLES, ServiceSetting, Settings
from adeproj.projects.access import Member
from adeproj.projects.git import succeeds
from adeproj.projects.models import Lane
from adeproj.projects.topics import announce_project
from adeproj.sandbox import services
from adeproj.sandbox.filesystem import agent_files
from adeproj.sandbox.probe import sandbox_problem
from adeproj.sandbox.provision import Provision, Service
from adeproj.walls import audit

LARGEST_COPIED_FILE = 20 * 2**20
SHORTEST_SECRET = 6


@cached_query
def provisions_of(project_id: UUID) -> Provisions:
    """Return the project's row, or an empty one that is not saved."""
    return Provisions.objects.filter(pk=project_id).first() or Provisions(pk=project_id)


def provision_of(project_id: UUID | None) -> Provision:
    """Return what the project's processes are handed, with its secrets in the clear."""
    if project_id is None:
        return Provision()
    row = provisions_of(project_id)
    return Provision(
        variables=row.variables,
        secrets={name: _unsealed(name, sealed) for name, sealed in row.sealed_secrets.items()},
        services=tuple(_service(ServiceSetting.parse(each)) for each in row.services),
    )


def may_hold_secrets(lane: Lane) -> bool:
    """Tell whether the lane's project has ever had secrets or copied files.

    Removing them is not enough. A copy may be left in a lane, and reach a new one through a commit or the cache.
    """
    return provisions_of(lane.project_id).has_had_secrets


def check(root: Path, settings: Settings) -> None:
    """Refuse services and files that could not be provided."""
    if settings.services and sandbox_problem():
        raise Conflict(services.NEEDS_SANDBOX)
    for name in files_in(root, settings.copied_files):
        if not succeeds(root, "check-ignore", "--quiet", "--", f"./{name}"):
            raise InvalidArgument(
                f"git does not ignore {name}. If it is tracked, lanes have it already. "
                "If not, add it to .gitignore, or a worker would commit it."
            )


def save(owner: Member, settings: Settings) -> None:
    """Store the variables, services and copied files of settings that have passed `check`."""
    stored = settings.model_dump(mode="json", by_alias=False, include={"variables", "services", "copied_files"})
    mark = {"has_had_secrets": True} if settings.copied_files else {}
    Provisions.objects.update_or_create(project=owner.project, defaults=stored | mark)
    _record(owner, "environment", stored)


@transaction.atomic
def set_secret(owner: Member, name: str, value: str | None) -> None:
    """Save a secret, or remove it if there is no value."""
    if value is not None and len(value.strip()) < SHORTEST_SECRET:
        raise InvalidArgument(
            f"A secret needs {SHORTEST_SECRET} characters, or masking it would garble all output. Make this a variable."
        )
    row, _ = Provisions.objects.select_for_update(no_key=True).get_or_create(project=owner.project)
    row.sealed_secrets.pop(name, None)
    if value is not None:
        if len(row.sealed_secrets) >= MOST_VARIABLES:
            raise Conflict(f"A project has at most {MOST_VARIABLES} secrets.")
        row.sealed_secrets[name] = vault.seal(value)
        row.has_had_secrets = True
    row.save(update_fields=("sealed_secrets", "has_had_secrets"))
    _record(owner, "secret", [name, value is not None])


def files_in(root: Path, names: list[str]) -> dict[str, bytes]:
    """Return the content of each of these files of the project's own folder."""
    files = {}
    for name in names:
        if (content := agent_files.read(root, name, LARGEST_COPIED_FILE)) is None:
            raise Conflict(
                f"{name} is to be copied into lanes, but the project's folder has no plain file of that name and "
                f"at most {LARGEST_COPIED_FILE // 2**20} MB. An owner can change the list under Work, Environment."
            )
        files[name] = content
    return files


def copied_files_of(project_id: UUID, root: Path) -> dict[str, bytes]:
    return files_in(root, provisions_of(project_id).copied_files)


def copy_files_into(lane: Lane, **signal: object) -> None:
    """Give a lane those of the copied files that it lacks, and that git ignores there too."""
    for name, content in copied_files_of(lane.project_id, Path(lane.project.root)).items():
        if not (lane.folder / name).exists() and succeeds(lane.folder, "check-ignore", "--quiet", "--", f"./{name}"):
            agent_files.write(lane.folder, name, content)


def _unsealed(name: str, sealed: str) -> str:
    try:
        return vault.unseal(sealed)
    except vault.SealedElsewhere:
        raise vault.SealedElsewhere(
            f"The project's secret {name} was saved under another secret key. Restore that key, or save it again."
        ) from None


def _service(setting: ServiceSetting) -> Service:
    recipe = None if setting.command else recipes.RECIPES[setting.name]
    return Service(
        name=setting.name,
        port=setting.port,
        command=setting.command or recipes.script_of(setting.name),
        ready=recipe.ready if recipe else "",
        variables=setting.variables,
    )


def _record(owner: Member, rule: str, value: object) -> None:
    about = {"kind": "setting", "rule": rule, "outcome": "changed", "payload_hash": audit.digest(value)}
    audit.record(owner.project.pk, owner.user.username, **about)
    announce_project(owner.project.pk)
