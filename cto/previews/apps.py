from django.apps import AppConfig


class PreviewsConfig(AppConfig):
    name = "cto.previews"

    def ready(self) -> None:
        from adeproj.projects.lanes import folders  # noqa: PLC0415
        from adeproj.projects.lanes import services as lanes  # noqa: PLC0415
        from cto.previews import services, tasks  # noqa: F401, PLC0415

        for signal in (lanes.removed, folders.cleared, folders.restored):
            signal.connect(services.forget_setup)
