"""Letting a project's agents reach a host."""

from pydantic import field_validator

from adeproj.accounts.roles import Role
from adeproj.sandbox.network.hosts import checked_host
from adeproj.walls.acts.base import Act
from adeproj.walls.acts.cards import Card, rows_of
from adeproj.walls.models import Policy


class AllowHost(Act):
    """Adding a host that the sandbox refused to those that the project's agents may reach."""

    kind = "allow_host"
    done = "carried out"
    decided_by = Role.OWNER

    host: str

    @field_validator("host")
    @classmethod
    def _as_stored(cls, host: str) -> str:
        return checked_host(host)

    def card(self) -> Card:
        rows = {
            "Host": self.host,
            "Why": "A command wanted it, and the sandbox refused.",
            "With a yes": "This project’s agents, setups and checks can reach it, and send it whatever they can read.",
        }
        return Card(name="Allow this host?", headline=f"Allow {self.host}", rows=rows_of(rows))

    def summary(self) -> str:
        return f"request to let this project's agents reach {self.host}"

    def check(self, policy: Policy) -> None:
        """It can always be allowed."""
