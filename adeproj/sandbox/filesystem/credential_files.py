"""Finding the files of a checkout that may hold credentials: most by their names, and settings by their content."""

import fnmatch
import os
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath

from adeproj.core.masking import patterns as masking
from adeproj.core.system.files import Stamp, stamp_of
from adeproj.sandbox.filesystem import agent_files

LARGEST_SETTINGS = 64 * 1024
MOST_SETTINGS_IN_A_FOLDER = 100
"""More than that are data."""


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)))


_DOTENV = _any_of(".env", ".env[._~-]*", "#.env*", "*.env", "*.env.*", ".envrc", ".envrc.*", ".flaskenv", ".dev.vars*")
_NAMED = _any_of(
    *(".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".git-credentials", ".htpasswd", ".s3cfg"),
    *(".vault-token", ".vault?pass*", ".dockercfg", ".sentryclirc", ".terraformrc", ".mcp.json", "auth.json"),
    *("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*[._-]key", "*[._-]rsa", "*[._-]ed25519", "*kubeconfig"),
    *("*.pem", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx", "*.keytab", "*.ovpn"),
    *("*.tfvars", "*.tfvars.json", "*.tfstate", "*.tfstate.*", "*.token", "token.json", "token.txt", "database.yml"),
    *("*service?account*.json", "*serviceaccount*.json", "*-adminsdk-*.json", "key.json", "*[._-]key.json"),
    *("client_secret*.json", "*password.txt", "key.properties", "keystore.properties", "local.settings.json"),
)
_DATA = r"json|ya?ml|toml|ini|cfg|conf|properties|xml|txt"
_WORDED = re.compile(rf"(.*[._-])?(secrets?|credentials?|creds|passwords|api[_-]?keys?)((\.\w+)?\.({_DATA}|csv))?")
_CODE_THAT_HOLDS_THEM = ("local_settings.py", "settings_local.py", "secrets.py", "secrets.h", "wp-config.php")
_FOLDERS = frozenset((".ssh", ".aws", ".gnupg", ".kube", ".azure", ".envs", "secrets", ".secrets", ".credentials"))
_IN_SUCH_A_FOLDER = re.compile(rf"\.?[^.]+|.*\.({_DATA}|csv|db|kbx|gpg|asc|crt)")
_SETTINGS = re.compile(
    rf".*\.({_DATA})|\.\w+rc"  # of any program
    r"|[^.]*(key|token|secret|password|config)[^.]*|.*(config|settings|env)\..*"
)
_HARMLESS = _any_of(
    *("*[._-]example", "*[._-]sample", "*[._-]template", "*.dist", "*.example.*", "*.sample.*", "*.pub"),
    *("*.md", "*.d.ts", "*.map", "*.pyc", "cacert.pem", "ca-bundle.pem", "*lock.json", "*lock.yaml"),
)
_CODE = _any_of("*.py", "*.js", "*.mjs", "*.cjs", "*.ts", "*.go", "*.rs", "*.rb", "*.php")
_INSTALLED = frozenset((".git", "node_modules", "site-packages", "__pycache__"))
_BUILT = frozenset(("build", "dist", "out", "target", "bin", "obj", "vendor", "coverage", "htmlcov", ".next", ".nuxt"))


def is_credential(relative_path: str) -> bool:
    """Tell whether a path within a checkout is that of a credential file, such as `.env` or `deploy/server.pem`."""
    *folders, name = PurePosixPath(relative_path.casefold()).parts or ("",)
    if name in _CODE_THAT_HOLDS_THEM:
        return True
    if _HARMLESS.match(name) or _CODE.match(name):
        return False
    is_in_such_a_folder = not _FOLDERS.isdisjoint(folders) and _IN_SUCH_A_FOLDER.fullmatch(name)
    return bool(_DOTENV.match(name) or _NAMED.match(name) or _WORDED.fullmatch(name) or is_in_such_a_folder)


def is_dotenv(name: str) -> bool:
    return bool(_DOTENV.match(name.casefold()))


def may_be_credential(relative_path: str) -> bool:
    """Tell whether `candidates_in` could name this file."""
    return is_credential(relative_path) or _is_settings(PurePosixPath(relative_path).name)


def holds_credential(checkout: Path, name: str) -> bool:
    """Tell whether a candidate is a credential file, by its name or else by its content."""
    return is_credential(name) or _shows_credential(checkout, name, stamp_of(checkout / name))


def candidates_in(workspace: Path) -> dict[Path, list[str]]:
    """Return the names of the files that may hold credentials, by the nearest checkout above them.

    Installed packages are passed over, and no link to a folder is followed.
    """
    found: dict[Path, list[str]] = defaultdict(list)
    waiting = [(workspace, "")]
    while waiting:
        checkout, within = waiting.pop()
        with suppress(OSError):
            folder = f"{checkout}/{within}"
            status = os.stat(folder)  # noqa: PTH116
            listing = _listed(folder, within, (status.st_ino, status.st_ctime_ns, status.st_size))
            if within and listing.is_checkout:
                waiting.append((Path(folder), ""))
                continue
            found[checkout] += listing.candidates
            waiting += [(checkout, name) for name in listing.folders]
    return {checkout: names for checkout, names in found.items() if names}


def _is_settings(name: str) -> bool:
    return bool(_SETTINGS.fullmatch(name.casefold())) and not _HARMLESS.match(name.casefold())


@lru_cache(maxsize=20_000)
def _shows_credential(checkout: Path, name: str, stamp: Stamp) -> bool:
    content = agent_files.read(checkout, name, LARGEST_SETTINGS) or b""
    text = "" if b"\0" in content else content.decode(errors="replace")
    return masking.mask(text) != text


@dataclass(frozen=True)
class _Listing:
    """Its names are relative to the checkout, and a folder's end in a slash."""

    candidates: tuple[str, ...]
    folders: tuple[str, ...]
    is_checkout: bool


@lru_cache(maxsize=100_000)
def _listed(folder: str, within: str, stamp: object) -> _Listing:
    """List a folder. That is done again only once its entries have changed."""
    with os.scandir(folder) as scan:
        is_folder = {entry.name: entry.is_dir(follow_symlinks=False) for entry in scan}
    files = [name for name in is_folder if not is_folder[name]]
    settings = [name for name in files if _is_settings(name)] if _BUILT.isdisjoint(within.split("/")) else []
    named = {name for name in files if is_credential(within + name)}
    named.update(settings if len(settings) <= MOST_SETTINGS_IN_A_FOLDER else ())
    passed_over = _INSTALLED | ({"bin", "include", "lib", "lib64", "share"} if "pyvenv.cfg" in is_folder else set())
    is_cache = bool(within) and "CACHEDIR.TAG" in is_folder
    folders = [name for name in is_folder if is_folder[name] and name not in passed_over and not is_cache]
    return _Listing(
        candidates=tuple(within + name for name in sorted(named)),
        folders=tuple(f"{within}{name}/" for name in folders),
        is_checkout=".git" in is_folder,
    )
