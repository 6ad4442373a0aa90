from django.apps import AppConfig


class OrchestrationConfig(AppConfig):
    name = "cto.orchestration"
    verbose_name = "Orchestration"

    def ready(self) -> None:
        from adeproj.chat import surfaces  # noqa: PLC0415
        from cto.context import extension  # noqa: PLC0415
        from cto.delegation import reports  # noqa: PLC0415
        from cto.orchestration import tasks  # noqa: F401, PLC0415
        from cto.orchestration.prompt.extension import Orchestration  # noqa: PLC0415
        from cto.orchestration.surfaces import AgentSurface, FanOutSurface, PaneSurface  # noqa: PLC0415
        from cto.orchestration.work_queue import running  # noqa: PLC0415

        extension.register(Orchestration())
        for surface in (AgentSurface(), PaneSurface(), FanOutSurface()):
            surfaces.register(surface)
        reports.judged.connect(running.after_verdict)
