from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.commands.registry import runtime_command
from adeproj.core.errors import Refusal
from adeproj.core.wire import Args, Wire
from adeproj.projects.access import Member, project_command
from adeproj.sandbox.probe import sandbox_problem
from adeproj.walls import policy
from adeproj.walls.acts import email, message
from adeproj.walls.git import remotes
from adeproj.walls.judge import consent
from adeproj.walls.models import ShellConsent

Entry = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]


class Sandbox(Wire):
    level: Literal["enforced", "best-effort"]
    problem: str | None
    needs_consent: bool
    consent_by: str | None


class Route(Wire):
    """A way out that is set up, or why it is not."""

    address: str | None = None
    problem: str | None = None


class WallSettings(Wire):
    frozen: bool
    sandbox: Sandbox
    email: Route
    """The address is the one that email comes from."""
    webhook: Route
    own_remotes: list[str]
    other_remotes: list[str]
    """The checkout has these too."""
    allowed_hosts: list[str]


class UpdateWalls(Args):
    frozen: bool | None = Field(None, strict=True)
    own_remotes: list[Entry] | None = Field(None, max_length=50)
    allowed_hosts: list[Entry] | None = Field(None, max_length=200)
    """Each is `host`, `*.host` or `host:port`."""


class SetWebhook(Args):
    url: Entry | None
    """Null removes it."""
    label: Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[^\r\n]{1,80}$")] = "the channel"


class SetShellConsent(Args):
    given: bool = Field(strict=True)


@project_command("walls.getSettings", Role.VIEWER, people_only=True)
def get_settings(member: Member, args: Args) -> WallSettings:
    """What confines the project's agents, and the ways out that are set up."""
    rules, root = policy.policy_of(member.project.id), Path(member.project.root)
    try:
        mail = Route(address=email.mail_server().from_address)
    except Refusal as refusal:
        mail = Route(problem=str(refusal))
    try:
        webhook = Route(address=message.destination(rules) if rules.sealed_webhook else None)
    except Refusal as refusal:
        webhook = Route(problem=str(refusal))
    others = (url for url in remotes.configured(root).values() if not remotes.is_own(url, rules.own_remotes, root))
    return WallSettings(
        frozen=rules.frozen,
        sandbox=_sandbox(),
        email=mail,
        webhook=webhook,
        own_remotes=rules.own_remotes,
        other_remotes=[remotes.recorded_form(url, root) for url in others],
        allowed_hosts=rules.allowed_hosts,
    )


@project_command("walls.updateSettings", Role.OWNER)
def update_settings(member: Member, args: UpdateWalls) -> WallSettings:
    """Freeze or thaw everything outward, or replace a list."""
    if args.frozen is not None:
        policy.set_frozen(member, frozen=args.frozen)
    if args.own_remotes is not None:
        policy.set_own_remotes(member, args.own_remotes)
    if args.allowed_hosts is not None:
        policy.set_allowed_hosts(member, args.allowed_hosts)
    return get_settings(member, Args())


@project_command("walls.setWebhook", Role.OWNER)
def set_webhook(member: Member, args: SetWebhook) -> WallSettings:
    """Set the Slack-compatible webhook to which `postMessage` posts. No command gives its address back."""
    policy.set_webhook(member, args.url, args.label)
    return get_settings(member, Args())


@runtime_command("walls.setShellConsent", admin=True)
def set_shell_consent(user: User, args: SetShellConsent) -> Sandbox:
    """Let agents run commands unasked on a server with no sandbox, or take that back."""
    consent.set_consent(user, given=args.given)
    return _sandbox()


def _sandbox() -> Sandbox:
    return Sandbox(
        level="best-effort" if sandbox_problem() else "enforced",
        problem=sandbox_problem(),
        needs_consent=consent.is_needed(),
        consent_by=ShellConsent.objects.values_list("given_by__username", flat=True).first(),
    )
