"""Finding the files of a checkout that hold credentials: most by their names, and settings by their content."""

import fnmatch
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath

_NAMES = (
    *(
        ".env",
        ".env[._~-]*",
        "#.env*",
        "*.env",
        "*.env.*",
        ".envrc",
        ".envrc.*",
        ".flaskenv",
        ".dev.vars",
        ".dev.vars.*",
    ),
    *(".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".git-credentials", ".htpasswd", ".s3cfg"),
    *(".vault-token", ".vault?pass*", ".dockercfg", ".sentryclirc", ".terraformrc", ".mcp.json", "auth.json"),
    *("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*[._-]key", "*[._-]rsa", "*[._-]ed25519", "*kubeconfig*"),
    *("*.pem", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx", "*.keytab", "*.ovpn"),
    *("*.tfvars", "*.tfvars.json", "*.tfstate", "*.tfstate.*", "*.token", ".token", "token.json", "token.txt"),
    *("*secret*", "*credential*", "*password*", "*service?account*.json", "*serviceaccount*.json", "*-adminsdk-*"),
    *("key.json", "*[._-]key.json", "*api?key*", "*apikey*", "key.properties", "keystore.properties"),
    *("local_settings.py", "settings_local.py", "local.settings.json", "wp-config.php", "database.yml"),
)
_FOLDERS = frozenset((".ssh", ".aws", ".gnupg", ".kube", ".azure", ".envs", "secrets", ".secrets", ".credentials"))
_TEMPLATES = ("*[._-]example", "*[._-]sample", "*[._-]template", "*.dist", "*.example.*", "*.sample.*", "*.pub")
# Such a file is about credentials, and holds none.
_CODE_AND_PROSE = (
    *("*.py", "*.pyi", "*.pyc", "*.js", "*.jsx", "*.mjs", "*.ts", "*.tsx", "*.go", "*.rs", "*.rb", "*.php", "*.java"),
    *("*.kt", "*.swift", "*.cs", "*.c", "*.h", "*.cpp", "*.o", "*.class", "*.vue", "*.svelte", "*.map", "*.tf"),
    *("*.md", "*.rst", "*.adoc", "*.html", "*.css", "*.sql", "*.svg", "*.png", "*.snap", "*.po", "*.mo"),
)
_CODE_THAT_HOLDS_THEM = ("local_settings.py", "settings_local.py", "secrets.py", "secrets.h", "wp-config.php")
_INSTALLED = frozenset((".git", "node_modules", "site-packages", "__pycache__"))
_MARKS_OF_INSTALLED = frozenset(("pyvenv.cfg", "CACHEDIR.TAG"))


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)))


_NAMED = _any_of(*_NAMES)
_HARMLESS = _any_of(*_TEMPLATES, *_CODE_AND_PROSE)


def is_credential(relative_path: str) -> bool:
    """Tell whether a path within a checkout is that of a credential file, such as `.env` or `deploy/server.pem`."""
    *folders, name = PurePosixPath(relative_path.casefold()).parts or ("",)
    if name in _CODE_THAT_HOLDS_THEM:
        return True
    return bool(_NAMED.match(name) or not _FOLDERS.isdisjoint(folders)) and not _HARMLESS.match(name)


@dataclass(frozen=True)
class _Listing:
    credentials: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    is_checkout: bool = False


def found_in(workspace: Path) -> Iterator[tuple[Path, str]]:
    """Yield each credential file below a folder, as the nearest checkout above it and its name in that.

    Installed packages are passed over, and no link to a folder is followed.
    """
    waiting = [(workspace, "")]
    while waiting:
        checkout, within = waiting.pop()
        with suppress(OSError):
            folder = f"{checkout}/{within}"
            found = os.stat(folder)  # noqa: PTH116
            listing = _listed(folder, within, (found.st_ino, found.st_ctime_ns, found.st_size))
            if within and listing.is_checkout:
                waiting.append((Path(folder), ""))
                continue
            yield from ((checkout, within + name) for name in listing.credentials)
            waiting += [(checkout, f"{within}{name}/") for name in listing.folders]


@lru_cache(maxsize=100_000)
def _listed(folder: str, within: str, stamp: object) -> _Listing:
    """List a folder. That is done again only once its entries have changed."""
    with os.scandir(folder) as scan:
        is_folder = {entry.name: entry.is_dir(follow_symlinks=False) for entry in scan}
    if within and not _MARKS_OF_INSTALLED.isdisjoint(is_folder):
        return _Listing()
    return _Listing(
        credentials=tuple(name for name in is_folder if not is_folder[name] and is_credential(within + name)),
        folders=tuple(name for name in is_folder if is_folder[name] and name not in _INSTALLED),
        is_checkout=".git" in is_folder,
    )
