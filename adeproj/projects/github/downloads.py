"""Downloading the end of a file from the storage to which GitHub points. No credential goes there."""

import time

import httpx

SECONDS = 60
LARGEST_FILE = 2**26
KEPT_BYTES = 2**18


class DownloadFailed(Exception):
    pass


def end_of(url: str) -> str:
    """Return the last whole lines of a text file. It is read from its start, in little memory."""
    deadline = time.monotonic() + SECONDS
    end = b""
    size = 0
    try:
        with httpx.stream("GET", url, headers={"Accept-Encoding": "identity"}, timeout=SECONDS) as response:
            if not response.is_success:
                raise DownloadFailed(f"GitHub's storage answered with HTTP {response.status_code}.")
            for chunk in response.iter_bytes():
                end = (end + chunk)[-KEPT_BYTES:]
                size += len(chunk)
                if size > LARGEST_FILE or time.monotonic() > deadline:
                    raise DownloadFailed("It is too long to download.")
    except (httpx.HTTPError, httpx.InvalidURL):
        raise DownloadFailed("GitHub's storage can't be reached.") from None
    # The first line was cut, perhaps within a secret that would then go unmasked.
    whole = end.partition(b"\n")[2] if size > len(end) else end
    return whole.decode(errors="replace")
