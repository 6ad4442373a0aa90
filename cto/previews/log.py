"""The end of what an app and its setup have printed."""

from adeproj.core.masking import patterns
from adeproj.core.masking.values import SecretMask
from adeproj.core.text import storable
from cto.delegation.checks.findings import without_ansi

SHOWN_CHARACTERS = 16_000
KEPT_BYTES = 128_000
"""More than is shown, so that a secret that was cut in two lies in the part that is not."""


class Log:
    def __init__(self) -> None:
        self.mask = SecretMask()
        self.version = 0
        """It grows with each addition."""
        self._data = bytearray()

    def add(self, chunk: bytes) -> None:
        self._data += chunk
        del self._data[:-KEPT_BYTES]
        self.version += 1

    def clear(self) -> None:
        self._data.clear()

    def note(self, line: str) -> None:
        """Add a line of the server's own."""
        start = "" if self._data.endswith(b"\n") or not self._data else "\n"
        self.add(f"{start}{line}\n".encode())

    def text(self) -> str:
        """Return the last lines, without colours and secrets. An end that may be the start of a secret is held back."""
        plain = storable(without_ansi(bytes(self._data).decode(errors="replace")))
        without_secrets, _ = self.mask.split(plain)
        masked = patterns.mask(without_secrets[-2 * SHOWN_CHARACTERS :])
        if len(masked) <= SHOWN_CHARACTERS:
            return masked
        end = masked[-SHOWN_CHARACTERS:]
        return end.partition("\n")[2] or end
