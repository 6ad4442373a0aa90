from django.apps import AppConfig


class CtoConfig(AppConfig):
    name = "cto"
    verbose_name = "CTO"

    def ready(self) -> None:
        from adeproj.chat import surfaces  # noqa: PLC0415
        from adeproj.chat.running import lifecycle  # noqa: PLC0415
        from adeproj.chat.sessions import removal  # noqa: PLC0415
        from adeproj.search import rebuilding  # noqa: PLC0415
        from cto import seats  # noqa: PLC0415
        from cto.memory.decisions import notes, noting  # noqa: PLC0415
        from cto.memory.search import reindex  # noqa: PLC0415
        from cto.mirror import sync  # noqa: PLC0415
        from cto.thread.surface import CtoSurface  # noqa: PLC0415

        surfaces.register(CtoSurface())
        seats.changed.connect(sync.on_seat_changed)
        lifecycle.message_ended.connect(noting.on_turn_ended)
        removal.deleted.connect(notes.on_chat_deleted)
        rebuilding.BUILDERS["project"] = reindex.build_if_stale
