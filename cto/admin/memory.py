"""The admin's pages for memory."""

from collections.abc import Callable
from itertools import groupby
from typing import Any
from uuid import UUID

from django.contrib import admin, messages
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html_join
from unfold.admin import TabularInline

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.core.errors import Refusal
from adeproj.core.markdown.plain_text import label_of
from adeproj.projects.access import admit, projects_of
from adeproj.projects.admin_base import ProjectAdmin, user_of
from cto.memory import journal
from cto.memory.facts import revisions
from cto.memory.facts import services as facts
from cto.memory.facts.revisions import diff
from cto.models import ArchivedLine, Fact, ImportedMessage, JournalEntry, Revision, Seat, SessionLogEntry
from cto.seats import Source

_TAGS = {"same": "span", "removed": "del", "added": "ins"}


@admin.display(description="Change")
def change_shown(revision: Revision) -> str:
    runs = diff(revision.before, revision.after)
    return format_html_join("", "<{0}>{1}</{0}>", ((_TAGS[run.change], run.text) for run in runs))


class SeatRowAdmin(ProjectAdmin):
    project_path = "seat__project"
    ordering: tuple[str, ...] = ("-id",)

    def has_bulk_permission(self, request: HttpRequest) -> bool:
        return projects_of(user_of(request), Role.MEMBER).exists()

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        actions: dict[str, Any] = super().get_actions(request)
        return {name: action for name, action in actions.items() if name != "delete_selected"}

    def in_bulk(
        self, request: HttpRequest, rows: list[tuple[UUID, int]], service: Callable[[UUID, list[int], Source], object]
    ) -> None:
        """All of the rows or none, each a project's id and its own."""
        user = user_of(request)
        try:
            with transaction.atomic():
                for project_id, group in groupby(sorted(rows), key=lambda row: row[0]):
                    admit(user, project_id, Role.MEMBER)
                    service(project_id, [key for _, key in group], Source.person(user))
        except Refusal as refusal:
            messages.error(request, f"Nothing was changed. {refusal}")
        else:
            messages.success(request, "Done. The history of memory can undo it.")


class ArchivingAdmin(SeatRowAdmin):
    """Rows that are archived where Django would delete them. Its pages and messages say so."""

    text_field: str
    change_form_template = "admin/archiving/change_form.html"
    delete_confirmation_template = "admin/archiving/confirmation.html"

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **options: Any) -> Any:
        return super().render_change_form(request, context | {"show_delete": False}, *args, **options)

    def render_delete_form(self, request: HttpRequest, context: dict[str, Any]) -> Any:
        words = {"title": f"Archive {self.opts.verbose_name}", "text": getattr(context["object"], self.text_field)}
        return super().render_delete_form(request, context | words)

    def log_deletions(self, request: HttpRequest, queryset: Any) -> None:
        for row in queryset:
            self.log_change(request, row, "Archived.")

    def response_delete(self, request: HttpRequest, obj_display: str, obj_id: int) -> HttpResponse:
        # Without its text, which would be copied into a cookie, out of the reach of forgetting.
        messages.success(request, f"The {self.opts.verbose_name} was archived. A search still finds it.")
        return redirect(f"admin:{self.opts.app_label}_{self.opts.model_name}_changelist")


class RevisionInline(TabularInline):  # type: ignore[misc]
    model = Revision
    verbose_name_plural = "History"
    fields = readonly_fields = ("created_at", "via", "author", "kind", change_shown)
    can_delete = False
    extra = 0

    def has_view_permission(self, request: HttpRequest, obj: Fact | None = None) -> bool:
        return True  # to whoever sees the fact

    def has_add_permission(self, request: HttpRequest, obj: Fact | None = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Fact | None = None) -> bool:
        return False


class StateFilter(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("active", "In memory"), ("archived", "Archived")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Fact]) -> QuerySet[Fact]:
        states = {"active": queryset.filter(archived_because=""), "archived": queryset.exclude(archived_because="")}
        return states.get(self.value() or "", queryset)


