from typing import Any

from django.contrib import admin
from django.utils.html import format_html_join

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.chat.models import Session, Turn
from adeproj.chat.sessions import services as sessions
from adeproj.core.markdown.plain_text import label_of
from adeproj.projects.admin_base import ProjectAdmin

LATEST_TURNS = 30


@admin.register(Session)
class SessionAdmin(ProjectAdmin):
    may_change = Role.MEMBER
    list_display = ("title", "project", "model_name", "state", "last_activity_at")
    readonly_fields = ("project", "model_name", "state", "created_at", "last_activity_at", "latest_turns")
    fields = ("title", *readonly_fields)

    def write(self, user: User, row: Session, values: dict[str, Any]) -> Session:
        sessions.rename(row, values["title"])
        return row

    @admin.display(description="Model")
    def model_name(self, session: Session) -> str:
        return f"{session.selection.model} ({session.selection.provider})"

    def state(self, session: Session) -> str:
        return sessions.summarize(session).status

    def latest_turns(self, session: Session) -> str:
        turns = session.turns.filter(kind=Turn.Kind.MESSAGE).select_related("author").reverse()[:LATEST_TURNS]
        rows = ((turn.author_name, turn.status, label_of(turn.text, 140)) for turn in turns)
        return format_html_join("", "<p><strong>{}</strong> ({}): {}</p>", rows)
