from django.apps import AppConfig


class PushConfig(AppConfig):
    name = "sync.push"

    def ready(self) -> None:
        from sync.push import tasks  # noqa: F401, PLC0415
