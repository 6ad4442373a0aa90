from django.apps import AppConfig


class PersonalChatsConfig(AppConfig):
    name = "personalchats"

    def ready(self) -> None:
        from adeproj.chat import surfaces  # noqa: PLC0415
        from adeproj.search import rebuilding  # noqa: PLC0415
        from personalchats import search  # noqa: PLC0415
        from personalchats.surface import PersonalSurface  # noqa: PLC0415

        surfaces.register(PersonalSurface())
        rebuilding.BUILDERS["user"] = search.build_if_stale
