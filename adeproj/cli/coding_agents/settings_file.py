"""Editing the hooks in a settings file. Claude Code and Codex give them the same shape."""

import json
import stat
from collections.abc import Callable, Mapping
from copy import deepcopy
from pathlib import Path

from adeproj.client.connection import Json
from adeproj.core.errors import Refusal
from adeproj.core.system.files import write_atomically


class SettingsFile:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()  # so that a link to the user's dotfiles stays one
        self._original = self._read()
        self._settings = deepcopy(self._original)

    def set_hooks(self, wanted: Mapping[str, Json], is_ours: Callable[[str], bool]) -> None:
        """Make `wanted`, by event, the only hooks whose command is ours.

        One that is there already keeps its place, since Codex records by position which hooks the user trusts.
        """
        events = self._settings.setdefault("hooks", {})
        for event in dict.fromkeys([*events, *wanted]):
            groups = events.setdefault(event, [])
            ours = [(group, hook) for group in groups for hook in group["hooks"] if is_ours(str(hook.get("command")))]
            if event in wanted and ours:
                ours.pop(0)[1].update(wanted[event])
            elif event in wanted:
                groups.append({"hooks": [wanted[event]]})
            for group, hook in ours:
                group["hooks"].remove(hook)
                if not group["hooks"]:
                    groups.remove(group)
            if ours and not groups:
                del events[event]
        if not events and self._original.get("hooks") != {}:
            del self._settings["hooks"]

    def save(self) -> bool:
        """Write the file if it has changed, and tell whether it has. One that is left with nothing is deleted."""
        if self._settings == self._original:
            return False
        if not self._settings:
            self.path.unlink()
            return True
        self.path.parent.mkdir(parents=True, exist_ok=True)
        mode = stat.S_IMODE(self.path.stat().st_mode) if self.path.exists() else 0o600
        write_atomically(self.path, json.dumps(self._settings, indent=2, ensure_ascii=False) + "\n", mode=mode)
        return True

    def _read(self) -> Json:
        try:
            settings: Json = json.loads(self.path.read_bytes().strip() or b"{}")
        except FileNotFoundError:
            return {}
        except ValueError as error:
            raise Refusal(f"{self.path} is not JSON ({error}). Mend it first. Nothing was changed.") from None
        events = settings.get("hooks", {}) if isinstance(settings, dict) else None
        if not (isinstance(events, dict) and all(map(_are_groups, events.values()))):
            raise Refusal(f"{self.path} does not have its hooks as lists by event. Mend it first. Nothing was changed.")
        return settings


def _are_groups(groups: object) -> bool:
    return _are_objects(groups) and isinstance(groups, list) and all(_are_objects(each.get("hooks")) for each in groups)


def _are_objects(items: object) -> bool:
    return isinstance(items, list) and all(isinstance(each, dict) for each in items)
