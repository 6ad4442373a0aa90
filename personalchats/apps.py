from django.apps import AppConfig


class PersonalChatsConfig(AppConfig):
    name = "personalchats"

    def ready(self) -> None:
        from adeproj.chat import surfaces  # noqa: PLC0415
        from personalchats.surface import PersonalSurface  # noqa: PLC0415

        surfaces.register(PersonalSurface())
