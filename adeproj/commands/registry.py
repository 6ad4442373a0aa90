import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, get_type_hints

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.core.errors import Forbidden
from adeproj.core.wire import Args, Json, Wire

Handler = TypeVar("Handler", bound=Callable[[Any, Any], Wire])
Scope = Literal["runtime", "project"]


@dataclass(frozen=True, kw_only=True)
class Command:
    name: str
    scope: Scope
    least_role: str
    """A project role; or, for a command that concerns no one project, `user` or `admin`."""
    queueable: bool
    """A client may hold it while offline, and send it later."""
    repeatable: bool
    """Running it again is harmless, so it gets no receipt and no transaction of its own."""
    slow: bool
    """It waits on git or the network, so it runs in no transaction."""
    stepwise: bool = False
    """Its work grows with its input, so it commits in steps. Cut off and run again, it loses and doubles nothing."""
    secret: bool = False
    """Its result is a credential, so its receipt is encrypted."""
    for_agents: bool
    """The CTO may run it, with the rights of its turn's author."""
    admit: Callable[[User, str | None], object]
    """Refuses the user, or returns the handler's first argument."""
    handler: Callable[[Any, Any], Wire]
    args: type[Args]
    result: type[Wire]

    @property
    def description(self) -> str:
        return inspect.getdoc(self.handler) or ""

    def descriptor(self) -> Json:
        policy = {"viewerAllowed": self.least_role in ("viewer", "user"), "queueable": self.queueable}
        return {"action": self.name, "scope": self.scope, "policy": policy}


COMMANDS: dict[str, Command] = {}


def declare(
    name: str,
    *,
    scope: Scope,
    least_role: str,
    admit: Callable[[User, str | None], object],
    queueable: bool,
    repeatable: bool,
    slow: bool = False,
    stepwise: bool = False,
    secret: bool = False,
    for_agents: bool = False,
) -> Callable[[Handler], Handler]:
    """Register `handler(caller, args) -> result`. Its annotations are its schema."""

    def register(handler: Handler) -> Handler:
        if name in COMMANDS:
            raise ValueError(f"{name} is declared twice")
        hints = get_type_hints(handler)
        _, args = inspect.signature(handler).parameters
        COMMANDS[name] = Command(
            name=name,
            scope=scope,
            least_role=least_role,
            queueable=queueable,
            repeatable=repeatable,
            slow=slow,
            stepwise=stepwise,
            secret=secret,
            for_agents=for_agents,
            admit=admit,
            handler=handler,
            args=hints[args],
            result=hints["return"],
        )
        return handler

    return register


def runtime_command(
    name: str, *, admin: bool = False, repeatable: bool = False, secret: bool = False, checks_role: Role | None = None
) -> Callable[[Handler], Handler]:
    """A command that needs no project. Its handler gets the user.

    With `checks_role`, the handler itself asks for that role, in a project that the arguments name.
    """

    def admit(user: User, project_id: str | None) -> User:
        if admin and not user.is_admin:
            raise Forbidden(f"Only an admin of this server may use {name}.")
        return user

    role = "admin" if admin else checks_role or "user"
    return declare(
        name, scope="runtime", least_role=role, admit=admit, queueable=False, repeatable=repeatable, secret=secret
    )
