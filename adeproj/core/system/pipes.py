"""Talking to a child process whose output may be of any size."""

import os
import select
import selectors
import subprocess
import time
from contextlib import suppress
from typing import IO

CHUNK = 2**16
KEPT_OF_ERRORS = 2**16


def communicate(process: "subprocess.Popen[bytes]", stdin: bytes, seconds: float, most: int) -> tuple[bytes, bytes]:
    """Return the output and the start of the errors, as `Popen.communicate` does.

    It stops reading once the output is longer than `most`. The process has then not been waited for.
    """
    assert process.stdout and process.stderr
    deadline = time.monotonic() + seconds
    output = bytearray()
    errors = bytearray()
    unsent = memoryview(stdin)
    with selectors.PollSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ, output)
        selector.register(process.stderr, selectors.EVENT_READ, errors)
        if process.stdin:
            selector.register(process.stdin, selectors.EVENT_WRITE)
        while selector.get_map():
            if (left := deadline - time.monotonic()) <= 0:
                raise subprocess.TimeoutExpired(process.args, seconds)
            for key, _ in selector.select(left):
                if process.stdin and key.fileobj is process.stdin:
                    if not (unsent := _send(process.stdin, unsent)):
                        selector.unregister(process.stdin)
                        process.stdin.close()
                elif chunk := os.read(key.fd, CHUNK):
                    key.data.extend(chunk)
                else:
                    selector.unregister(key.fileobj)
            del errors[KEPT_OF_ERRORS:]
            if len(output) > most:
                return bytes(output), bytes(errors)
    process.wait(max(deadline - time.monotonic(), 0))
    return bytes(output), bytes(errors)


def _send(pipe: IO[bytes], unsent: memoryview) -> memoryview:
    """Write as much as can't block, and return the rest. There is none if the process has stopped reading."""
    with suppress(BrokenPipeError):
        return unsent[os.write(pipe.fileno(), unsent[: select.PIPE_BUF]) :]
    return unsent[:0]
