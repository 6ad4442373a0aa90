"""The services that need no command. Each has a script of its name in this folder."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Recipe:
    port: int
    ready: str
    images: tuple[str, ...]
    """The container images that it stands in for, in a CI workflow."""


RECIPES = {
    "postgres": Recipe(
        port=5432, ready="grep -q ^ready /tmp/postgres/postmaster.pid", images=("postgres", "postgresql")
    ),
    "redis": Recipe(port=6379, ready='redis-cli -p "$PORT" ping | grep -q PONG', images=("redis", "valkey")),
}


def script_of(name: str) -> str:
    return Path(__file__).with_name(f"{name}.sh").read_text(encoding="utf-8")
