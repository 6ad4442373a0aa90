"""JSON Schema for the frames of `/sync`, from the models that parse and write them."""

from functools import cache

from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from adeproj.commands.registry import COMMANDS
from adeproj.core.wire import Json, Wire, schemas_of
from sync.protocol import from_client, from_server
from sync.protocol.frames import Payload

_ENVELOPE = {
    "version": {"const": 1},
    "requestId": {"type": ["string", "null"], "maxLength": 200},
    "projectId": {"type": ["string", "null"]},
    "compression": {"enum": ["none", "gzip"]},
    "payloadEncoding": {"enum": ["json", "base64"]},
    "uncompressedBytes": {"type": "integer"},
}


@require_safe
def view(request: HttpRequest) -> JsonResponse:
    return JsonResponse(schema())


@cache
def schema() -> Json:
    read: list[type[Wire]] = [*from_client.PAYLOADS.values(), *(command.args for command in COMMANDS.values())]
    written: list[type[Wire]] = [*from_server.PAYLOADS, *(command.result for command in COMMANDS.values())]
    inward, outward, definitions = schemas_of(read, written, "#/$defs")
    commands = [
        {"properties": {"action": {"const": name}, "args": inward[command.args]}} for name, command in COMMANDS.items()
    ]
    sent = {model: inward[model] for model in from_client.PAYLOADS.values()}
    sent[from_client.CommandRequest] = sent[from_client.CommandRequest] | {"anyOf": commands}
    roots = {
        "FromClient": _any_frame(sent),
        "FromServer": _any_frame({model: outward[model] for model in from_server.PAYLOADS}),
        "ResultsByAction": {"properties": {name: outward[command.result] for name, command in COMMANDS.items()}},
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A frame of /sync, once its payload is inflated",
        "anyOf": [{"$ref": "#/$defs/FromClient"}, {"$ref": "#/$defs/FromServer"}],
        "$defs": definitions | roots,
    }


def _any_frame(payloads: dict[type[Payload], Json]) -> Json:
    kinds = [{"properties": {"type": {"const": model.frame_type}, "payload": ref}} for model, ref in payloads.items()]
    return {"type": "object", "required": ["type", "payload"], "properties": _ENVELOPE, "oneOf": kinds}
