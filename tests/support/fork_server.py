"""Imports the third-party libraries once, and forks `ade` processes, since those imports are most of a start.

Nothing of adeproj is imported before a fork, so each process reads its own settings and has its own state.
Each line of input is a request, and gets one line in reply.
"""

import gc
import importlib
import inspect
import json
import os
import sys
from importlib.metadata import entry_points

# None of them may open an event loop, which the forks would share. That rules out daphne.server.
LIBRARIES = (
    *("acp", "anthropic", "claude_agent_sdk", "genai_prices.data", "mcp", "openai.resources.chat", "uvicorn"),
    *("pydantic_ai.direct", "pydantic_ai.models.anthropic", "pydantic_ai.models.openai"),
    *(
        "autobahn.websocket.protocol",
        "twisted.internet.asyncioreactor",
        "twisted.internet.endpoints",
        "twisted.web.http",
    ),
    *("celery.app.base", "celery.worker", "kombu.transport.redis", "redis.asyncio", "psycopg", "psycopg_pool"),
    *("django.contrib.admin", "django.core.management", "django.db.migrations", "django.test"),
    *("httpx", "markdown_it", "numpy", "regex", "requests", "yaml"),
)


def serve_requests():
    """Returns in each fork, with what it is to run."""
    for line in sys.stdin:
        request = json.loads(line)
        if "poll" in request:
            ended, status = os.waitpid(request["poll"], os.WNOHANG)
            reply = os.waitstatus_to_exitcode(status) if ended else None
        elif reply := os.fork():
            os.setpgid(reply, reply)
        else:
            return request
        print(json.dumps(reply), flush=True)  # noqa: T201
    sys.exit()


def become_ade(command, env, folder, log):
    with open(os.devnull) as nothing, open(log, "ab") as output:  # noqa: PTH123
        for descriptor, file in enumerate((nothing, output, output)):
            os.dup2(file.fileno(), descriptor)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = command
    (script,) = entry_points(group="console_scripts", name="ade")
    sys.exit(script.load()())


if __name__ == "__main__":
    gc.disable()
    for library in LIBRARIES:
        importlib.import_module(library)
    inspect.getmodule(inspect.currentframe())  # fills a cache of all modules' files, which pydantic needs
    gc.freeze()  # or a collection in a fork would copy every page
    gc.enable()
    become_ade(**serve_requests())
