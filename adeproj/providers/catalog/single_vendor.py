"""What the runtimes that reach one vendor's models have in common."""

from abc import ABC, abstractmethod
from pathlib import Path

from adeproj.providers.catalog import hosted_models
from adeproj.providers.errors import ModelNotReady
from adeproj.providers.profiles import Profile
from adeproj.providers.protocol import AuthMethod, Credentials, ModelInfo, Offer, Selection


class SingleVendorRuntime(ABC):
    """A vendor's own agent program, which runs that vendor's hosted models."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile

    @abstractmethod
    def program(self) -> Path | None: ...

    @abstractmethod
    def auth_method(self, credentials: Credentials) -> AuthMethod | None: ...

    @abstractmethod
    def login_problem(self) -> str | None: ...

    def uses_login(self, vendor: str, credentials: Credentials) -> bool:
        return self.auth_method(credentials) == "subscription"

    def models(self) -> list[ModelInfo]:
        return hosted_models.listed(self.profile.vendors[0])

    async def offers(self, credentials: Credentials) -> list[Offer]:
        profile, problem = self.profile, self._problem(credentials)
        return [
            Offer(
                provider=profile.name,
                vendor=profile.vendors[0],
                label=profile.display_name,
                problem=problem,
                models=self.models(),
            )
        ]

    async def describe(self, selection: Selection, credentials: Credentials) -> ModelInfo:
        if problem := self._problem(credentials):
            raise ModelNotReady(problem)
        return hosted_models.describe(selection.vendor, selection.name)

    def _problem(self, credentials: Credentials) -> str | None:
        program, method = self.program(), self.auth_method(credentials)
        if program and not method and (problem := self.login_problem()):
            return problem
        return self.profile.problem(installed=bool(program), authenticated=bool(method), program=program)
