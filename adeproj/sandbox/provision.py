"""What a project hands to the processes that work in its lanes and checks."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from adeproj.core.masking.values import SecretMask

_AGENTS_OWN = ("ANTHROPIC_", "CLAUDE_", "OPENAI_", "CODEX_", "OPENCODE_", "FACTORY_", "CURSOR_", "PI_")


@dataclass(frozen=True, kw_only=True)
class Service:
    """A server, such as a database, that runs beside a sandbox and is reached on its loopback."""

    name: str
    port: int
    command: str
    """Runs it in the foreground, on `$PORT`, with its files in `$DATA`."""
    ready: str = ""
    """Succeeds once it takes requests. Without one, an open port is enough."""
    variables: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Provision:
    variables: Mapping[str, str] = field(default_factory=dict)
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)
    services: tuple[Service, ...] = ()

    @property
    def env(self) -> dict[str, str]:
        return {**self.variables, **self.secrets}

    @property
    def mask(self) -> SecretMask:
        return SecretMask(self.secrets.values())

    def without_secrets(self) -> Self:
        return replace(self, secrets={})

    def for_agent_program(self) -> Self:
        """Return it without the names that an agent program would take for its own key or address."""

        def others(given: Mapping[str, str]) -> dict[str, str]:
            return {name: value for name, value in given.items() if not name.startswith(_AGENTS_OWN)}

        return replace(self, variables=others(self.variables), secrets=others(self.secrets))
