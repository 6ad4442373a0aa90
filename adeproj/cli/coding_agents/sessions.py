"""`ade memory import` with no file: a preview of the user's own sessions, and then their import."""

from collections.abc import Callable, Sequence
from pathlib import Path

import click

from adeproj.cli.coding_agents.server import batches_of
from adeproj.cli.coding_agents.sign_in import reporting_failures, sign_in
from adeproj.cli.common import printable
from adeproj.client.connection import Json
from adeproj.core.errors import Refusal
from adeproj.core.text import counted, shorten
from cto.memory.transfer.sessions.checkouts import Checkouts
from cto.memory.transfer.sessions.finding import PROGRAMS, Session, find_sessions, folder_of

MOST_LISTED = 30


def import_to_server(folder: Path, url: str | None, project_name: str | None, *, ask: bool) -> None:
    checkouts = Checkouts.around(folder)
    with reporting_failures():
        account = sign_in(checkouts, url, project_name)
        import_sessions(checkouts, account.server.call, account.user, account.project_name, ask=ask)


def import_sessions(
    checkouts: Checkouts, call: Callable[[str, Json], Json], user: str, project_name: str, *, ask: bool
) -> None:
    """Show the sessions in the checkouts, and import them under the user's name as one change."""
    found = find_sessions(checkouts)
    for problem in found.problems:
        click.echo(printable(problem), err=True)
    if not found.sessions:
        places = " or ".join(str(folder_of(program)) for program in PROGRAMS.values())
        click.echo(f"There is no session of Claude Code or Codex for {checkouts.main} in {places}.")
        return
    _show_preview(found.sessions)
    click.echo(f"Your words will be stored as {user}'s, with the programs' answers. Tools' output is left out.")
    click.echo(f"Everyone in {project_name} can then search them. What memory has already is skipped.")
    if ask and not _is_confirmed():
        raise Refusal("Nothing was imported. To import without being asked, add --yes.")
    added = 0
    revision = None
    for batch in batches_of(message for session in found.sessions for message in session.messages(user)):
        result = call("cto.importHistory", {"messages": batch, "label": f"Sessions of {user}", "continues": revision})
        added += result["added"]
        revision = result["revision"]
    undo = " Settings → Memory can undo this." if revision else ""
    click.echo(f"{added:,} added to the memory of {project_name}.{undo}")


def _show_preview(sessions: Sequence[Session]) -> None:
    times = [each.at for session in sessions for each in session.said]
    period = f"from {min(times).astimezone():%Y-%m-%d} to {max(times).astimezone():%Y-%m-%d}"
    click.echo(f"Found {counted(len(sessions), 'session')} with {counted(len(times), 'message')}, {period}:")
    if len(sessions) > MOST_LISTED:
        click.echo(f"  {counted(len(sessions) - MOST_LISTED, 'earlier session')}, and then:")
    for session in sessions[-MOST_LISTED:]:
        first = next((each for each in session.said if each.by_person), session.said[0])
        size = counted(len(session.said), "message")
        words = printable(shorten(first.text, 60))
        click.echo(f"  {first.at.astimezone():%Y-%m-%d}  {session.program.name:<11}  {size:>14}  {words}")


def _is_confirmed() -> bool:
    try:
        return click.confirm("Import them?")
    except click.Abort:  # such as in a script, where nobody can answer
        click.echo()
        return False
