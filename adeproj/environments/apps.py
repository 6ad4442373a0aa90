from django.apps import AppConfig


class EnvironmentsConfig(AppConfig):
    name = "adeproj.environments"

    def ready(self) -> None:
        from adeproj.environments import provisions  # noqa: PLC0415
        from adeproj.projects.lanes import services as lanes  # noqa: PLC0415

        lanes.filled.connect(provisions.copy_files_into)
