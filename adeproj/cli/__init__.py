"""The `ade` command. Django is imported only when a subcommand runs, so that `--help` is quick."""

import os
from pathlib import Path
from typing import Any, TextIO

import click

from adeproj.cli import forwarding
from adeproj.cli.chats import cto
from adeproj.cli.common import AS_USER, FILE, FOLDER, IN_PROJECT, set_up_django
from adeproj.cli.linear import linear
from adeproj.cli.work import actions, chat
from adeproj.core.errors import Refusal

ROLES = click.Choice(["owner", "member", "viewer"])
ON_SERVER = click.option("--server", "url", metavar="URL", help="A server elsewhere. It takes ADE_TOKEN, or asks.")
SERVER_PROJECT = click.option(
    "--server-project", metavar="NAME", help="The project's name or id there.  [default: the checkout's name]"
)


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Refusal as refusal:
            raise click.ClickException(str(refusal)) from None


@click.group(cls=_Group)
@click.version_option(package_name="adeproj")
def main() -> None:
    """A CTO for each of your software projects.

    Exit codes: 1 refused, 2 wrong usage, 3 no server is running, 4 the answer failed or was stopped.
    """


main.add_command(actions)
main.add_command(chat)
main.add_command(cto)
main.add_command(linear)


@main.command()
@click.option("--project", type=FOLDER, help="A git repository to add as a project.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8787, show_default=True, type=click.IntRange(1, 65535))
@click.option("--local-model", type=FILE, help="A GGUF model to run with llama.cpp's llama-server.")
def serve(project: Path | None, host: str, port: int, local_model: Path | None) -> None:
    """Start the server, and print a sign-in link."""
    click.echo("Starting adeproj…", err=True)  # the imports and the first migration take seconds
    set_up_django()
    from adeproj.cli.serving import server

    server.serve(project, host, port, local_model)


@main.command()
def doctor() -> None:
    """Check the database, the broker, git, the projects and each runtime, and say how to fix what is wrong."""
    from adeproj.cli.upkeep.findings import set_aside_broken_database_url

    database = set_aside_broken_database_url()
    set_up_django()
    from adeproj.cli.upkeep.doctor import examine

    failed = False
    for finding in examine(database):
        finding.show()
        failed |= finding.state == "FAIL"
    if failed:
        raise SystemExit(1)


@main.command()
def worker() -> None:
    """Run turns for a server in team mode."""
    set_up_django()
    from adeproj.cli.serving import workers

    workers.run_standalone()


@main.group()
def runtime() -> None:
    """Personal chats for another program."""


@runtime.command("run")
@click.option("--profile", type=click.Choice(["embedded"]), default="embedded", show_default=True)
@click.option("--socket", type=click.Path(path_type=Path), help="[default: ade.sock in ADE_HOME]")
@click.option(
    "--parent",
    type=click.IntRange(1),
    envvar="ADE_EMBEDDED_PARENT_PID",
    show_envvar=True,
    default=os.getppid,
    help="The process with which it ends.  [default: its own parent]",
)
def run_runtime(profile: str, socket: Path | None, parent: int) -> None:
    """Serve JSON-RPC on a Unix socket, with no port, no sync and no server controls."""
    for name in ("REDIS_URL", "DATABASE_URL"):  # they may be the host program's own
        os.environ.pop(name, None)
    if socket:
        os.environ["ADE_RPC_SOCKET"] = str(socket)
    set_up_django()
    from adeproj.cli.serving import sidecar

    sidecar.run(parent)


@main.command()
@click.option("--project", type=FOLDER, help="Only this one.")
def reindex(project: Path | None) -> None:
    """Build the search index again from the database."""
    set_up_django()
    from adeproj.cli import memory

    memory.rebuild_indexes(project)


@main.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Write the database, the secret key and the personal workspaces to FILE. The server may be running."""
    set_up_django()
    from adeproj.cli.upkeep import backups

    backups.back_up(file)


@main.command()
@click.argument("file", type=FILE)
@click.option("--keep-access", is_flag=True, help="For a move: the old server has not run since this backup.")
def restore(file: Path, keep_access: bool) -> None:
    """Load a backup into an empty state, on SQLite or PostgreSQL. Every token and password ends."""
    set_up_django()
    from adeproj.cli.upkeep import backups

    backups.restore(file, keep_access=keep_access)


@main.command("reset-key")
@click.option("--yes", is_flag=True, help="Don't ask.")
def reset_key(yes: bool) -> None:
    """Go on with a new secret key when the old one is lost. What was encrypted under that is deleted."""
    set_up_django()
    from adeproj.cli.startup import migrated
    from adeproj.cli.upkeep import secret_key

    with migrated(check_key=False):
        secret_key.reset(ask=not yes)


@main.group("memory")
def memory_group() -> None:
    """Bring notes and history into a project's memory, or take all of it out."""


@memory_group.command("import")
@click.argument("files", nargs=-1, type=click.Path(exists=True, path_type=Path))
@IN_PROJECT
@AS_USER
@click.option("--yes", is_flag=True, help="Import your sessions without asking.")
@ON_SERVER
@SERVER_PROJECT
def import_memory(
    files: tuple[Path, ...], project: Path, name: str | None, yes: bool, url: str | None, server_project: str | None
) -> None:
    """Import Markdown notes, JSONL history, a Slack export or an export. What is there already is skipped.

    With no FILES, find your Claude Code and Codex sessions for the project, and ask before importing them.
    """
    if url or server_project:
        if files or name:
            raise click.UsageError("--server imports only your own sessions, so it takes neither FILES nor --user.")
        from adeproj.cli.coding_agents import sessions

        sessions.import_to_server(project, url, server_project, ask=not yes)
        return
    set_up_django()
    from adeproj.cli import calls, memory

    if files:
        memory.import_into(calls.member_of(project, name), files)
    else:
        memory.import_own_sessions(calls.member_of(project, name), ask=not yes)


@memory_group.group()
def hooks() -> None:
    """Let your Claude Code and Codex sessions recall from a project's memory, and add to it."""


@hooks.command("install")
@IN_PROJECT
@ON_SERVER
@SERVER_PROJECT
def install_hooks(project: Path, url: str | None, server_project: str | None) -> None:
    """Add the hooks to your own settings. They act as the user whose token is in ADE_TOKEN, or as the first admin."""
    from adeproj.cli.coding_agents import installing

    installing.install(project, url, server_project)


@hooks.command("remove")
@IN_PROJECT
def remove_hooks(project: Path) -> None:
    """Take the hooks out of your settings, and delete their copy of your token. Memory keeps what they added."""
    from adeproj.cli.coding_agents import installing

    installing.remove(project)


@hooks.command("run", hidden=True)
@click.argument("program")
@click.argument("checkout", type=Path)
@click.argument("state", type=Path)
def run_hook(program: str, checkout: Path, state: Path) -> None:
    """Answer the hook's event on the standard input."""
    from adeproj.cli.coding_agents import hook

    hook.run(program, checkout, state)


@memory_group.command("export")
@click.argument("file", default="-", type=click.File("w", encoding="utf-8", lazy=True))
@IN_PROJECT
@AS_USER
def export_memory(file: TextIO, project: Path, name: str | None) -> None:
    """Write the project's memory and its thread's messages as JSONL, to FILE or to the standard output."""
    set_up_django()
    from adeproj.cli import calls, memory

    memory.export_from(calls.member_of(project, name), file)


@main.group("project")
def project_group() -> None:
    """Manage projects."""


@project_group.command("move")
@click.argument("old", type=click.Path(path_type=Path))
@click.argument("new", type=FOLDER)
@AS_USER
def move_project(old: Path, new: Path, name: str | None) -> None:
    """Point the project that was at OLD at the folder NEW, to which you have moved it."""
    set_up_django()
    from adeproj.cli import projects

    click.echo(projects.move(old, new, name))


@main.group("audit")
def audit_group() -> None:
    """The log of what the walls and people decided."""


@audit_group.command()
@click.option(
    "--noted", default="", metavar="HASH", help="A hash that an earlier check printed. It must still be there."
)
def verify(noted: str) -> None:
    """Check that no entry was changed or removed."""
    set_up_django()
    from adeproj.cli.upkeep import audit

    click.echo(audit.verify(noted))


@main.group()
def user() -> None:
    """Manage users."""


@user.command("add")
@click.argument("name")
@click.option("--project", type=FOLDER, help="A project to join.")
@click.option("--role", type=ROLES, help="The role in that project.  [default: member]")
@click.option("--admin", is_flag=True, help="Give the powers over the host.")
def add_user(name: str, project: Path | None, role: str | None, admin: bool) -> None:
    """Add a user, or give an existing one a role in a project."""
    if role and not project:
        raise click.UsageError("--role needs --project.")
    folder = str(project.absolute()) if project else None
    click.echo(forwarding.run("add_user", name=name, folder=folder, role=role or "member", admin=admin))


@user.command()
@click.argument("name", required=False)
def link(name: str | None) -> None:
    """Print a one-time sign-in link for NAME, or for the first admin."""
    click.echo(forwarding.run("link", name=name))


@main.group()
def token() -> None:
    """Manage tokens for REST and /sync."""


@token.command()
@click.option("--user", "name", help="Whose token.  [default: the first admin]")
@click.option("--name", "purpose", default="", help="What it is for.")
def create(name: str | None, purpose: str) -> None:
    """Print a new token."""
    click.echo(forwarding.run("create_token", name=name, purpose=purpose))


@token.command("list")
@click.option("--user", "name", help="Whose.  [default: the first admin]")
def list_devices(name: str | None) -> None:
    """List a user's tokens, browsers and phones."""
    click.echo(forwarding.run("list_devices", name=name))


@token.command()
@click.argument("device_id", metavar="ID", type=click.IntRange(0, 2**63 - 1))
@click.option("--user", "name", help="Whose.  [default: the first admin]")
def revoke(device_id: int, name: str | None) -> None:
    """End the access of one that `ade token list` shows."""
    click.echo(forwarding.run("revoke", name=name, device_id=device_id))
