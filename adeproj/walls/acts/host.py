from pydantic import field_validator

from adeproj.accounts.roles import Role
from adeproj.sandbox.hosts import checked_host
from adeproj.walls.acts.base import Act
from adeproj.walls.models import Policy


class AllowHost(Act):
    """Adding a host that the sandbox refused to those that the project's agents may reach."""

    kind = "allow_host"
    sender = "adeproj.walls.senders.hosts"
    done = "carried out"
    decided_by = Role.OWNER

    host: str

    @field_validator("host")
    @classmethod
    def _as_stored(cls, host: str) -> str:
        return checked_host(host)

    def summary(self) -> str:
        return f"request to let this project's agents reach {self.host}"

    def check(self, policy: Policy) -> None:
        """It can always be allowed."""
