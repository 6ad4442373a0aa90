from django.apps import AppConfig

from adeproj.core.discovery import import_modules_of


class WallsConfig(AppConfig):
    name = "adeproj.walls"

    def ready(self) -> None:
        from adeproj.walls import tasks  # noqa: F401, PLC0415

        import_modules_of("adeproj.walls.acts")
