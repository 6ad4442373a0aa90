"""The settings of an environment, as people and the CTO write them."""

from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Annotated, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from adeproj.core.wire import Args
from adeproj.environments import recipes

RESERVED = ("HOME", "PATH", "TMPDIR", "ADE_*", "GIT_CONFIG*", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
MOST_VARIABLES = 100


def _check_name(name: str) -> str:
    if not (name.isascii() and name.isidentifier()):
        raise ValueError(f"{name!r} is not a variable's name, such as DATABASE_URL.")
    if any(fnmatchcase(name.upper(), pattern) for pattern in RESERVED):
        raise ValueError(f"The sandbox sets {name} itself.")
    return name


def _check_path(path: str) -> str:
    named = PurePosixPath(path)
    if not named.parts or named.is_absolute() or {"..", ".git", ".ade"} & set(named.parts):
        raise ValueError(f"{path!r} is not a file within the project, such as .env.test.")
    return str(named)


def _check_services(services: list["ServiceSetting"]) -> list["ServiceSetting"]:
    if len({each.name for each in services}) < len(services) or len({each.port for each in services}) < len(services):
        raise ValueError("Each service needs a name and a port of its own.")
    return services


Command = Annotated[str, StringConstraints(strip_whitespace=True, max_length=4000, pattern=r"^[^\x00]*$")]
Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=100), AfterValidator(_check_name)]
Value = Annotated[str, StringConstraints(max_length=8000, pattern=r"^[^\x00]*$")]
Variables = Annotated[dict[Name, Value], Field(max_length=MOST_VARIABLES)]
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500, pattern=r"^[^\x00\n]*$")]
Hosts = Annotated[list[Line], Field(max_length=200)]
CopiedFiles = Annotated[list[Annotated[Line, AfterValidator(_check_path)]], Field(max_length=50)]


class ServiceSetting(Args):
    name: str = Field(pattern=r"^[a-z][a-z0-9-]{0,30}$")
    port: int = Field(0, ge=0, le=65535)
    command: Command = ""
    """On $PORT; not for postgres or redis"""
    variables: Variables = Field(default_factory=dict)

    @model_validator(mode="after")
    def _can_start(self) -> Self:
        recipe = recipes.RECIPES.get(self.name)
        if not (recipe or self.command):
            raise ValueError(f"The service {self.name} needs a command. {' and '.join(recipes.RECIPES)} need none.")
        self.port = self.port or (recipe.port if recipe else 0)
        if self.port < 1024:
            raise ValueError(f"The service {self.name} needs a port of 1024 or above.")
        return self


Services = Annotated[list[ServiceSetting], Field(max_length=8), AfterValidator(_check_services)]


class Settings(Args):
    setup_command: Command = ""
    test_command: Command = ""
    hosts: Hosts = Field(default_factory=list)
    variables: Variables = Field(default_factory=dict)
    services: Services = Field(default_factory=list)
    copied_files: CopiedFiles = Field(default_factory=list)


class Edits(Args):
    """What is left out stays as it is."""

    setup_command: Command | None = None
    test_command: Command | None = None
    hosts: Hosts | None = None
    variables: Variables | None = None
    services: Services | None = None
    copied_files: CopiedFiles | None = None

    def applied_to(self, settings: Settings) -> Settings:
        given = {name: getattr(self, name) for name in Settings.model_fields}
        return settings.model_copy(update={name: value for name, value in given.items() if value is not None})