@admin.register(Fact)
class FactAdmin(ArchivingAdmin):
    text_field = "text"
    may_add = may_change = may_delete = Role.MEMBER
    list_display = ("text", "seat", "via", "author", "created_at", "pinned", "in_memory")
    list_filter = (StateFilter, "pinned", "via", ("author", admin.RelatedOnlyFieldListFilter), "created_at")
    search_fields = ("text",)
    inlines = (RevisionInline,)
    actions = ("archive", "restore")  # type: ignore[assignment]

    def write(self, user: User, row: Fact | None, values: dict[str, Any]) -> Fact:
        if row is None:
            return facts.save_fact(values["seat"].pk, values["text"], Source.person(user))[0]
        return facts.correct_fact(row, values["text"], Source.person(user))

    def has_delete_permission(self, request: HttpRequest, obj: Fact | None = None) -> bool:
        return not (obj and obj.archived_because) and super().has_delete_permission(request, obj)

    def delete_model(self, request: HttpRequest, obj: Fact) -> None:
        facts.archive_facts(obj.seat_id, [obj.pk], Source.person(user_of(request)))

    @admin.action(description="Archive the selected facts", permissions=["bulk"])
    def archive(self, request: HttpRequest, selected: QuerySet[Fact]) -> None:
        self.in_bulk(request, list(selected.values_list("seat", "pk")), facts.archive_facts)

    @admin.action(description="Restore the selected facts", permissions=["bulk"])
    def restore(self, request: HttpRequest, selected: QuerySet[Fact]) -> None:
        self.in_bulk(request, list(selected.values_list("seat", "pk")), facts.restore_facts)

    def get_fields(self, request: HttpRequest, obj: Fact | None = None) -> tuple[str, ...]:
        return ("text", *self.get_readonly_fields(request, obj)) if obj else ("seat", "text")

    def get_readonly_fields(self, request: HttpRequest, obj: Fact | None = None) -> tuple[str, ...]:
        return ("seat", "in_memory", "pinned", "via", "author", "created_at", "from_message") if obj else ()

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        options["queryset"] = Seat.objects.filter(project__in=projects_of(user_of(request), Role.MEMBER))
        return super().formfield_for_foreignkey(db_field, request, **options)

    @admin.display(boolean=True)
    def in_memory(self, fact: Fact) -> bool:
        return not fact.archived_because

    def from_message(self, fact: Fact) -> str:
        return fact.turn.text if fact.turn else "-"


@admin.register(Revision)
class HistoryAdmin(SeatRowAdmin):
    list_display = fields = readonly_fields = ("number", "seat", "what", change_shown, "via", "author", "created_at")
    list_filter = ("kind", "via", ("author", admin.RelatedOnlyFieldListFilter), "created_at")
    search_fields = ("before", "after")
    actions = ("undo",)  # type: ignore[assignment]

    def what(self, revision: Revision) -> str:
        return revisions.action_of(revision)

    @admin.action(description="Undo the selected changes, and all that were made with them", permissions=["bulk"])
    def undo(self, request: HttpRequest, selected: QuerySet[Revision]) -> None:
        def newest_first(project_id: UUID, numbers: list[int], source: Source) -> None:
            for number in sorted(set(numbers), reverse=True):
                revisions.undo(project_id, number, source)

        self.in_bulk(request, list(selected.values_list("seat", "number")), newest_first)


@admin.register(ArchivedLine)
class ArchiveAdmin(SeatRowAdmin):
    list_display = fields = ("text", "seat", "reason", "author", "created_at")
    list_filter = ("via", "created_at")
    search_fields = ("text", "reason")


@admin.register(ImportedMessage)
class ImportedMessageAdmin(SeatRowAdmin):
    list_display = ("start", "seat", "conversation", "author", "at")
    fields = ("seat", "source_id", "conversation", "author", "at", "text", "imported_in", "dropped")
    list_filter = ("at", "dropped")
    search_fields = ("text", "author", "conversation")

    @admin.display(description="Text")
    def start(self, message: ImportedMessage) -> str:
        return label_of(message.text, 120)


@admin.register(JournalEntry)
class JournalAdmin(ArchivingAdmin):
    text_field = "line"
    may_delete = Role.MEMBER
    list_display = fields = ("day", "line", "seat", "author")
    list_filter = (("author", admin.RelatedOnlyFieldListFilter),)
    search_fields = ("line",)
    date_hierarchy = "day"
    ordering = ("-day", "-id")

    def delete_model(self, request: HttpRequest, obj: JournalEntry) -> None:
        journal.apply_edit(obj.seat_id, obj.day, [obj.line], [], Source.person(user_of(request)))


@admin.register(SessionLogEntry)
class SessionLogAdmin(SeatRowAdmin):
    list_display = ("__str__", "seat", "summary")
    fields = ("seat", "entry")

    def summary(self, row: SessionLogEntry) -> str:
        return str(row.entry["summary"])
