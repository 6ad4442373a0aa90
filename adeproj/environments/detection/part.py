from dataclasses import dataclass, field

from adeproj.environments.detection.hosts import without_login


@dataclass(kw_only=True)
class Part:
    """What one package manager needs in one folder."""

    setup: str
    test: str
    hosts: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    programs: list[str] = field(default_factory=list)
    """Those that the server must have."""
    installed: str = ""
    """The folder that `setup` fills, and brings up to date if it is there already."""
    notes: list[str] = field(default_factory=list)

    def pass_on(self, name: str, address: str) -> None:
        """Hand over an index from the account's own settings, which a sandbox can't read. Its login stays behind."""
        self.variables[name] = without_login(address)
        if self.variables[name] != address:
            self.notes.append(f"The index in {name} needs a login. Save its whole address as a secret of that name.")
