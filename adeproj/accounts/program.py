import shlex
import shutil
import sys
from pathlib import Path


def ade_command() -> str:
    """`make run` leaves `ade` in the checkout, off the PATH. This is never a full path, since visitors see it."""
    program, folder = Path(sys.executable).with_name("ade"), Path(sys.prefix).parent
    if shutil.which("ade") or not program.exists() or not (folder / "manage.py").exists():
        return "ade"
    return shlex.quote(str(program.relative_to(folder)))
