"""An OpenAPI operation for each command."""

from functools import cache

from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from adeproj.commands.dispatch import Invocation
from adeproj.commands.registry import COMMANDS, Command
from adeproj.core.wire import Json, Wire, schemas_of
from sync.protocol.from_server import Problem


@require_safe
def view(request: HttpRequest) -> JsonResponse:
    return JsonResponse(document())


@cache
def document() -> Json:
    commands = COMMANDS.values()
    written: list[type[Wire]] = [Problem, *(each.result for each in commands)]
    args, results, definitions = schemas_of([each.args for each in commands], written, "#/components/schemas")
    failure = _body({"ok": {"const": False}, "error": results[Problem]}, "ok", "error")
    paths = {
        f"/api/v1/commands/{each.name}": {"post": _operation(each, args[each.args], results[each.result])}
        for each in commands
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "adeproj", "version": "1"},
        "security": [{"bearer": []}],
        "paths": paths,
        "components": {
            "schemas": definitions,
            "responses": {"Refusal": {"description": "The caller or an owner can mend it.", **failure}},
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(command: Command, args: Json, result: Json) -> Json:
    needed = ["args"] if any(field.is_required() for field in command.args.model_fields.values()) else []
    needed += ["projectId"] if command.scope == "project" else []
    return {
        "operationId": command.name,
        "tags": [command.name.partition(".")[0]],
        "description": f"{command.description}\n\nLeast role: {command.least_role}.",
        "requestBody": {"required": True, **_body(_invocation() | {"args": args}, *needed)},
        "responses": {
            "200": {"description": "It ran.", **_body({"ok": {"const": True}, "result": result}, "ok", "result")},
            "4XX": {"$ref": "#/components/responses/Refusal"},
        },
    }


@cache
def _invocation() -> Json:
    return dict(Invocation.model_json_schema()["properties"])


def _body(properties: Json, *required: str) -> Json:
    schema = {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}
    return {"content": {"application/json": {"schema": schema}}}
