"""Settings for tests that run in this process. They never touch the user's state or services."""

import atexit
import gc
import os
import shutil
import tempfile

gc.set_threshold(10_000, 20, 20)  # as `ade` does, since most collections find nothing

for _name in list(os.environ):
    if _name.startswith(("ADE_", "EMAIL_", "ANTHROPIC_", "OPENAI_", "CLAUDE")) or _name in (
        "REDIS_URL",
        "DATABASE_URL",
    ):
        del os.environ[_name]
os.environ["ADE_HOME"] = os.environ["CLAUDE_CONFIG_DIR"] = tempfile.mkdtemp(prefix="ade-tests-")
os.environ["ADE_EMBEDDING_MODEL"] = "off"
atexit.register(shutil.rmtree, os.environ["ADE_HOME"], ignore_errors=True)

from adeproj.settings import *  # noqa: E402, F403
