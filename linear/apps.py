from django.apps import AppConfig

from adeproj.core.discovery import import_modules_of


class LinearConfig(AppConfig):
    name = "linear"

    def ready(self) -> None:
        from adeproj.projects.github import pulls  # noqa: PLC0415
        from adeproj.projects.lanes import merging, services  # noqa: PLC0415
        from linear import reflection, tasks  # noqa: F401, PLC0415

        import_modules_of("linear.acts.issues")
        for signal in (merging.landed, pulls.changed, services.removed):
            signal.connect(reflection.lane_changed)
