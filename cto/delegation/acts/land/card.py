"""What a landing's card says."""

from typing import TYPE_CHECKING

from adeproj.core.text import counted
from adeproj.walls.acts.cards import Card, rows_of

if TYPE_CHECKING:
    from cto.delegation.acts.land import Change, Land

_METHODS = {
    "merge": "merge commit",
    "squash": "squash",
    "rebase": "rebase",
    None: "by a method that the repository allows",
}
_CHECKS = {"passed": "All passed", "pending": "Still running", "failed": "Some failed", "none": "None reported"}


def landing_card(land: "Land") -> Card:
    """A draft from 0.1.0 has no `change`, so its card has fewer rows."""
    change = land.change
    rows = {
        "Work": land.title,
        "Commit": f"{land.commit[:10]} {change.subject}" if change else land.commit,
        "Size": change and _size_of(change),
        "Into": f"{land.into} at {land.repository}" if land.repository else f"{land.into}, in the project’s own folder",
        "How": f"Pull request #{land.number}: {_METHODS[land.method]}" if land.repository else "A local merge",
        "Base": change and _drift_of(change, land.into),
        "After": change and change.after and f"The lane {change.after}, on which it was made",
        "Proof": land.proof,
        "Review": change and "\n".join([change.review, *change.findings]).strip(),
        "Lands if": change and "\n".join(change.checks).replace("`", ""),
        "Stays behind": change and _left_behind_of(change),
        "GitHub’s checks": land.repository and _CHECKS[land.checks],
    }
    headline = f"Land {land.title} → {land.into}"
    return Card(name="Landing", icon="branch", headline=headline, rows=rows_of(rows), warnings=_warnings_of(land))


def _size_of(change: "Change") -> str:
    lines = f"+{change.added:,} \N{MINUS SIGN}{change.removed:,}"
    return f"{counted(change.commits, 'commit')}, {counted(change.files, 'file')}, {lines}"


def _drift_of(change: "Change", into: str) -> str:
    if change.behind:
        return f"{into} has {counted(change.behind, 'commit')} that this lane lacks"
    return f"{into} has not moved since this lane left it"


def _left_behind_of(change: "Change") -> str:
    more = change.left_behind_count - len(change.left_behind)
    names = [*change.left_behind, *([f"and {more} more"] if more > 0 else [])]
    return f"Not committed: {', '.join(names)}" if names else ""


def _warnings_of(land: "Land") -> list[str]:
    warnings = []
    if land.change and land.change.conflicts:
        conflict = f"It conflicts with {land.into} in {', '.join(land.change.conflicts)}."
        warnings.append(f"{conflict} It can’t land like this, so it goes back to its worker, if it has one.")
    if land.unproven:
        warnings.append(f"Unproven. {land.unproven} A yes lands it even so.")
    elif not land.proof.startswith("Verified"):
        is_checked = land.change and land.change.checks
        warnings.append(
            "This commit is not verified." + (" It lands only if the merge passes its checks." if is_checked else "")
        )
    if land.change and land.change.findings:
        warnings.append(land.change.review)
    if land.checks == "failed":
        warnings.append("Its checks on GitHub failed.")
    return warnings
