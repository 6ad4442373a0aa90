"""The sections that the CTO and its agents share with every other chat of the project."""

from pathlib import Path

from adeproj.chat.context import project_prompt
from adeproj.chat.context.budget import Budget
from adeproj.projects.models import Project
from adeproj.providers.host_config import HostConfig

OWN_SETUP = HostConfig(strict_mcp_config=False, setting_sources="user")
"""The user's own MCP servers, and none that the repository declares."""


def project_sections(project: Project, provider: str, budget: Budget) -> project_prompt.ProjectPrompt:
    reader = project_prompt.Reader(
        project=project, folder=Path(project.root), provider=provider, config=OWN_SETUP, budget=budget
    )
    return project_prompt.for_reader(reader)
