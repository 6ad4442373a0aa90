"""Gathering what a project's checks, trials and setups run with."""

from pathlib import Path

from django.conf import settings

from adeproj.accounts.models import User
from adeproj.chat.context import model_access, sandboxing
from adeproj.core.errors import Forbidden
from adeproj.environments import provisions
from adeproj.environments.cache import Cache
from adeproj.projects.models import Project
from adeproj.walls.judge import consent
from cto.delegation.checks.context import CheckContext
from cto.delegation.models import Environment, WorkSettings

CACHES = "caches"


def context_for(project: Project, user: User, *, commit: str, base: str) -> CheckContext:
    if not consent.shells_allowed():
        raise Forbidden(consent.NO_CONSENT)
    if project.is_removed:
        raise Forbidden("The project had been removed, so nothing was run.")
    rules, limits, root = WorkSettings.of(project.pk), sandboxing.limits_of(project.pk, user), Path(project.root)
    detected = Environment.of(project.pk).found
    # Another command might take a folder that is there for a finished one, and so test the base's code.
    is_ours = rules.setup_command == detected.settings.setup_command
    return CheckContext(
        repository=root,
        commit=commit,
        base=base,
        setup_command=rules.setup_command,
        installed=tuple(detected.installed) if is_ours else (),
        cache=Cache(settings.ADE_HOME / CACHES / str(project.pk)),
        copied_files=provisions.copied_files_of(project.pk, root),
        live_url=rules.live_url,
        live_url_may_be_private=rules.live_url_by_admin,
        seconds=rules.check_seconds,
        launcher=model_access.launcher(),
        provision=limits.provision,
        allowlist=limits.allowlist,
        other_workspaces=limits.other_projects,
    )
