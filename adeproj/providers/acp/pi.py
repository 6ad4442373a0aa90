"""Pi's adapter takes images for every model, and Pi then leaves them out for a text-only one."""

import shlex
import shutil
from pathlib import Path

from adeproj.core.system.files import write_atomically
from adeproj.providers.acp.adaptation import Adaptation
from adeproj.providers.protocol import Setup
from adeproj.sandbox.launcher import Launcher

QUIET = {"PI_TELEMETRY": "0", "PI_SKIP_VERSION_CHECK": "1"}
FOLDER_VARIABLE = "PI_CODING_AGENT_DIR"
# The one switch leaves out the user's own AGENTS.md too, so that is handed back.
_WITHOUT_CONTEXT_FILES = """\
#!/bin/sh
own="${{PI_CODING_AGENT_DIR:-$HOME/.pi/agent}}/AGENTS.md"
if [ -f "$own" ]; then set -- "$@" --append-system-prompt "$own"; fi
exec {program} "$@" --no-context-files
"""


class Pi(Adaptation):
    hides_model_errors = True

    def __init__(self, folder: Path, launcher: Launcher) -> None:
        super().__init__(folder, launcher)
        self._launcher = launcher
        self._seeing_models: set[str] | None = None

    def environment(self, setup: Setup, *, images: bool) -> dict[str, str]:
        if not (setup.repository_docs and (program := shutil.which("pi"))):
            return {}
        stand_in = self.folder / "pi"
        write_atomically(stand_in, _WITHOUT_CONTEXT_FILES.format(program=shlex.quote(program)), mode=0o700)
        return {"PI_ACP_PI_COMMAND": str(stand_in)}

    async def passes_images_to(self, model: str) -> bool:
        if self._seeing_models is None:
            rows = map(str.split, (await self._model_table()).splitlines())
            # Its columns begin with the provider and the model, and end with `images`.
            self._seeing_models = {"/".join(row[:2]) for row in rows if row[-1:] == ["yes"]}
        return model in self._seeing_models

    async def _model_table(self) -> str:
        if not (program := shutil.which("pi")):
            return ""
        listing = self._launcher.running(Path(program), ["--list-models"], env=QUIET, inherit=[FOLDER_VARIABLE])
        async with listing as process:
            return (await process.communicate(b""))[0].decode(errors="replace")
