from django.apps import AppConfig


class DelegationConfig(AppConfig):
    name = "cto.delegation"
    verbose_name = "Work"

    def ready(self) -> None:
        from adeproj.chat import surfaces  # noqa: PLC0415
        from adeproj.projects import moving  # noqa: PLC0415
        from adeproj.projects import services as projects  # noqa: PLC0415
        from adeproj.projects.lanes import merging, services  # noqa: PLC0415
        from adeproj.walls import drafts  # noqa: PLC0415
        from cto import scan  # noqa: PLC0415
        from cto.delegation import acts, delivery, tasks  # noqa: F401, PLC0415
        from cto.delegation.environment import lanes, prompt  # noqa: F401, PLC0415
        from cto.delegation.environment.services import detect_until_found  # noqa: PLC0415
        from cto.delegation.landing.landed import after_landing  # noqa: PLC0415
        from cto.delegation.surface import WorkerSurface  # noqa: PLC0415

        surfaces.register(WorkerSurface())
        merging.landed.connect(after_landing)
        drafts.settled.connect(delivery.after_decision)
        projects.added.connect(detect_until_found)
        services.removed.connect(lanes.drop_downloads)
        scan.scanned.connect(detect_until_found)
        moving.moved.connect(lanes.set_up_again)
