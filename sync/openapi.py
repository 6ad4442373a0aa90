"""An OpenAPI operation for each command. It is imported only when asked for."""

import inspect
from typing import Literal, cast

from django.urls import URLPattern, path
from drf_spectacular.utils import extend_schema, extend_schema_view
from pydantic import create_model

from adeproj.commands.dispatch import Invocation
from adeproj.commands.registry import COMMANDS, Command
from adeproj.core.wire import Wire
from sync.from_server import Problem
from sync.rest import CommandView


class Failure(Wire):
    ok: Literal[False]
    error: Problem


# Pydantic would search the stack for each generated model's source, to find docstrings there.
class _Request(Invocation, use_attribute_docstrings=False):
    pass


class _Reply(Wire, use_attribute_docstrings=False):
    pass


def _documented(command: Command) -> URLPattern:
    title = "".join(part[0].upper() + part[1:] for part in command.name.split("."))
    request = create_model(f"{title}Request", __base__=_Request, args=(command.args, {}))
    success = create_model(f"{title}Reply", __base__=_Reply, ok=(Literal[True], ...), result=(command.result, ...))
    schema = extend_schema(
        operation_id=command.name,
        tags=[command.name.partition(".")[0]],
        description=f"{inspect.getdoc(command.handler)}\n\nLeast role: {command.least_role}.",
        request=request,
        responses={200: success, "4XX": Failure},
    )
    view = cast(type[CommandView], extend_schema_view(post=schema)(type(f"{title}View", (CommandView,), {})))
    return path(f"api/v1/commands/{command.name}", view.as_view(), {"action": command.name})


urlpatterns = [*map(_documented, COMMANDS.values())]
