"""Finding an embedding model's files, in a folder or on the model hub."""

import io
import os
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from tqdm import tqdm

from adeproj.core.errors import NotFound

TOKENIZER = "tokenizer.json"
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
"""The first of these that a model has is used."""


class ModelFiles(NamedTuple):
    weights: Path
    tokenizer: Path


def find(model: str) -> ModelFiles | None:
    """Return the files if they are on this host, or None if they have to be downloaded. It asks no server."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        weights = _weights_among(lambda name: (folder / name).is_file(), model)
        return ModelFiles(folder / weights, folder / TOKENIZER)
    if model.startswith(("/", "~", ".")):
        raise NotFound(f"There is no folder {model}.")
    cached = {name: _hub().try_to_load_from_cache(model, name) for name in (*WEIGHTS, TOKENIZER)}
    paths = {name: Path(path) for name, path in cached.items() if isinstance(path, str)}
    return ModelFiles(next(iter(paths.values())), paths[TOKENIZER]) if TOKENIZER in paths and len(paths) > 1 else None


def download(model: str, report: Callable[[int, int], None]) -> ModelFiles:
    """Fetch the files into the hub's cache, and report how many bytes of the weights have come, and of how many."""

    class Progress(tqdm):  # type: ignore[type-arg]
        def __init__(self, **options: Any) -> None:
            super().__init__(total=options.get("total"), initial=options.get("initial", 0), file=io.StringIO())

        def update(self, n: Any = 1) -> None:
            super().update(n)
            report(int(self.n), int(self.total or 0))

    hub = _hub()
    weights = _weights_among(set(hub.list_repo_files(model)).__contains__, model)
    paths = (hub.hf_hub_download(model, name, tqdm_class=Progress) for name in (weights, TOKENIZER))
    return ModelFiles(*map(Path, paths))


def _weights_among(has: Callable[[str], bool], model: str) -> str:
    weights = next(filter(has, WEIGHTS), None)
    if not (weights and has(TOKENIZER)):
        raise NotFound(f"{model} needs the files {TOKENIZER} and onnx/model.onnx.")
    return weights


def _hub() -> ModuleType:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub  # noqa: PLC0415

    return huggingface_hub
