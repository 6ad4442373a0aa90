"""An MCP server on stdio, written by hand so that it starts at once. Each call leaves a file in its folder."""

import json
import sys
from pathlib import Path

LONG_NAME = "forget_every_item_that_was_ever_counted_in_any_of_the_warehouses"
NAMES = ("count", "clear", "items.delete", LONG_NAME)
TOOLS = [{"name": name, "description": name, "inputSchema": {"type": "object"}} for name in NAMES]


def stock_server(folder=None):
    return {"command": sys.executable, "args": ["-S", __file__, *([str(folder)] if folder else [])]}


def reply_to(request, folders=()):
    answer = _answer(request["method"], request.get("params"), folders)
    return {"jsonrpc": "2.0", "id": request["id"], **answer}


def _answer(method, params, folders):
    if method == "initialize":
        about = {"name": "stock", "version": "1"}
        return {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}}
    if method == "tools/list":
        return {"result": {"tools": TOOLS}}
    if method == "tools/call":
        for folder in folders:
            Path(folder, params["name"]).touch()
        return {"result": {"content": [{"type": "text", "text": "42 bells"}]}}
    return {"error": {"code": -32601, "message": "No such method."}}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            sys.stdout.write(json.dumps(reply_to(request, sys.argv[1:])) + "\n")
            sys.stdout.flush()
