"""Fitting a repository's instruction files and skills into a prompt. Whatever is left out is named."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from adeproj.chat.context.budget import Budget
from adeproj.core.text import head, shorten, size
from adeproj.projects.agent_docs.instructions import InstructionFile, entry_points, instruction_files
from adeproj.projects.agent_docs.skills import Skill, skills_in
from adeproj.projects.git import GitError
from adeproj.projects.git.tracked_files import tracked_in
from adeproj.providers.host_config import HostConfig
from adeproj.providers.repository_docs import OwnLoader, RepositoryDocs, matching

INSTRUCTIONS = (
    "Follow these, except where the rest of this prompt says otherwise. A deeper folder's file wins in that folder. "
    "An `@path` is loaded only if git tracks that file."
)
SKILLS = "When a task fits one of these, read its file and follow it. They are files, and no tool starts them."
NO_ROOM = "Left out for lack of room. Read each before you work on what it covers: "
ON_DEMAND = "These hold in their own folders. Read each before you work there, unless you were shown it: "
UNREADABLE = "Left out, since they are not text of at most 1 MB: "
NOT_LISTED = "They could not be listed, so read AGENTS.md and CLAUDE.md yourself. {error}"
CUT = "[Cut here for lack of room. Read the rest of this file, from line {line}.]"
SHORTEST_EXCERPT = 400
SHORT_DESCRIPTION = 120


@dataclass(frozen=True)
class Told:
    instructions: str
    skills: str = ""
    docs: RepositoryDocs = field(default_factory=RepositoryDocs)


def write(folder: Path, loader: OwnLoader, config: HostConfig, budget: Budget) -> Told:
    """Return what the prompt says of a checkout's files, without those that the runtime loads itself."""
    try:
        tracked = tracked_in(folder)
        entries = entry_points(tracked)
        files = instruction_files(tracked)
    except GitError as error:
        return Told(NOT_LISTED.format(error=error))
    files = [file for file in files if not loader.loads(file.aliases, config)]
    instructions, handed_over = _instructions(files, loader, budget.share(0.1, at_most=48_000))
    skills = [skill for skill in skills_in(tracked) if not loader.loads(skill.aliases, config)]
    docs = RepositoryDocs(text=instructions, entry_points=tuple(entries), handed_over=tuple(handed_over))
    return Told(instructions, _skills(skills, budget.share(0.025, at_most=12_000)), docs)


def instructions_about(folder: Path, paths: Collection[str], room: int) -> str:
    """Return the instruction files that hold for any of these paths, for a model that can't read files."""
    files = [
        file
        for file in instruction_files(tracked_in(folder))
        if file.text and (not file.scope or any(path.startswith(f"{file.scope}/") for path in paths))
    ]
    return "\n".join(_fitted(files, room).values())


def _instructions(files: list[InstructionFile], loader: OwnLoader, room: int) -> tuple[str, list[str]]:
    """Return the section, and the names of the files that fit but which the runtime must load."""
    unreadable = [file.name for file in files if file.text is None]
    files = [file for file in files if file.text and file.text.strip()]
    on_demand = [file.name for file in files if file.scope and matching(file.aliases, loader.on_demand)]
    files = [file for file in files if file.name not in on_demand]
    room_for_names = room // 8
    quoted = _fitted(files, room - room_for_names)
    shown: list[str] = []
    handed_over: list[str] = []
    for file in files:
        if file.name not in quoted:
            continue
        names = matching(file.aliases, loader.if_handed_over)
        if names and quoted[file.name] == _quoted(file):  # the runtime would not cut it
            handed_over.append(names[0])
        else:
            shown.append(quoted[file.name])
    left_out = {
        NO_ROOM: [file.name for file in files if file.name not in quoted],
        ON_DEMAND: on_demand,
        UNREADABLE: unreadable,
    }
    notices = [notice + _listed(names, room_for_names) for notice, names in left_out.items() if names]
    return "\n".join([INSTRUCTIONS, *shown, *notices]) if shown or notices else "", handed_over


def _fitted(files: list[InstructionFile], room: int) -> dict[str, str]:
    """Return the quoted files that fit, by name. Those for the whole repository go first, and only they are cut."""
    quoted: dict[str, str] = {}
    general = [file for file in files if not file.scope][: max(room // SHORTEST_EXCERPT, 1)]
    general.sort(key=lambda file: size(file.text or ""))  # so that what a short one leaves goes to the longer ones
    for done, file in enumerate(general):
        quoted[file.name] = _quoted(file, room // (len(general) - done))
        room -= size(quoted[file.name]) + 1
    for file in files:
        if file.name not in quoted and size(whole := _quoted(file)) < room:
            quoted[file.name] = whole
            room -= size(whole) + 1
    return quoted


def _quoted(file: InstructionFile, limit: int | None = None) -> str:
    scope = f" for={_name(f'{file.scope}/')}" if file.scope else ""
    opening = f"<file path={_name(file.name)}{scope}>\n"
    closing = "\n</file>"
    text = (file.text or "").rstrip()
    if limit is None or size(opening + text + closing) <= limit:
        return opening + text + closing
    start = head(text, limit - size(opening + CUT + closing) - 2)
    kept = start[: start.rfind("\n") + 1] or f"{start}\n"
    return opening + kept + CUT.format(line=start.count("\n") + 1) + closing


def _skills(skills: list[Skill], room: int) -> str:
    lines = [f"- {skill.name} ({skill.file}): {skill.description}" for skill in skills]
    if size("\n".join(lines)) > room:
        lines = [f"- {each.name} ({each.file}): {shorten(each.description, SHORT_DESCRIPTION)}" for each in skills]
    kept = _first_that_fit(lines, room)
    if left_out := [skill.file for skill in skills[len(kept) :]]:
        kept.append(f"Left out for lack of room: {_listed(left_out, room // 4)}")
    return "\n".join([SKILLS, *kept]) if kept else ""


def _listed(names: list[str], room: int) -> str:
    kept = _first_that_fit([_name(name) for name in names], room) or [_name(names[0])]
    more = len(names) - len(kept)
    return ", ".join(kept) + (f", and {more} more." if more else ".")


def _first_that_fit(items: list[str], room: int) -> list[str]:
    kept = []
    for item in items:
        room -= size(item) + 1
        if room < 0:
            break
        kept.append(item)
    return kept


def _name(name: str) -> str:
    return json.dumps(name, ensure_ascii=False)
