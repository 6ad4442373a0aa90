"""`ade serve --local-model`."""

from functools import partial
from pathlib import Path

import click
from django.conf import settings
from django.db import connection

from adeproj.chat.context import model_access
from adeproj.core.background import loop
from adeproj.core.errors import Refusal
from adeproj.providers.api.local import llama_record
from adeproj.providers.api.local.llama_server import LlamaServer
from adeproj.providers.catalog.vendors import SETTINGS

WINDOW = "ADE_LOCAL_CONTEXT_WINDOW"


def start(file: Path) -> LlamaServer:
    if llama_record.read(settings.ADE_HOME):
        raise Refusal("Another `ade serve` on this host runs a local model, which this one shares. Omit --local-model.")
    if window := model_access.credentials().get(WINDOW):
        SETTINGS[WINDOW].check(window)
    connection.close()
    server = LlamaServer(file.absolute(), model_access.launcher(), window=int(window) if window else None)
    click.echo(f"Loading {file.name}…", err=True)
    loop.wait_for(server.start(partial(llama_record.publish, settings.ADE_HOME)))
    return server
