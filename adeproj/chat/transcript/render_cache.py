"""Keeping the HTML of long answers in this process, so that opening a chat does not render them again.

Each entry is encrypted under a key that only its own Markdown gives. So once a text is forgotten or deleted, what any
process still holds of it can't be read.
"""

import base64
import hashlib
import json
import threading
import zlib
from collections import OrderedDict
from collections.abc import Callable

from cryptography.fernet import Fernet

SHORTEST = 2000
MOST_BYTES = 8 * 2**20


class RenderCache:
    def __init__(self, render: Callable[[str], list[str]]) -> None:
        self._render = render
        self._entries: OrderedDict[bytes, bytes] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def blocks_of(self, text: str) -> list[str]:
        if len(text) < SHORTEST:
            return self._render(text)
        digest = hashlib.sha512(text.encode(errors="surrogatepass")).digest()
        name = digest[:32]
        cipher = Fernet(base64.urlsafe_b64encode(digest[32:]))
        if sealed := self._find(name):
            return list(json.loads(zlib.decompress(cipher.decrypt(sealed))))
        blocks = self._render(text)
        self._keep(name, cipher.encrypt(zlib.compress(json.dumps(blocks).encode(), 1)))
        return blocks

    def _find(self, name: bytes) -> bytes | None:
        with self._lock:
            if name in self._entries:
                self._entries.move_to_end(name)
            return self._entries.get(name)

    def _keep(self, name: bytes, sealed: bytes) -> None:
        with self._lock:
            self._size += len(sealed) - len(self._entries.pop(name, b""))
            self._entries[name] = sealed
            while self._size > MOST_BYTES:
                self._size -= len(self._entries.popitem(last=False)[1])
