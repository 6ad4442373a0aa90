"""`ade serve`."""

import socket
from pathlib import Path

import click
from daphne.endpoints import build_endpoint_description_strings
from django.conf import settings

from adeproj.accounts.users import ensure_first_admin
from adeproj.asgi import application
from adeproj.chat.running.worker import forget_all_workers, warm_up
from adeproj.cli import operations, people
from adeproj.cli.serving import local_model, workers
from adeproj.cli.startup import become_only_server, migrated
from adeproj.core.address import ADDRESS_FILE
from adeproj.core.background import loop
from adeproj.core.errors import Refusal
from adeproj.core.limits import LARGEST_REQUEST
from adeproj.core.system.files import write_atomically
from adeproj.overrides.paced_server import PacedServer
from adeproj.projects.git import ignoring, marks
from adeproj.projects.models import Project
from adeproj.projects.search_path import drop_lanes_from_path
from adeproj.projects.services import add_project, notice_for
from adeproj.walls.judge import consent
from sync.rpc.server import Listener

ANY_ADDRESS = ("0.0.0.0", "::")


def serve(folder: Path | None, host: str, port: int, model_file: Path | None) -> None:
    embedded = not settings.REDIS_URL
    if embedded:
        become_only_server()
    _check_address(host, port)
    shown_host = "127.0.0.1" if host in ANY_ADDRESS else f"[{host}]" if ":" in host else host
    settings.ALLOWED_HOSTS.append(shown_host)
    write_atomically(settings.ADE_HOME / ADDRESS_FILE, f"http://{shown_host}:{port}")
    with migrated():
        admin = ensure_first_admin()
        if folder and (notice := notice_for(folder)):
            click.echo(notice)
        project = add_project(folder, admin) if folder else None
        for each in Project.objects.all():
            marks.mark(each)
            ignoring.ignore_servers_folder(Path(each.root))
        drop_lanes_from_path()
        link = people.sign_in_link(admin)
        if admin.has_usable_password():
            link += "?next=/cto"  # or it would lead to replacing the password, as a recovery link does
        warning = consent.warning()
        if embedded:
            forget_all_workers()
    model = local_model.start(model_file) if model_file else None  # first, since queued turns may need it
    rpc = Listener(settings.RPC_SOCKET, "full", operations.run_for_client)
    rpc.listen_when_free()  # it may refuse, so before any turn runs
    if embedded:
        workers.start_in_thread()
        workers.start_messengers()
    else:
        loop.submit(warm_up())

    def greet() -> None:
        click.echo(f"adeproj is running for {project.name}." if project else "adeproj is running.")
        click.echo(f"Its state is in {settings.ADE_HOME}.")
        if model:
            click.echo(f"The local model is local/{model.name}, with a window of {model.window} tokens.")
        if not embedded:
            click.echo("Team mode: turns run in `ade worker`.")
        if warning:
            click.secho(f"\n{warning}", fg="yellow")
        click.echo(f"\nSign in as {admin.username} (the link works once):\n{link}\n")

    PacedServer(
        application,
        endpoints=[f"{endpoint}:backlog=512" for endpoint in build_endpoint_description_strings(host, port)],
        ready_callable=greet,
        websocket_max_message_size=LARGEST_REQUEST,
        websocket_max_frame_size=LARGEST_REQUEST,
        websocket_timeout=-1,
    ).run()
    rpc.remove()
    if embedded:
        workers.stop_and_exit()


def _check_address(host: str, port: int) -> None:
    """Daphne would only log a failure to listen, and exit as if all were well."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise Refusal(f"Can't listen on {host}:{port}: {error.strerror}. Choose another --port or --host.") from None
