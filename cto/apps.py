from django.apps import AppConfig


class CtoConfig(AppConfig):
    name = "cto"
    verbose_name = "CTO"

    def ready(self) -> None:
        from adeproj.chat import surfaces  # noqa: PLC0415
        from adeproj.search import rebuilding  # noqa: PLC0415
        from cto import seats  # noqa: PLC0415
        from cto.memory.search import reindex  # noqa: PLC0415
        from cto.mirror import sync  # noqa: PLC0415
        from cto.thread.surface import CtoSurface  # noqa: PLC0415

        surfaces.register(CtoSurface())
        seats.changed.connect(sync.on_seat_changed)
        rebuilding.BUILDERS["project"] = reindex.build_if_stale
