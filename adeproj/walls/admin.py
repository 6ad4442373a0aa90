from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from adeproj.projects.admin_base import ProjectAdmin, user_of
from adeproj.walls.models import AuditEntry


@admin.register(AuditEntry)
class AuditAdmin(ProjectAdmin):
    list_display = ("sequence", "at", "project", "actor", "kind", "rule", "outcome", "payload")
    list_filter = ("outcome", "kind", "rule", "at")
    search_fields = ("actor", "subject", "payload_hash", "hash")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        """What concerns the whole server is for its admins. What personal chats did is not."""
        rows = super().get_queryset(request)
        return rows | AuditEntry.objects.filter(project=None, kind="setting") if user_of(request).is_admin else rows

    @admin.display(description="Payload hash")
    def payload(self, entry: AuditEntry) -> str:
        return entry.payload_hash[:12]
