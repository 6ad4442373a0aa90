"""A scripted Ollama, which answers as version 0.24 does on a laptop."""

import json
from dataclasses import dataclass

from tests.support.model_server import ModelHandler, ModelServer


@dataclass
class Pulled:
    capabilities: tuple[str, ...] = ("completion", "tools")
    trained_window: int = 131_072
    num_ctx: int | None = None


class OllamaServer(ModelServer):
    """Its `/v1` names no window, and it cuts a prompt that is too long without an error."""

    def __init__(self, models, default_window=4096):
        super().__init__(_Handler)
        self.models, self.default_window, self.loaded = models, default_window, set()

    def window_of(self, name):
        model = self.models[name]
        return min(model.num_ctx or self.default_window, model.trained_window)

    def tokens_of(self, request):
        return min(super().tokens_of(request), self.window_of(request.body["model"].removesuffix(":latest")))


class _Handler(ModelHandler):
    def do_GET(self):
        server = self.server
        if self.path == "/api/ps":
            running = [{"name": f"{name}:latest", "context_length": server.window_of(name)} for name in server.loaded]
            return self._send_json(200, {"models": running})
        return self._send_json(
            200, {"data": [{"id": f"{name}:latest", "owned_by": "library"} for name in server.models]}
        )

    def do_POST(self):
        if not self.path.startswith("/api/"):
            return super().do_POST()
        name = json.loads(self.rfile.read(int(self.headers["content-length"])))["model"].removesuffix(":latest")
        if (model := self.server.models.get(name)) is None:
            return self._send_json(404, {"error": f"model '{name}' not found"})
        if self.path == "/api/generate":
            self.server.loaded.add(name)
            return self._send_json(200, {"done": True, "done_reason": "load"})
        shown = {"capabilities": model.capabilities, "model_info": {"llama.context_length": model.trained_window}}
        return self._send_json(200, shown | ({"parameters": f"num_ctx      {model.num_ctx}"} if model.num_ctx else {}))
