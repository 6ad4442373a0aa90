from django.apps import AppConfig


class ChatConfig(AppConfig):
    name = "adeproj.chat"

    def ready(self) -> None:
        import adeproj.chat.tasks  # noqa: F401, PLC0415
