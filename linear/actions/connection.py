from typing import Annotated, Literal
from uuid import UUID

from django.conf import settings
from django.utils import timezone
from pydantic import Field, StringConstraints

from adeproj.accounts import vault
from adeproj.accounts.roles import Role
from adeproj.core.errors import Refusal
from adeproj.core.wire import Args, Timestamp, Wire
from adeproj.projects.access import Member, project_command
from linear import credentials, loopback, oauth, reads
from linear.api.errors import NotAccepted, NotConnected
from linear.client import Linear
from linear.models import Credential, Setup, SignIn

Word = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]


class Read(Args):
    refresh: bool = False
    """Skip the cache"""


class Status(Wire):
    token_stored: bool
    connected: bool
    """It stays true while Linear is down or rate limited."""
    viewer_id: str | None
    viewer_name: str | None
    workspace_name: str | None
    checked_at: Timestamp
    message: str | None
    """What is wrong, and how to mend it."""
    auth_mode: Literal["manual", "oauth"] | None
    oauth_available: bool
    token_expires_at: Timestamp | None


class Settings(Wire):
    client_id: str | None
    has_client_secret: bool
    callbacks: dict[Literal["loopback", "server"], str]
    """To be listed in the Linear application."""
    default_callback: Literal["loopback", "server"]
    standing_yes: bool
    live_status: bool


class Update(Args):
    """Fields that are left out stay as they are."""

    standing_yes: bool | None = Field(None, strict=True)
    """Agents change states, assignees and labels with no yes. Comments always need one."""
    live_status: bool | None = Field(None, strict=True)


class SetToken(Args):
    token: Word
    """A personal API key."""


class SetClient(Args):
    client_id: Word
    client_secret: Word | None = None


class Start(Args):
    callback: Literal["loopback", "server"] | None = None
    """Default: the server's own if it has a public address, and else port 19836."""


class StartOnPhone(Args):
    redirect_uri: Annotated[str, StringConstraints(pattern=r"^[A-Za-z][\w+.-]*:\S+$", max_length=2000)] | None = None
    """Where the app takes Linear's answer. Default: the server's own callback."""


class Started(Wire):
    session_id: UUID
    authorize_url: str
    expires_at: Timestamp

    @classmethod
    def of(cls, sign_in: SignIn, url: str) -> "Started":
        return cls(session_id=sign_in.pk, authorize_url=url, expires_at=sign_in.expires_at)


class OfSignIn(Args):
    session_id: UUID


class Complete(OfSignIn):
    code: Word
    state: Word


class Progress(Wire):
    status: SignIn.Status
    message: str | None


@project_command("cto.getLinearConnectionStatus", Role.VIEWER, slow=True)
def get_status(member: Member, args: Read) -> Status:
    """Whether the project is connected to Linear, and as whom."""
    key, problem = member.project.pk, None
    try:
        reads.identity(Linear(key, fresh=args.refresh))
    except Refusal as refusal:
        problem = refusal
    setup, held = Setup.of(key), Credential.objects.filter(project=key).first()
    return Status(
        token_stored=bool(held),
        connected=not isinstance(problem, NotConnected | NotAccepted | vault.SealedElsewhere),
        viewer_id=held and held.viewer_id,
        viewer_name=held and held.viewer_name,
        workspace_name=held and held.workspace_name,
        checked_at=timezone.now(),
        message=(str(problem) if held and problem else setup.farewell) or None,
        auth_mode=held and ("oauth" if held.is_oauth else "manual"),
        oauth_available=bool(setup.client_id),
        token_expires_at=held and held.expires_at,
    )


@project_command("cto.getLinearSettings", Role.VIEWER, people_only=True)
def get_settings(member: Member, args: Args) -> Settings:
    """What owners have set for Linear."""
    setup = Setup.of(member.project.pk)
    return Settings(
        client_id=setup.client_id or None,
        has_client_secret=bool(setup.sealed_client_secret),
        callbacks={"loopback": loopback.CALLBACK, "server": oauth.server_callback()},
        default_callback="server" if settings.PUBLIC_URL else "loopback",
        standing_yes=setup.standing_yes,
        live_status=setup.reflects_status,
    )


@project_command("cto.updateLinearSettings", Role.OWNER)
def update_settings(member: Member, args: Update) -> Settings:
    """Give or withdraw the standing yes, and turn live status on or off."""
    for name, value in args.model_dump(by_alias=False, exclude_none=True).items():
        _set(member, f"linear-{name.replace('_', '-')}", "on" if value else "off", **{name: value})
    return get_settings(member, Args())


@project_command("cto.setLinearToken", Role.OWNER, slow=True)
def set_token(member: Member, args: SetToken) -> Status:
    """Connect with an API key, if Linear accepts it. It is kept encrypted, and no command gives it back."""
    credentials.save_key(member, args.token)
    return get_status(member, Read())


@project_command("cto.clearLinearToken", Role.OWNER, slow=True)
def clear_token(member: Member, args: Args) -> Status:
    """Disconnect. OAuth's tokens are revoked; an API key can be revoked only in Linear."""
    credentials.disconnect(member)
    return get_status(member, Read())


@project_command("cto.setLinearOAuthClient", Role.OWNER)
def set_client(member: Member, args: SetClient) -> Settings:
    """Name the Linear application through which owners sign in."""
    secret = vault.seal(args.client_secret) if args.client_secret else ""
    _set(member, "linear-client", "changed", client_id=args.client_id, sealed_client_secret=secret)
    return get_settings(member, Args())


@project_command("cto.clearLinearOAuthClient", Role.OWNER)
def clear_client(member: Member, args: Args) -> Settings:
    """Forget the application. A connection that was made through it goes on."""
    _set(member, "linear-client", "removed", client_id="", sealed_client_secret="")
    return get_settings(member, Args())


@project_command("cto.startLinearOAuth", Role.OWNER, slow=True)
def start(member: Member, args: Start) -> Started:
    """Begin a sign-in, which lasts ten minutes. Open its address in a browser."""
    if (args.callback or get_settings(member, Args()).default_callback) == "loopback":
        return Started.of(*loopback.start(member))
    return Started.of(*oauth.start(member, oauth.server_callback()))


@project_command("cto.getLinearOAuthSession", Role.OWNER, repeatable=True)
def get_progress(member: Member, args: OfSignIn) -> Progress:
    """How a sign-in stands."""
    sign_in = oauth.find(member, args.session_id)
    return Progress(status=oauth.status_of(sign_in), message=sign_in.problem or None)


@project_command("cto.startLinearMobileOAuth", Role.OWNER)
def start_on_phone(member: Member, args: StartOnPhone) -> Started:
    """Begin a sign-in whose answer an app takes, and hands to `cto.completeLinearMobileOAuth`."""
    return Started.of(*oauth.start(member, args.redirect_uri or oauth.server_callback()))


@project_command("cto.completeLinearMobileOAuth", Role.OWNER, slow=True)
def complete_on_phone(member: Member, args: Complete) -> Status:
    """Finish a sign-in with the `code` and `state` of Linear's answer."""
    sign_in = oauth.find(member, args.session_id)
    oauth.finish(SignIn.objects.filter(pk=sign_in.pk), {"code": args.code, "state": args.state})
    return get_status(member, Read())


def _set(owner: Member, rule: str, outcome: str, **fields: object) -> None:
    Setup.objects.update_or_create(pk=owner.project.pk, defaults=fields)
    credentials.record_change(owner, rule, outcome)
