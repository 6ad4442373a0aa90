"""What the subcommands share before Django is set up."""

import gc
import os
import re
import sys
from pathlib import Path

import click

from adeproj.core.errors import Refusal

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
IN_PROJECT = click.option("--project", type=FOLDER, default=".", help="The project.  [default: this folder]")
AS_USER = click.option("--user", "name", help="Who does it.  [default: the first admin]")


def set_up_django() -> None:
    gc.set_threshold(10_000, 20, 20)  # by default, much of a start goes to collections that find nothing
    sys.setswitchinterval(0.001)  # each query gives up the interpreter, and by default waits 5 ms to get it back
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy's other threads would spin, and make no search faster
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "adeproj.settings"  # the shell may name another project's
    try:
        django.setup()
    except OSError as error:
        raise Refusal(f"The state folder can't be used ({error}). Mend it, or set ADE_HOME to another.") from None


def printable(text: str, *, lines: bool = False) -> str:
    """A model may have written it, and a terminal obeys escape codes."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]" if lines else r"[\x00-\x1f\x7f-\x9f]", " ", text)
