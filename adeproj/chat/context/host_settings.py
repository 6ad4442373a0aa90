"""What a chat's creator set for its runtime, and truthful reports of how far each setting holds."""

import json
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from adeproj.accounts import vault
from adeproj.accounts.models import User
from adeproj.chat.context.permissions import Policy
from adeproj.chat.models import Session
from adeproj.core.errors import Forbidden, InvalidArgument
from adeproj.core.wire import Args, Wire
from adeproj.providers.host_config import HostConfig, SettingSources, StdioServer
from adeproj.providers.profiles import PROFILES, Profile, Support
from adeproj.sandbox.probe import UNCONFINED, sandbox_problem


class Instructions(Args):
    mode: Literal["append", "replace"]
    text: str = Field(min_length=1, max_length=100_000, pattern=r"\S")

    def applied_to(self, prompt: str) -> str:
        return self.text if self.mode == "replace" else f"{prompt}\n\n{self.text}"


class HostSettings(HostConfig):
    instructions: Annotated[
        Instructions | None,
        BeforeValidator(lambda value: {"mode": "append", "text": value} if isinstance(value, str) else value),
    ] = None
    """A bare string is appended."""
    permission_policy: Policy | None = None

    @property
    def replaces_prompt(self) -> bool:
        return self.instructions is not None and self.instructions.mode == "replace"

    @property
    def wants_repository_docs(self) -> bool:
        """Whether it gets the repository's instructions and skills. If `settingSources` is given, that decides."""
        if "setting_sources" in self.model_fields_set:
            return self.loads("project")
        return not self.replaces_prompt


class Report(Wire):
    level: str
    mechanism: str


class McpReport(Report):
    residual: str | None
    delivered: bool
    strict_requested: bool


class InstructionsReport(Report):
    mode: Literal["append", "replace"]
    detail: str | None


class SettingSourcesReport(Report):
    value: SettingSources
    detail: str | None


class PermissionReport(Report):
    residual: str | None


class SandboxReport(Report):
    residual: str | None


class Reports(Wire):
    """Each but the sandbox's is null unless its setting was given. Branch on `level`."""

    sandbox_capability: SandboxReport
    mcp_capability: McpReport | None = None
    instructions_capability: InstructionsReport | None = None
    setting_sources_capability: SettingSourcesReport | None = None
    permission_capability: PermissionReport | None = None


def check_servers(config: HostConfig, user: User) -> None:
    if not user.is_admin and any(isinstance(server, StdioServer) for server in config.mcp_servers.values()):
        raise Forbidden("Only an admin of this server may add an MCP server that launches a command.")


def store(session: Session, settings: HostSettings, creator: User) -> None:
    """On a session that has yet to be saved."""
    check_servers(settings, creator)
    given = settings.model_dump(mode="json", exclude_unset=True, include=set(HostSettings.model_fields))
    servers = given.pop("mcpServers", None)
    session.host_settings, session.sealed_mcp_servers = given, vault.seal(json.dumps(servers)) if servers else ""
    check_runtime(session)


def plain_settings(session: Session) -> HostSettings:
    """All but the MCP servers."""
    return HostSettings.model_validate(session.host_settings)


def config_of(session: Session) -> HostConfig:
    servers = json.loads(vault.unseal(session.sealed_mcp_servers)) if session.sealed_mcp_servers else {}
    plain = plain_settings(session).model_dump(include=set(HostConfig.model_fields))
    return HostConfig.model_validate(plain | {"mcpServers": servers})


def check_runtime(session: Session, provider: str = "") -> None:
    """Refuse a limit that this runtime, or else the chosen one, would simply ignore."""
    profile, policy = PROFILES[provider or session.selection.provider], plain_settings(session).permission_policy
    if policy and session.permission_mode != "default":
        raise InvalidArgument("A chat has a permissionPolicy or a permissionMode, not both.")
    if session.sealed_mcp_servers and not profile.takes_mcp_servers:
        raise InvalidArgument(f"{profile.display_name} takes no MCP servers.")
    if session.permission_mode != "full-auto" and not profile.asks_before_acting:
        raise InvalidArgument(
            f"{profile.display_name} never asks before it acts, so it needs permissionMode full-auto."
        )


def reports(session: Session) -> Reports:
    profile, settings = PROFILES[session.selection.provider], plain_settings(session)
    result = Reports(sandbox_capability=SandboxReport(**vars(_sandbox_support(profile))))
    if session.sealed_mcp_servers or "strict_mcp_config" in settings.model_fields_set:
        strict = settings.strict_mcp_config
        support = profile.strict_mcp if strict or not profile.takes_mcp_servers else _NOT_STRICT
        delivered = bool(session.sealed_mcp_servers)
        result.mcp_capability = McpReport(**vars(support), delivered=delivered, strict_requested=strict)
    if settings.instructions:
        mode = settings.instructions.mode
        result.instructions_capability = InstructionsReport(**_detailed(profile.instructions), mode=mode)
    if "setting_sources" in settings.model_fields_set:
        value = settings.setting_sources
        result.setting_sources_capability = SettingSourcesReport(**_detailed(profile.setting_sources), value=value)
    if settings.permission_policy:
        result.permission_capability = PermissionReport(**vars(profile.policy))
    return result


_NOT_STRICT = Support("best-effort", "Strict mode was not asked for.", "The runtime's own servers may load too.")


def _sandbox_support(profile: Profile) -> Support:
    if problem := sandbox_problem():
        return Support("best-effort", f"There is no sandbox. {problem}", UNCONFINED)
    return profile.sandbox


def _detailed(support: Support) -> dict[str, Any]:
    return {"level": support.level, "mechanism": support.mechanism, "detail": support.residual}
