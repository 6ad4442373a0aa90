"""The models and programs that the user's own settings name, which a sandbox has to let a program reach."""

import json
import os
import re
import shutil
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import httpx

from adeproj.core.wire import Json
from adeproj.providers.catalog.vendors import is_web_address
from adeproj.sandbox.confinement import Confinement, Needs
from adeproj.sandbox.filesystem.mounts import follow

AnyNeeds = TypeVar("AnyNeeds", bound=Needs)
_URL_KEYS = ("url", "baseurl", "base_url", "openai_base_url", "anthropic_base_url")
_KEY_NAME = re.compile(r"^(access|refresh|key)$|(token|api_?key)$", re.IGNORECASE)
_KEY = re.compile(r"(?![A-Z_]+$)[\w.~+/=-]{12,}")  # and not the name of a variable
_COMMENT_OR_LAST_COMMA = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/|,(?=\s*[}\]])', re.DOTALL)


def read(file: Path | None) -> Json:
    """Nothing, if it is not a settings file or is broken. The program itself reports that."""
    with suppress(OSError, ValueError):
        if file and file.suffix == ".toml":
            return tomllib.loads(file.read_text())
        if file and file.suffix in (".json", ".jsonc") and isinstance(content := _json(file.read_text()), dict):
            return content
    return {}


def read_trusted(file: Path | None, confinement: Confinement) -> Json:
    """Nothing, if it is a link into a project: what an agent can write must not open the sandbox further."""
    trail = file and follow(file.absolute())
    workspaces = frozenset({confinement.workspace.resolve(), *confinement.other_workspaces})
    return read(file) if trail and not trail.touches(workspaces) else {}


def keys_in(files: Iterable[Path], variables: Iterable[str] = ()) -> list[str]:
    """Return the tokens and keys that these logins, settings and variables of the server hold."""
    entries = (entry for table in _tables_in([read(file) for file in files]) for entry in table.items())
    values = [*(value for name, value in entries if _KEY_NAME.search(name)), *map(os.environ.get, variables)]
    return [value for value in values if isinstance(value, str) and _KEY.fullmatch(value)]


def with_what_they_name(needs: AnyNeeds, settings: object) -> AnyNeeds:
    urls, programs, files = [], [], []
    for entry in _tables_in(settings):
        urls += [url for key, url in entry.items() if key.lower() in _URL_KEYS and _is_url(url)]
        words = [word for key in ("command", "args") for word in _words(entry.get(key))]
        if len(words) == 1 and not _is_file(words[0]):  # a hook is a line for the shell
            words = words[0].split()
        if "command" in entry and words:
            programs += [Path(found)] if (found := shutil.which(words[0])) else []
            files += [Path(word) for word in words[1:] if _is_file(word)]
    return replace(
        needs, urls=(*needs.urls, *urls), programs=(*needs.programs, *programs), files=(*needs.files, *files)
    )


def _json(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return json.loads(_COMMENT_OR_LAST_COMMA.sub(lambda found: found[1] or "", text))


def _tables_in(value: object) -> Iterator[Json]:
    if isinstance(value, dict) and value.get("enabled") is not False:
        yield value
        yield from _tables_in(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _tables_in(item)


def _words(value: object) -> list[str]:
    return [word for word in (value if isinstance(value, list) else [value]) if isinstance(word, str)]


def _is_url(value: object) -> bool:
    with suppress(httpx.InvalidURL, ValueError):
        return isinstance(value, str) and is_web_address(value) and bool(httpx.URL(value).host)
    return False


def _is_file(word: str) -> bool:
    with suppress(OSError):
        return word.startswith("/") and Path(word).is_file()
    return False
