from django.apps import AppConfig


class WallsConfig(AppConfig):
    name = "adeproj.walls"

    def ready(self) -> None:
        from adeproj.walls import tasks  # noqa: F401, PLC0415
        from adeproj.walls.acts import email, host, message, pull_request, push  # noqa: F401, PLC0415
