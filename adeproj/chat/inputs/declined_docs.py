"""Holding a runtime to `settingSources: none`, where it has no switch for the repository's instructions and skills."""

from collections.abc import Sequence
from pathlib import Path

from adeproj.chat.models import Session
from adeproj.chat.surfaces import surface_of
from adeproj.core.errors import Conflict
from adeproj.projects.git.tracked_files import tracked_in
from adeproj.providers.profiles import PROFILES, Profile
from adeproj.providers.repository_docs import matching


def check(session: Session) -> None:
    """Refuse a turn whose runtime would load, as it starts or reads, a file that the chat has declined."""
    profile = _declining_profile(session)
    if not (profile and profile.own_loader.always):
        return
    folder = surface_of(session).workspace(session).folder
    names = sorted({*tracked_in(folder).names, *(each.name for each in folder.iterdir())})
    if loaded := matching(names, (*profile.own_loader.always, *profile.own_loader.on_demand)):
        raise Conflict(
            f"{profile.display_name} can't be kept from loading {loaded[0]}, which settingSources `none` forbids. "
            "Choose another runtime, or start a chat without that setting."
        )


def why_not_read(session: Session, workspace: Path, paths: Sequence[Path]) -> str:
    """Return the reason to refuse a read with which the runtime would load a subfolder's declined instructions."""
    profile = _declining_profile(session)
    if not (profile and profile.own_loader.if_handed_over):
        return ""
    workspace = workspace.resolve()
    folders = (folder for path in paths if path.is_file() for folder in path.parents if workspace in folder.parents)
    if any((folder / name).exists() for folder in folders for name in ("AGENTS.md", "CONTEXT.md")):
        return "This tool would also load that folder's instructions, which this chat declined. Use `cat` in the shell."
    return ""


def _declining_profile(session: Session) -> Profile | None:
    declines = session.project_id and session.host_settings.get("settingSources") == "none"
    return PROFILES[session.bound_selection.provider] if declines else None
