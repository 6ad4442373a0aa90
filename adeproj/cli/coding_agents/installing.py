"""`ade memory hooks install` and `remove`."""

import shlex
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import click

from adeproj import home
from adeproj.cli.coding_agents.hook import SECONDS
from adeproj.cli.coding_agents.link import Link, folder_for
from adeproj.cli.coding_agents.settings_file import SettingsFile
from adeproj.cli.coding_agents.sign_in import reporting_failures, sign_in
from adeproj.client.connection import Json
from adeproj.core.errors import Refusal
from cto.memory.transfer.sessions.checkouts import Checkouts, git
from cto.memory.transfer.sessions.finding import PROGRAMS, folder_of

_RUN = ("-m", "adeproj", "memory", "hooks", "run")


def install(folder: Path, url: str | None, project_name: str | None) -> None:
    checkouts = Checkouts.around(folder)
    state = folder_for(checkouts.main)
    with reporting_failures():
        account = sign_in(checkouts, url, project_name)
    if account.server.token and checkouts.hold(str(state)):
        raise Refusal(f"Your token would be saved in {state}, inside the checkout. Set ADE_HOME to another folder.")
    with _changing_files():
        files = _settings_files(checkouts)
        _keep_out_of_commits(files["claude"].path, checkouts.main)
        home.prepare_home()
        link = Link(account.server, account.user, account.role != "viewer", _since(state, account.server.project_id))
        link.save(state)
        for key, file in files.items():
            file.set_hooks(_hooks(key, checkouts.main, state), partial(_is_for, checkouts.main))
            click.echo(f"{PROGRAMS[key].name}: the hooks are {'now' if file.save() else 'already'} in {file.path}.")
    click.echo("Codex runs them once you have trusted them. Type /hooks in Codex to do that.")
    click.echo(f"Your sessions in {checkouts.main} now recall from the memory of {account.project_name}.")
    if link.may_add:
        click.echo(f"Your words are added as {link.user}'s, with the answers. Everyone in the project can search them.")
    else:
        click.echo("They add nothing to it, since you are a viewer.")


def remove(folder: Path) -> None:
    checkouts = Checkouts.around(folder)
    with _changing_files():
        with suppress(FileNotFoundError):
            shutil.rmtree(folder_for(checkouts.main))
        for key, file in _settings_files(checkouts).items():
            file.set_hooks({}, partial(_is_for, checkouts.main))
            outcome = "the hooks were removed from" if file.save() else "this project has no hooks in"
            click.echo(f"{PROGRAMS[key].name}: {outcome} {file.path}.")


@contextmanager
def _changing_files() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refusal(f"{error.filename} can't be changed: {error.strerror}.") from None


def _settings_files(checkouts: Checkouts) -> dict[str, SettingsFile]:
    """Codex has no personal file within a project. So its hooks go in the user's own, and check where they run."""
    return {
        "claude": SettingsFile(checkouts.main / ".claude/settings.local.json"),
        "codex": SettingsFile(folder_of(PROGRAMS["codex"]) / "hooks.json"),
    }


def _hooks(program: str, checkout: Path, state: Path) -> dict[str, Json]:
    run = shlex.join([sys.executable, "-P", *_RUN, program, str(checkout), str(state)])
    # adeproj's own agents have that variable. `true` is for when adeproj is gone, since a failure can block a prompt.
    command = f'[ -n "$ADE_CHAT_SESSION_ID" ] || {run} || true'
    return {
        event: {"type": "command", "command": command, "timeout": seconds + 1} for event, seconds in SECONDS.items()
    }


def _is_for(checkout: Path, command: str) -> bool:
    return any(f" {shlex.join([*_RUN, program, str(checkout)])} " in command for program in PROGRAMS)


def _since(state: Path, project_id: str | None) -> float:
    """Return when the hooks were first installed for this project. Those for another one start afresh."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        if (earlier := Link.load(state)).server.project_id == project_id:
            return earlier.since
    shutil.rmtree(state, ignore_errors=True)
    return time.time()


def _keep_out_of_commits(file: Path, checkout: Path) -> None:
    if not file.is_relative_to(checkout):
        return
    name = str(file.relative_to(checkout))
    if git(checkout, "ls-files", "--", name).stdout:
        raise Refusal(f"git tracks {name}, so your hooks would reach others. Run `git rm --cached {name}` first.")
    if git(checkout, "check-ignore", "--quiet", name).returncode:
        rules = checkout / git(checkout, "rev-parse", "--git-path", "info/exclude").stdout.removesuffix("\n")
        rules.parent.mkdir(exist_ok=True)
        with rules.open("a") as opened:
            opened.write(f"\n/{name}\n")
