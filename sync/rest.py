"""`POST /api/v1/commands/<action>`, with an OpenAPI operation for each command in the registry."""

import inspect
from typing import Any, Literal, cast

from django.core.exceptions import RequestDataTooBig
from django.urls import URLPattern, path
from drf_spectacular.utils import extend_schema, extend_schema_view
from pydantic import create_model
from rest_framework import exceptions
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from adeproj.accounts.models import User
from adeproj.commands.dispatch import Invocation, Reply, dispatch
from adeproj.commands.registry import COMMANDS, Command
from adeproj.core.wire import Wire

_CODES = {400: "invalid_argument", 401: "auth_failed", 403: "forbidden_command"}


class Problem(Wire):
    code: str
    message: str


class Failure(Wire):
    ok: Literal[False]
    error: Problem


class CommandView(APIView):
    def post(self, request: Request, action: str) -> Response:
        assert isinstance(request.user, User)
        request.body  # noqa: B018  # read through Django, which enforces the limit on its size
        reply = dispatch(request.user, action, request.data)
        return Response(reply.body, reply.status)

    def handle_exception(self, exc: Exception) -> Response:
        """What DRF itself refuses takes the same shape as any other failure."""
        if isinstance(exc, RequestDataTooBig | RecursionError):
            exc = exceptions.ParseError("The request is too large, or nested too deeply.")
        response = super().handle_exception(exc)
        status = response.status_code
        response.data = Reply.failure(status, _CODES.get(status, "command_failed"), str(response.data["detail"])).body
        return response


def _documented(command: Command) -> URLPattern:
    title = "".join(part[0].upper() + part[1:] for part in command.name.split("."))
    request = create_model(f"{title}Request", __base__=Invocation, args=(command.args, {}))
    success = create_model(f"{title}Reply", __base__=Wire, ok=(Literal[True], ...), result=(command.result, ...))
    schema = extend_schema(
        operation_id=command.name,
        tags=[command.name.partition(".")[0]],
        description=f"{inspect.getdoc(command.handler)}\n\nLeast role: {command.least_role}.",
        request=request,
        responses={200: success, "4XX": Failure},
    )
    view = cast(type[CommandView], extend_schema_view(post=schema)(type(f"{title}View", (CommandView,), {})))
    return path(f"api/v1/commands/{command.name}", view.as_view(), {"action": command.name})


def command_routes() -> list[URLPattern]:
    unknown: Any = extend_schema(exclude=True)(type("UnknownCommandView", (CommandView,), {}))
    return [*map(_documented, COMMANDS.values()), path("api/v1/commands/<str:action>", unknown.as_view())]
