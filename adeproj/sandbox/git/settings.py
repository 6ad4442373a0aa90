"""What the user's own git would use in a repository: the system's, the account's and the repository's settings."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from adeproj.sandbox.git import config as git_config
from adeproj.sandbox.git.repository import Repository

DEFAULT_AUTHOR = {"user.name": "adeproj agent", "user.email": "agent@adeproj.invalid"}
LFS = "lfs"
_FILTER_COMMAND = re.compile(r"filter\.(?P<name>.+)\.(?:clean|smudge|process)")
_INLINE_CREDENTIAL = re.compile(
    r"://[^/\s]*@|\bopenssl\b.*\s(-[kK]\s|-pass\s+pass:)|\s--(token|password|passphrase|secret|api-?key)[= ]"
    r"|(^|\s)[A-Z_]*(TOKEN|PASSWORD|PASSPHRASE|SECRET|KEY)="
)
_WITHHELD = "echo 'Its command holds a credential, which no sandbox is given.' >&2; false"
_HOME_AT_START_OF_WORD = re.compile(r"""(?<!\S)~(?=/)|\$HOME\b|\$\{HOME\}""")


@dataclass(frozen=True)
class GitSettings:
    values: dict[str, str] = field(default_factory=dict)
    of_repository: frozenset[str] = frozenset()
    """The keys that the repository's own file sets, which agents can read."""
    untrusted: frozenset[str] = frozenset()
    """The keys that a file in the work tree sets. An agent may have written it, so they open no path."""

    @classmethod
    def of(cls, repository: Repository | None) -> "GitSettings":
        """Read them. Without a repository, they are the system's and the account's."""
        listing = ("--list", "--includes", "--show-origin")
        if repository is None:
            fields = git_config.read(*listing)
        elif repository.is_disposable:  # what runs in it can write its own configuration
            fields = git_config.read(*listing) + git_config.read("--file", str(repository.first_config), *listing)
        else:
            place = {"GIT_DIR": str(repository.own), "GIT_COMMON_DIR": str(repository.common)}
            fields = git_config.read(*listing, env=place)
        entries = [git_config.entry_of(each) for each in fields[1::2]]
        files = {key: origin for (key, _), origin in zip(entries, fields[::2], strict=True)}
        paths = {key: Path(os.path.normpath(origin.removeprefix("file:"))) for key, origin in files.items()}
        own = {*repository.own_config_files(), repository.first_config} if repository else set()
        of_repository = frozenset(key for key, path in paths.items() if path in own)
        in_project = {path for path in set(paths.values()) - own if repository and repository.is_in_project(path)}
        return cls(dict(entries), of_repository, frozenset(key for key, path in paths.items() if path in in_project))

    @property
    def author(self) -> dict[str, str]:
        """The name and address that the user's own commits would carry."""
        return {key: self.values.get(key) or default for key, default in DEFAULT_AUTHOR.items()}

    @property
    def filter_names(self) -> set[str]:
        return {found["name"] for key in self.filter_commands if (found := _FILTER_COMMAND.fullmatch(key))}

    @property
    def filter_commands(self) -> dict[str, str]:
        """The commands of the content filters, by key, as a sandbox has to run them."""
        return {key: self._command(key) for key, text in self.values.items() if text and _FILTER_COMMAND.fullmatch(key)}

    @property
    def filters(self) -> dict[str, str]:
        """The settings that define the filters. Each is required, or git would store a file as it is if one failed."""
        defaults = {"clean": "cat", "smudge": "cat", "required": "true"}
        usual = {f"filter.{name}.{key}": value for name in sorted(self.filter_names) for key, value in defaults.items()}
        return usual | self.filter_commands

    @property
    def filters_for_reading(self) -> dict[str, str]:
        """The same where nothing is stored. There, a filter that fails must not keep a checkout from being read."""
        return self.filters | {f"filter.{name}.required": "false" for name in self.filter_names}

    @property
    def partial_clone_remote(self) -> str:
        """The name of the remote that has the objects which a partial clone lacks. It is empty in a full clone."""
        promisors = (key for key, value in self.values.items() if key.endswith(".promisor") and value == "true")
        names = (key.removeprefix("remote.").removesuffix(".promisor") for key in promisors)
        return next(names, self.values.get("extensions.partialclone", ""))

    def path(self, key: str) -> Path | None:
        """Return a setting that names a path, if the user set it where no agent can."""
        value = self.values.get(key)
        return Path(os.path.expanduser(value)) if value and key not in self.untrusted else None  # noqa: PTH111

    def account_file(self, key: str, name: str) -> Path:
        """Return the file that the setting names, or else the one of that name in git's folder of the account."""
        usual = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git", name)
        return self.path(key) or usual

    def _command(self, key: str) -> str:
        command = self.values[key]
        if key not in self.of_repository and _INLINE_CREDENTIAL.search(command):
            return _WITHHELD
        if key.startswith(f"filter.{LFS}."):
            command = command.replace(" --skip", "")  # it spares a download, and a sandbox downloads nothing
        return _HOME_AT_START_OF_WORD.sub(lambda _: str(Path.home()), command)
