"""Prints docs/capabilities.md from the profiles that the product itself reports. `make docs` saves it."""

from adeproj.providers.profiles import PROFILES

SETTINGS = {
    "sandbox": "sandbox",
    "permissionPolicy": "policy",
    "strictMcpConfig": "strict_mcp",
    "instructions": "instructions",
    "settingSources": "setting_sources",
    "images": "images",
}
OPENING = """\
# Capabilities

What each [runtime](runtimes.md) can be held to. `make docs` writes this page from the data behind the reports in
`chat.getSummary`.

`enforced` and `applied` hold, and each `enforced` has a test on the real program. `best-effort` leaves the gap that is
named. `ignored` has no effect, and `unsupported` is refused. The `sandbox` rows are for a machine where one can run.
Elsewhere it is `best-effort` for every runtime, and the report gives the reason.
`images` is not a setting: its rows say how a message's images reach the model.
"""


def table(header, rows):
    lines = [f"| {' | '.join(cells)} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]]) + "\n"


def overview():
    def yes(value):
        return "Yes" if value else "No"

    rows = [
        (f"`{each.name}`", yes(each.takes_steers), yes(each.warns_before_compaction), each.tested)
        for each in PROFILES.values()
    ]
    return table(("Runtime", "Takes steers", "Memory is flushed before it compacts", "Tested by"), rows)


def section(setting, field):
    names_by_support = {}
    for profile in PROFILES.values():
        names_by_support.setdefault(getattr(profile, field), []).append(f"`{profile.name}`")
    rows = [
        (", ".join(names), support.level, support.mechanism, support.residual or "")
        for support, names in names_by_support.items()
    ]
    return f"## `{setting}`\n\n" + table(("Runtime", "Level", "How", "Gap"), rows)


def page():
    return "\n".join([OPENING, overview(), *(section(*entry) for entry in SETTINGS.items())])


if __name__ == "__main__":
    print(page(), end="")  # noqa: T201
