"""`ade doctor`. It migrates nothing, starts no turn and calls no vendor."""

import shlex
import socket
from collections.abc import Iterator
from pathlib import Path

import redis
from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection

from adeproj.chat.context import model_access
from adeproj.chat.running import worker
from adeproj.cli import startup
from adeproj.cli.common import printable
from adeproj.cli.upkeep import secret_key
from adeproj.cli.upkeep.findings import Finding, cause_of
from adeproj.core.background import loop
from adeproj.core.errors import Refusal
from adeproj.projects.git import GitError, unconfined_git
from adeproj.projects.models import Project
from adeproj.providers import runtimes
from adeproj.providers.catalog import status
from adeproj.providers.catalog.vendors import SETTINGS
from adeproj.providers.protocol import Credentials, Offer
from adeproj.sandbox import quota
from adeproj.sandbox.probe import sandbox_problem
from adeproj.search.meaning.loading import loader
from adeproj.walls.acts.email import mail_server
from adeproj.walls.judge import consent

PATIENCE_SECONDS = 5


def examine(database: Finding | None) -> Iterator[Finding]:
    """`database` is given if it is already known to be broken."""
    yield (database := database or _database())
    if database.state != "FAIL":
        yield _secret_key()
    yield _broker(database)
    yield _git()
    yield _sandbox()
    yield _email()
    yield _search()
    if database.state == "ok":
        yield from _projects()
    saved = model_access.saved_settings() if database.state == "ok" else {}
    if database.state == "FAIL":
        yield Finding("note", "Settings", "Keys saved in Settings can't be read now, so they are left out below.")
    credentials = model_access.credentials_with(saved)
    for name, value in list(credentials.items()):
        try:
            SETTINGS[name].check(value)
        except Refusal as refusal:
            yield Finding("FAIL", "Settings", f"{name} is wrong. {refusal}")
            del credentials[name]
    yield from _models(credentials)


def _database() -> Finding:
    name = f"SQLite at {connection.settings_dict['NAME']}" if connection.vendor == "sqlite" else "PostgreSQL"
    fix = "Restore it from a backup." if connection.vendor == "sqlite" else "Start it, or correct DATABASE_URL."
    try:
        startup.connect()
        if startup.migrations_pending():
            return Finding("note", "Database", f"{name} is not migrated yet. `ade serve` does that when it starts.")
    except Refusal as refusal:
        return Finding("FAIL", "Database", f"{refusal} {fix}")
    except DatabaseError as error:
        return Finding("FAIL", "Database", f"{name} can't be read: {cause_of(error, 'DATABASE_URL')} {fix}")
    return Finding("ok", "Database", f"{name}, migrated.")


def _secret_key() -> Finding:
    try:
        secret_key.check()
    except Refusal as refusal:
        return Finding("FAIL", "Secret key", str(refusal))
    return Finding("ok", "Secret key", "It opens what is saved.")


def _broker(database: Finding) -> Finding:
    if not settings.REDIS_URL:
        return Finding("ok", "Broker", "Embedded: `ade serve` runs the turns itself.")
    try:
        limits = {"socket_connect_timeout": PATIENCE_SECONDS, "socket_timeout": PATIENCE_SECONDS}
        with redis.Redis.from_url(settings.REDIS_URL, **limits) as client:
            client.ping()
    except (redis.RedisError, ValueError, TypeError) as error:
        cause = cause_of(error, "REDIS_URL")
        return Finding("FAIL", "Broker", f"Redis can't be used: {cause} Start it, or correct REDIS_URL.")
    if database.state == "FAIL":
        return Finding("note", "Broker", "Redis answers. Without the database, the workers can't be seen.")
    if database.state != "ok" or not worker.any_alive():
        return Finding("FAIL", "Broker", "Redis answers, but no worker is running. Start one with `ade worker`.")
    return Finding("ok", "Broker", "Redis answers, and a worker is running.")


def _email() -> Finding:
    if not settings.EMAIL_URL:
        return Finding("note", "Email", "EMAIL_URL is not set here. A server without it lets no agent draft email.")
    try:
        server = mail_server()
        socket.create_connection((server.host, server.port), PATIENCE_SECONDS).close()
    except Refusal as refusal:
        return Finding("FAIL", "Email", str(refusal))
    except (OSError, UnicodeError):
        return Finding("FAIL", "Email", f"Nothing answers at {server.host}:{server.port}. Check EMAIL_URL.")
    return Finding("ok", "Email", f"From {server.from_address}, through {server.host}:{server.port}")


def _search() -> Finding:
    loader().encoder(may_download=False)
    found = loader().status()
    return Finding(
        "ok" if found.state == "ready" else "FAIL" if found.state == "unavailable" else "note", "Search", found.message
    )


def _git() -> Finding:
    try:
        return Finding("ok", "git", unconfined_git(Path("/"), "version").removeprefix("git version "))
    except GitError as error:
        return Finding("FAIL", "git", f"{error} Install it with `apt-get install git` or `brew install git`.")


def _projects() -> Iterator[Finding]:
    projects = Project.objects.filter(memberships__isnull=False).distinct()
    missing = [project for project in projects if not project.has_folder]
    for project in missing:
        command = f"ade project move {shlex.quote(project.root)} NEW_FOLDER"
        cause = f"The folder of {project.name} is missing: there is no repository at {project.root}."
        yield Finding("FAIL", "Project", printable(f"{cause} Put it back, or run `{command}`."))
    if projects and not missing:
        yield Finding("ok", "Projects", "Each one's folder is in its place.")


def _sandbox() -> Finding:
    try:
        limits = quota.current()
    except Refusal as refusal:
        return Finding("FAIL", "Sandbox", str(refusal))
    if problem := sandbox_problem():
        return Finding("note", "Sandbox", f"The walls are best-effort. {consent.ANNOUNCEMENT} {problem}")
    if unusable := [str(path) for path in settings.SANDBOX_PATHS if not (path.is_absolute() and path.exists())]:
        return Finding("FAIL", "Sandbox", f"ADE_SANDBOX_PATHS takes full paths that exist, not {', '.join(unusable)}.")
    each = f"{limits['megabytes']} MB and {limits['processes']} processes"
    return Finding("ok", "Sandbox", f"Agents run under bubblewrap, each with at most {each}.")


def _models(credentials: Credentials) -> Iterator[Finding]:
    offers = loop.wait_for(runtimes.offers(credentials))
    for found in loop.wait_for(status.statuses(credentials, model_access.launcher(), refresh=True)).values():
        yield _runtime(found, [offer for offer in offers if offer.provider == found.provider])
    if "ADE_LOCAL_BASE_URL" in credentials:
        local = next(offer for offer in offers if (offer.provider, offer.vendor) == ("api", "local"))
        served = ", ".join(f"{model.model} ({model.context_window} tokens)" for model in local.models)
        yield Finding("FAIL" if local.problem else "ok", "Local server", local.problem or served)
    if all(offer.problem for offer in offers):
        advice = "No runtime is ready. Set up one of those above, or run `ade serve --local-model FILE.gguf`."
        yield Finding("FAIL", "Models", advice)


def _runtime(found: status.ProviderStatus, offers: list[Offer]) -> Finding:
    """The offers decide, because a runtime whose only model is on a dead server still counts as logged in."""
    version = f"{found.version}. " if found.version else ""
    if ready := [offer.label for offer in offers if not offer.problem]:
        return Finding("ok", found.provider, f"{version}Ready: {'; '.join(ready)}.")
    return Finding("note", found.provider, f"{version}{found.detail or offers[-1].problem}")
