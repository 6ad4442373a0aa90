"""This process's embedding model. It is loaded on first use, and nobody waits for its download."""

import logging
import threading
import time
from functools import cache
from typing import Literal

from django.conf import settings

from adeproj.core.text import shorten
from adeproj.core.wire import Wire
from adeproj.search.meaning import files
from adeproj.search.meaning.encoder import Encoder

logger = logging.getLogger(__name__)

OFF = "off"
RETRY_SECONDS = 600
BY_WORDS = "Search goes by words alone"

State = Literal["off", "absent", "downloading", "ready", "unavailable"]


class ModelStatus(Wire):
    state: State
    model: str
    percent: int
    """Of the download."""
    message: str
    """The state, in a sentence or two."""


class Loader:
    def __init__(self, model: str) -> None:
        self._model = model
        self._encoder: Encoder | None = None
        self._state: State = "off" if model == OFF else "absent"
        self._problem = ""
        self._percent = 0
        self._next_try = 0.0
        self._loading = threading.Lock()

    def encoder(self, *, may_download: bool = True) -> Encoder | None:
        """Return the model if it is on this host. If it is not, begin to download it."""
        if self._encoder or self._state == "off":
            return self._encoder
        with self._loading:
            if not self._encoder and time.monotonic() >= self._next_try:
                self._load(may_download)
        return self._encoder

    def status(self) -> ModelStatus:
        messages = {
            "off": f"{BY_WORDS}, because ADE_EMBEDDING_MODEL is off.",
            "absent": f"{BY_WORDS} until {self._model} has been downloaded. The server does that on first use.",
            "downloading": f"{BY_WORDS} until {self._model} has been downloaded. {self._percent}% of it is here.",
            "ready": f"Search goes by words and by meaning, with {self._model}.",
            "unavailable": f"{BY_WORDS}, because {self._model} can't be loaded. {self._problem}",
        }
        return ModelStatus(state=self._state, model=self._model, percent=self._percent, message=messages[self._state])

    def _load(self, may_download: bool) -> None:
        try:
            if found := files.find(self._model):
                self._adopt(found)
            elif may_download:
                self._state = "downloading" if self._state == "absent" else self._state  # a retry may well fail too
                self._next_try = float("inf")
                threading.Thread(target=self._download, name="ade-download", daemon=True).start()
        except Exception as error:  # each library has its own errors for a damaged file
            self._give_up(error)

    def _download(self) -> None:
        try:
            self._adopt(files.download(self._model, self._note_progress))
        except Exception as error:
            self._give_up(error)

    def _note_progress(self, done: int, total: int) -> None:
        percent = max(100 * done // total if total else 0, self._percent)
        if self._state != "downloading" or percent // 25 > self._percent // 25:
            logger.info("Downloading %s for search by meaning: %d%%", self._model, percent)
        self._state = "downloading"
        self._percent = percent

    def _adopt(self, found: files.ModelFiles) -> None:
        self._encoder = Encoder(*found)
        self._state = "ready"

    def _give_up(self, error: Exception) -> None:
        was_known = self._state == "unavailable"
        self._problem = shorten(str(error) or type(error).__name__, 300)
        self._state = "unavailable"
        self._percent = 0
        self._next_try = time.monotonic() + RETRY_SECONDS
        if not was_known:
            logger.warning("%s", self.status().message)


def loader() -> Loader:
    return _loader_of(settings.EMBEDDING_MODEL)


_loader_of = cache(Loader)
