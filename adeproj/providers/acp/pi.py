"""Pi's adapter takes images for every model, and Pi then leaves them out for a text-only one."""

import shutil
from pathlib import Path

from adeproj.providers.acp.adaptation import Adaptation
from adeproj.sandbox.launcher import Launcher

QUIET = {"PI_TELEMETRY": "0", "PI_SKIP_VERSION_CHECK": "1"}
FOLDER_VARIABLE = "PI_CODING_AGENT_DIR"


class Pi(Adaptation):
    hides_model_errors = True

    def __init__(self, folder: Path, launcher: Launcher) -> None:
        super().__init__(folder, launcher)
        self._launcher = launcher
        self._seeing_models: set[str] | None = None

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
