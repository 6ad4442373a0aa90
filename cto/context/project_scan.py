"""What the CTO is told of its repository. `cto.scanning` finds it out."""

from django.dispatch import Signal

from adeproj.core.wire import Timestamp, Wire

scanned = Signal()
"""With `project`, after each scan."""


class ProjectScan(Wire):
    scanned_at: Timestamp
    branch: str
    file_count: int
    file_types: dict[str, int]
    top_level: list[str]
    uncommitted_files: int | None
    recent_commits: list[str]
    suggested_test_command: str | None
    readme: str

    def render(self) -> str:
        changed = "" if self.uncommitted_files is None else f"; {self.uncommitted_files} changed or untracked then"
        lines = [
            f"Scanned on {self.scanned_at:%Y-%m-%d}. Branch: {self.branch or 'none (detached)'}.",
            f"{self.file_count} tracked files{changed}.",
            f"File types: {', '.join(f'{kind} {count}' for kind, count in self.file_types.items()) or 'none'}.",
            f"README: {self.readme or 'none'}",
            f"Top level: {', '.join(self.top_level) or 'empty'}.",
            "Latest commits:" if self.recent_commits else "No commits yet.",
        ]
        return "\n".join([*lines, *(f"- {commit}" for commit in self.recent_commits)])
