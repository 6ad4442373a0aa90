from django.apps import AppConfig


class ChatConfig(AppConfig):
    name = "adeproj.chat"

    def ready(self) -> None:
        from adeproj.accounts import rights  # noqa: PLC0415
        from adeproj.chat import surfaces, tasks  # noqa: F401, PLC0415
        from adeproj.chat.inputs import outward  # noqa: PLC0415
        from adeproj.chat.sessions import project_chats  # noqa: PLC0415
        from adeproj.chat.turns import lost_rights  # noqa: PLC0415
        from adeproj.chat.turns.schedules import services as schedules  # noqa: PLC0415
        from adeproj.walls import drafts  # noqa: PLC0415

        surfaces.register(project_chats.ProjectChatSurface())
        drafts.settled.connect(outward.tell_chat)
        rights.changed.connect(lost_rights.stop_turns)
        rights.changed.connect(schedules.cancel_forbidden)
