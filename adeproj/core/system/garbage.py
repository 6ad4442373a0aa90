"""Python's own full collections come by a count of objects, which lets a server's garbage lie for hours."""

import asyncio
import ctypes
import gc
import time
from typing import NoReturn

COLLECT_SECONDS, LONGEST_DELAY_SECONDS = 30, 60
BUSY_SHARE = 0.5
_give_back = getattr(ctypes.CDLL(None), "malloc_trim", None)  # glibc keeps what each thread has freed


async def keep_collecting() -> NoReturn:
    """Call it once the imports are done. What they made is set aside, so that a collection holds no answer up."""
    gc.freeze()
    while True:
        await asyncio.sleep(COLLECT_SECONDS)
        await _until_quiet()
        gc.collect()
        if _give_back:
            _give_back(0)


async def _until_quiet() -> None:
    for _ in range(LONGEST_DELAY_SECONDS):
        spent = time.process_time()
        await asyncio.sleep(1)
        if time.process_time() - spent < BUSY_SHARE:
            return
