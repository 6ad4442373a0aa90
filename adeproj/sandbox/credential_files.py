"""Finding the files of a checkout that hold credentials: most by their names, and settings by their content."""

import fnmatch
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath

from adeproj.core import masking
from adeproj.core.files import Stamp, stamp_of
from adeproj.sandbox import agent_files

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
_SETTINGS = re.compile(
    r"(?=.*(local|override|conf|setting|env|prod|private|deploy|auth|account|connection|key|token))"
    r"(\.?[^.]*|.*\.(json|ya?ml|toml|ini|cfg|conf|properties|xml|txt|sh))"
)
LARGEST_SETTINGS = 64 * 1024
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


def may_be_credential(relative_path: str) -> bool:
    """Tell whether `found_in` could name this file."""
    return is_credential(relative_path) or _is_settings(PurePosixPath(relative_path).name)


def _is_settings(name: str) -> bool:
    return bool(_SETTINGS.fullmatch(name.casefold())) and not _HARMLESS.match(name.casefold())


@lru_cache(maxsize=20_000)
def _shows_credential(folder: str, name: str, stamp: Stamp) -> bool:
    text = (agent_files.read(Path(folder), name, LARGEST_SETTINGS) or b"").decode(errors="replace")
    return masking.mask(text) != text


@dataclass(frozen=True)
class _Listing:
    credentials: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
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
            for name in listing.settings:
                if _shows_credential(folder, name, stamp_of(Path(folder, name))):
                    yield checkout, within + name
            waiting += [(checkout, f"{within}{name}/") for name in listing.folders]


@lru_cache(maxsize=100_000)
def _listed(folder: str, within: str, stamp: object) -> _Listing:
    """List a folder. That is done again only once its entries have changed."""
    with os.scandir(folder) as scan:
        is_folder = {entry.name: entry.is_dir(follow_symlinks=False) for entry in scan}
    if within and not _MARKS_OF_INSTALLED.isdisjoint(is_folder):
        return _Listing()
    files = [name for name in is_folder if not is_folder[name]]
    return _Listing(
        credentials=tuple(name for name in files if is_credential(within + name)),
        settings=tuple(name for name in files if _is_settings(name) and not is_credential(within + name)),
        folders=tuple(name for name in is_folder if is_folder[name] and name not in _INSTALLED),
        is_checkout=".git" in is_folder,
    )
